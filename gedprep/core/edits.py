"""An edit replaces a span of a sentence's tokens."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Types of errors that were found but not corrected, in ERRANT's scheme and in NUCLE's.
UNCORRECTED_TYPES = frozenset({"UNK", "Um"})
M2_NONE = "-NONE-"


class Edit(NamedTuple):
    start: int
    end: int
    correction: str
    type: str | None = None
    source_type: str | None = None
    # Both are null unless the edit was read from M2.
    required: str | None = None
    comment: str | None = None

    @property
    def from_m2(self) -> bool:
        return self.required is not None

    @property
    def uncorrected(self) -> bool:
        return self.type in UNCORRECTED_TYPES

    @property
    def correction_tokens(self) -> list[str]:
        """Only in M2 do two pipes separate alternatives; the first is the one applied."""
        if not self.from_m2:
            return self.correction.split()
        first = self.correction.split("||")[0].split()
        return [] if first == [M2_NONE] else first

    @property
    def operation(self) -> str:
        """M (missing), R (replaced) or U (unnecessary)."""
        if self.start == self.end:
            return "M"
        return "R" if self.correction_tokens else "U"


class Corrected(NamedTuple):
    tokens: list[str]
    # For each edit, its span in `tokens`; None if it was not applied because it overlaps one that was.
    spans: list[tuple[int, int] | None]


def outermost_first(start: int, end: int) -> tuple[int, bool, int]:
    """Sorts spans by their start; among those that share it, insertions first and then the longest."""
    return start, start < end, -end


def apply_edits(tokens: Sequence[str], edits: Sequence[Edit]) -> Corrected:
    """Apply edits from left to right; of nested ones, the outermost. An uncorrected edit changes nothing."""
    corrected: list[str] = []
    spans: list[tuple[int, int] | None] = [None] * len(edits)
    position = 0
    for index, edit in sorted(enumerate(edits), key=lambda entry: outermost_first(*entry[1][:2])):
        if edit.uncorrected or edit.start < position:
            continue
        corrected += tokens[position : edit.start]
        start = len(corrected)
        corrected += edit.correction_tokens
        spans[index] = (start, len(corrected))
        position = edit.end
    corrected += tokens[position:]
    return Corrected(corrected, spans)


def shared_ends(source: Sequence[object], target: Sequence[object]) -> tuple[int, int]:
    """How many items the two share at the start, and then how many of the rest they share at the end."""
    shortest = min(len(source), len(target))
    head = tail = 0
    while head < shortest and source[head] == target[head]:
        head += 1
    while tail < shortest - head and source[-1 - tail] == target[-1 - tail]:
        tail += 1
    return head, tail


def edits_from_cell(cell: Iterable[dict]) -> list[Edit]:
    return [Edit(**edit) for edit in cell]
