"""What a stage read, kept and dropped, and how that is told to the user."""

import logging
import multiprocessing
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from gedprep.core.addresses import as_addresses
from gedprep.core.printing import counted, printable_lines

log = logging.getLogger("gedprep")


def _as_text(record: logging.LogRecord) -> bool:
    """Messages quote ids and cells, which must not steer the terminal."""
    record.msg, record.args = printable_lines(as_addresses(record.getMessage())), None
    return True


log.addFilter(_as_text)

EXAMPLES_SHOWN = 20


@dataclass
class Summary:
    """Counts that add up across batches. Keys are phrases that read well after a number."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    # The first few rows or places behind a key of `dropped` or `counts`.
    examples: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Invalid records in full. They go to a file of their own, not into provenance.
    rejects: list[dict[str, Any]] = field(default_factory=list)

    def drop(self, reason: str, example: str | None = None, rows: int = 1) -> None:
        self.dropped[reason] += rows
        self._add_examples(reason, [example] if example else [])

    def count(self, what: str, example: str | None = None, times: int = 1) -> None:
        if times:
            self.counts[what] += times
            self._add_examples(what, [example] if example else [])

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def add(self, other: "Summary") -> None:
        self.kept += other.kept
        self.dropped.update(other.dropped)
        self.counts.update(other.counts)
        self.notes += [note for note in other.notes if note not in self.notes]
        self.rejects += other.rejects
        for key, examples in other.examples.items():
            self._add_examples(key, examples)
        for message in other.warnings:
            self.warn(message)

    def to_json(self) -> dict[str, Any]:
        return {
            "read": self.kept + self.dropped.total(),
            "kept": self.kept,
            "dropped": dict(self.dropped),
            "counts": dict(self.counts),
            "examples": self.examples,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Summary":
        dropped, counts = Counter(saved["dropped"]), Counter(saved["counts"])
        return cls(saved["kept"], dropped, counts, saved["examples"], saved["notes"], saved["warnings"])

    def report(self, stage: str, output: object, unit: str = "row") -> None:
        dropped = self.dropped.total()
        log.info(f"{stage}: read {counted(self.kept + dropped, unit)}, kept {self.kept:,}, dropped {dropped:,}")
        for reason, rows in self.dropped.items():
            log.info(f"  dropped {rows:,}: {reason}{self._examples_of(reason)}")
        for what, times in self.counts.items():
            log.info(f"  {times:,} {what}{self._examples_of(what)}")
        for note in self.notes:
            log.info(f"  {note}")
        for message in self.warnings:
            log.warning(f"warning: {message}")
        if output is not None:
            log.info(f"  wrote {output}")

    def _add_examples(self, key: str, examples: list[str]) -> None:
        for example in as_addresses(examples):
            shown = self.examples.setdefault(key, [])
            if len(shown) < EXAMPLES_SHOWN and example not in shown:
                shown.append(example)

    def _examples_of(self, key: str) -> str:
        shown = self.examples.get(key)
        return f" ({'; '.join(shown)}{'; …' if len(shown) == EXAMPLES_SHOWN else ''})" if shown else ""


@contextmanager
def only_warnings() -> Iterator[None]:
    """For a stage that runs within another, and whose summary would only confuse."""
    level = log.level
    log.setLevel(max(log.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)


def progress(
    description: str, items: Iterable[Any] | None = None, *, total: int | None = None, unit: str = "rows"
) -> tqdm:
    """A progress bar on stderr, drawn only on a terminal, and not by workers, whose bars would cover each other."""
    hidden = True if multiprocessing.parent_process() else None
    return tqdm(items, desc=description, total=total, unit=f" {unit}", disable=hidden, leave=False, delay=1)
