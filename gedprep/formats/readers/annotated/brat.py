"""Reading the standoff files of brat (brat.nlplab.org), an annotation tool. `x.ann` marks spans of `x.txt`:

    T1→Tense_choice 3 5→go
    #1→AnnotatorNotes T1→went
    A1→Delete T2

`→` is a tab. As in the learner corpus REALEC (realec.org), a span's note is its correction and `Delete` removes it.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from gedprep.core.errors import input_error
from gedprep.core.fingerprints import is_present
from gedprep.core.summary import Summary
from gedprep.core.text_files import open_bytes, read_blocks, read_lines
from gedprep.formats.evidence import Evidence, ReadOptions, Sample, Strength
from gedprep.formats.offsets import OffsetWatch, Span, in_characters
from gedprep.formats.passages import DEFAULT_ANNOTATOR, CharacterEdit, CharacterEdits, Comment, Passage
from gedprep.formats.readers.annotated.marked_text import unmarked, without_crossings
from gedprep.formats.readers.annotated.spans import SpanReader, replacement

_SPAN = re.compile(r"(T\d+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_NOTE = re.compile(r"#\d*\tAnnotatorNotes (\w+)(?:\t(.*))?")
_DELETE = re.compile(r"[AM]\d+\tDelete (\w+)\s*")
_OTHER = re.compile(r"(?:[REAMN#]\d+|\*)\t.*|\s*")
_LEFT_OUT = "spans of `pos_` or `note` left out"
_BOM = "\ufeff"
_REASON = "an essay with an invalid annotation"


@dataclass
class _Mark:
    line: int
    kind: str
    spans: list[Span]
    quoted: str | None
    notes: list[str] = field(default_factory=list)
    deleted: bool = False


class _Broken(Exception):
    """Its arguments are the line and the problem."""


class BratReader(SpanReader):
    # UA-GEC's essays have names such as `0001.a1.ann`.
    refines = ("ua-gec",)
    flags = ("offsets", "absent", "span_kind")

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self.companions = [path.with_suffix(".txt")]
        if self.companions[0] == path or not is_present(self.companions[0]):
            raise input_error(
                path, None, f"brat's spans need their text beside them: give {path.stem}.ann, with {path.stem}.txt"
            )
        self.roles = {"text": "the .txt file of the same name"}
        self.fields = dict.fromkeys(("document", "comments"), pa.string())

    @staticmethod
    def evidence(sample: Sample) -> Evidence | None:
        if any(map(_SPAN.fullmatch, sample.lines[:50])):
            return Evidence(Strength.CERTAIN, "it has brat's `T` lines")
        if sample.suffix == ".ann" and not sample.lines and is_present(sample.path.with_suffix(".txt")):
            return Evidence(Strength.SHAPE, "it is an .ann file beside its text")
        return None

    def passages(self, summary: Summary) -> Iterator[Passage]:
        yield from self._essay(summary)
        self.check_kinds()

    def _essay(self, summary: Summary) -> Iterator[Passage]:
        watch = OffsetWatch(self.path, self.options.offsets)
        try:
            marks = self._marks(summary)
            text = self._text(marks)
            if text.startswith(_BOM):
                text = f" {text[1:]}"
                marks = [mark for mark in marks if mark.spans != [(0, 1)]]
            for mark in marks:
                self._place(mark, text, watch)
            if problem := watch.problem():
                raise _Broken(None, problem)
        except _Broken as error:
            self.reject(summary, error.args[0], _REASON, error.args[1], self.path.name)
            return
        watch.finish(summary)
        errors = [mark for mark in marks if mark.kind != "note" or mark.kind in self.options.span_kind]
        summary.count(_LEFT_OUT, times=len(marks) - len(errors))
        edits = [edit for mark in errors for edit in _edits(mark, text, summary)]
        edits = without_crossings(self.kinds.errors(text, edits, summary), summary)
        annotations = (
            [CharacterEdits(DEFAULT_ANNOTATOR, edits)]
            if errors
            else unmarked(self.options, summary, self.path.name, usually_correct=False)
        )
        comments = [Comment(*mark.spans[0], note) for mark in marks for note in mark.notes]
        yield Passage("1", None, text, annotations, {"document": self.path.stem}, comments=comments)

    def _marks(self, summary: Summary) -> list[_Mark]:
        marks: dict[str, _Mark] = {}
        # A span's id with its note, or with None for `Delete`.
        about: list[tuple[str, str | None]] = []
        for line, text in enumerate(read_lines(self.path, self.options.encoding), 1):
            text = text.rstrip("\n")
            if match := _SPAN.fullmatch(text):
                # A tagger added these to REALEC, some under ids that were taken.
                if match[2].startswith("pos_") and match[2] not in self.options.span_kind:
                    summary.count(_LEFT_OUT)
                    continue
                if match[1] in marks:
                    raise _Broken(line, f"{match[1]} is also on line {marks[match[1]].line}")
                spans = [(int(start), int(end)) for start, end in map(str.split, match[3].split(";"))]
                marks[match[1]] = _Mark(line, match[2], spans, (match[4] or "").replace(_BOM, " ") or None)
            elif match := _NOTE.fullmatch(text):
                about.append((match[1], (match[2] or "").strip()))
            elif match := _DELETE.fullmatch(text):
                about.append((match[1], None))
            elif not _OTHER.fullmatch(text):
                raise _Broken(line, f"expected an id, a tab, a type and two offsets, not {text[:60]!r}")
        for name, note in about:
            if name in marks and note is None:
                marks[name].deleted = True
            elif name in marks and note and not note.startswith("lemma ="):
                marks[name].notes.append(note)
        return list(marks.values())

    def _text(self, marks: list[_Mark]) -> str:
        """With its own line ends. brat counts a byte-order mark, unless an editor added it later."""
        text = "".join(read_blocks(self.companions[0], self.options.encoding, newline=""))
        with open_bytes(self.companions[0]) as stream:
            if stream.read(3) != codecs.BOM_UTF8:
                return text

        def fitting(text: str) -> int:
            spans = in_characters(text, [mark.spans[0] for mark in marks], self.options.offsets)
            quotes = (mark.quoted for mark in marks)
            return sum(text[slice(*span)] == quote for span, quote in zip(spans, quotes, strict=True) if span)

        return max(_BOM + text, text, key=fitting)

    def _place(self, mark: _Mark, text: str, watch: OffsetWatch) -> None:
        # brat joins the pieces of a split span with spaces.
        lengths = [end - start for start, end in mark.spans]
        quoted = mark.quoted and [mark.quoted[sum(lengths[:n]) + n :][:length] for n, length in enumerate(lengths)]
        try:
            mark.spans = watch.spans(text, mark.spans, mark.line, (quoted or ()) if lengths[1:] else [mark.quoted])
        except ValueError as error:
            raise _Broken(mark.line, str(error)) from None


def _edits(mark: _Mark, text: str, summary: Summary) -> list[CharacterEdit]:
    spans: list[Span] = []
    for start, end in sorted(mark.spans):
        # brat cuts a span into fragments at each line break.
        if spans and not text[spans[-1][1] : start].strip():
            start, end = spans[-1][0], max(spans.pop()[1], end)
        spans.append((start, end))
    olds = [text[start:end] for start, end in spans]
    corrections: list[str | None] = [""] * len(spans) if mark.deleted else [None] * len(spans)
    if not mark.deleted and (note := _correction_in(mark.notes, " ".join(olds))):
        summary.count("notes taken as their span's correction")
        gaps = [text[end:start].strip() for (_, end), (start, _) in pairwise(spans)]
        corrections = list(map(replacement, olds, _shared_out(note, gaps)))
    return [CharacterEdit(*span, new, mark.kind) for span, new in zip(spans, corrections, strict=True)]


def _correction_in(notes: list[str], old: str) -> str | None:
    """The first of several options, without remarks."""
    if not notes:
        return None
    note = notes[0] if "(" in old else re.sub(r"\s*\([^()]*\)", "", notes[0])
    note = re.split(" OR " if "/" in old else " OR |/", note)[0].strip()
    return note if "??" not in note and note.split() != old.split() else None


def _shared_out(note: str, gaps: list[str]) -> list[str]:
    """A part of the note for each fragment of a span. `gaps` are the words between the fragments."""
    parts, rest = [], note
    for gap in gaps:
        part, *more = re.split(rf"\.\.\.|…|(?<!\w){re.escape(gap)}(?!\w)", rest, maxsplit=1)
        parts.append(part)
        rest = more[0] if more else ""
    words = note.split()
    return words if parts[:1] == [note] and len(words) == len(gaps) + 1 else [*parts, rest]
