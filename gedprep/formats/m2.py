"""Reading M2: an `S` line of tokens, then an `A` line for each edit."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from gedprep.edits import M2_NONE, Edit
from gedprep.errors import GedprepError, input_error
from gedprep.files import read_lines
from gedprep.formats.passages import DEFAULT_ANNOTATOR, Passage, Reader, ReadOptions, TokenEdits, annotator_order
from gedprep.summary import Summary

NOOP = "noop"
# The correction is the one field that may hold pipes.
_EDIT = re.compile(
    r"A\s+(-?\d{1,9})\s+(-?\d{1,9})\s*\|\|\|([^|]+)\|\|\|(.*)\|\|\|([^|]*)\|\|\|([^|]*)\|\|\|\s*(\w[^|]*)"
)
_EDIT_SHAPE = "A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator"
# The line, the sentence, and the numbered lines below it.
_Block = tuple[int, str, list[tuple[int, str]]]


class M2Reader(Reader):
    fixed_tokens = True
    flags = ("absent", "heading")

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        try:
            self._heading = re.compile(options.heading) if options.heading else None
        except re.error as error:
            raise GedprepError(f"--heading is not a regular expression: {error}") from None
        if self._heading:
            self.fields = {"document": pa.string()}

    @staticmethod
    def recognises(path: Path, opening: list[str], options: ReadOptions) -> bool:
        if any(re.match(r"A\s+-?\d+\s+-?\d+\s*\|\|\|", line) for line in opening):
            return True
        sentences = all(line == "S" or line.startswith("S ") for line in opening)
        return sentences or ".m2" in map(str.lower, path.suffixes)

    def passages(self, summary: Summary) -> Iterator[Passage]:
        annotators, absence_accepts = self._survey(summary)
        fields: dict[str, str] = {}
        ordinal = 0
        for line, sentence, edit_lines in self._blocks():
            if (document := self._document_of(sentence)) is not None:
                fields = {"document": document}
                summary.count("headings, each starting a document")
                summary.count("edits to headings left out", times=sum(NOOP not in text for _, text in edit_lines))
                continue
            ordinal += 1
            found = self._edits(sentence, edit_lines, annotators, summary)
            if len(found) < len(annotators):
                if absence_accepts:
                    found = {annotator: found.get(annotator, []) for annotator in annotators}
                elif not found:
                    summary.drop("no annotator saw the sentence", f"line {line}")
            names = sorted(found, key=annotator_order) if len(found) > 1 else found
            annotations = [TokenEdits(name, edits) for name in names if (edits := found[name]) is not None]
            yield Passage(str(ordinal), line, sentence, annotations, fields)
        if self._heading and not fields:
            summary.warn(f"no sentence of {self.path} matches --heading {self._heading.pattern!r}")

    def _survey(self, summary: Summary) -> tuple[list[str], bool]:
        """The file's annotators, and whether one who has no line in a block accepted the sentence."""
        teams = set()
        has_bare_block = False
        for _, sentence, edit_lines in self._blocks():
            if self._document_of(sentence) is None:
                has_bare_block |= not edit_lines
                teams.add(frozenset([text.rpartition("|")[2] for _, text in edit_lines if text.count("|||") >= 5]))
        annotators = sorted({name.strip() for team in teams for name in team} - {""}, key=annotator_order)
        accepts = has_bare_block if self.options.absent is None else self.options.absent == "correct"
        if any(len(team) < max(len(annotators), 1) for team in teams):
            meaning = "accepted the sentence" if accepts else "did not see the sentence, and gets no row"
            summary.notes.append(f"{self.path.name}: an annotator with no line in a block {meaning} (see --absent)")
        if teams and not annotators and accepts:
            summary.warn(f"{self.path} has no A line at all, so every sentence is labelled correct")
        return annotators or [DEFAULT_ANNOTATOR], accepts

    def _edits(
        self, sentence: str, edit_lines: list[tuple[int, str]], annotators: list[str], summary: Summary
    ) -> dict[str, list[Edit] | None]:
        """Each annotator's edits; None if one of them is invalid."""
        found: dict[str, list[Edit] | None] = {}
        length = len(sentence.split())
        for line, text in edit_lines:
            if match := _EDIT.fullmatch(text):
                first, last, kind, correction, required, comment, annotator = match.groups()
                edits = found.setdefault(annotator, [])
                start, end, kind, correction = int(first), int(last), kind.strip(), correction.strip()
                if kind.lower() == NOOP or edits is None:
                    continue
                if 0 <= start <= end <= length and "|||" not in correction.strip("|"):
                    correction = "" if correction == M2_NONE else correction
                    edits.append(Edit(start, end, correction, kind, kind, required, comment))
                    continue
            if match and not 0 <= start <= end <= length:
                reason, detail = "invalid span", f"{start} {end} in a sentence of {length} tokens"
            else:
                reason, detail = "broken A line", f"expected {_EDIT_SHAPE}"
            # A line that names no annotator could be anyone's.
            owner = text.rpartition("|||")[2].strip()
            spoiled = [owner] if owner in annotators else annotators
            rows = sum(found.get(name, []) is not None for name in spoiled)
            record = "\n".join([f"S {sentence}", *(text for _, text in edit_lines)])
            self.reject(summary, line, reason, detail, record, rows)
            found.update(dict.fromkeys(spoiled))
        return found

    def _document_of(self, sentence: str) -> str | None:
        if self._heading is None:
            return None
        match = self._heading.fullmatch(sentence) or self._heading.fullmatch(f"S {sentence}")
        return match and (match[1] if match.lastindex and match[1] else sentence)

    def _blocks(self) -> Iterator[_Block]:
        block: _Block | None = None
        for line, text in enumerate(read_lines(self.path, self.options.encoding), 1):
            text = text.strip().lstrip("\ufeff")
            if not text:
                continue
            if text[0] == "S" and not text[1:2].strip():
                if block:
                    yield block
                block = (line, text[2:].lstrip(), [])
            elif block:
                block[2].append((line, text))
            else:
                raise input_error(self.path, line, "an M2 file starts with a sentence, on a line that begins with `S `")
        if block:
            yield block
