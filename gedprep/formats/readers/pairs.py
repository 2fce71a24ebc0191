"""Reading a sheet of sources and corrections: CSV, TSV or JSON lines."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.audio.paths import audio_path
from gedprep.core.errors import GedprepError, line_in
from gedprep.core.fingerprints import digest
from gedprep.core.summary import Summary
from gedprep.formats.passages import (
    DEFAULT_ANNOTATOR,
    Annotation,
    Passage,
    PassageReader,
    ReadOptions,
    Rewrite,
    Unannotated,
    kept_names,
)
from gedprep.formats.readers.id_register import IdRegister
from gedprep.formats.readers.pair_watch import PairWatch
from gedprep.formats.sheets.json_lines import as_text
from gedprep.formats.sheets.records import Source
from gedprep.formats.sheets.sheet import Record, Sheet
from gedprep.table.schema import ROLE_COLUMNS

ROLES = ("source", "corrected", "id", "annotator", *ROLE_COLUMNS)
# Without an id column, rows are the same passage if they agree on these.
_IDENTIFYING = ("document", "recording", "audio", "segment_start", "segment_end")
# What R, pandas, databases and spreadsheets write for a missing value.
_NO_VALUE = re.compile(r"NA|<NA>|#?N/A|n/a|NaN|nan|NULL|null|None|\\N|-+|#[A-Z/0]+[!?]")


class PairsReader(PassageReader):
    raw = True
    flags = ("columns", "audio_root")

    def __init__(self, path: Source, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._sheet = Sheet(path, ROLES, ["source"], options.columns, options.encoding)
        self.needs_errant = "corrected" in self._sheet.column_of
        self.own_ids = "id" in self._sheet.column_of
        self._roles = [role for role in ROLE_COLUMNS if role in self._sheet.column_of]
        self._kept = kept_names(list(self._sheet.others))
        self.fields = {role: ROLE_COLUMNS[role] for role in self._roles}
        self.fields |= {self._kept[name]: kind for name, kind in self._sheet.others.items()}

    @staticmethod
    def recognises(path: Path, opening: list[str], options: ReadOptions) -> bool:
        named = any(re.search(r"""(?i)(^|[,;|\t])[\s"#]*source[\s"]*($|[,;|\t])""", line) for line in opening[:50])
        suffixed = {".csv", ".tsv", ".jsonl", ".json"} & set(map(str.lower, path.suffixes))
        return bool(named or suffixed or options.columns or re.match(r'(\[\s*)?\{\s*"', "".join(opening[:3])))

    def passages(self, summary: Summary) -> Iterator[Passage]:
        if "corrected" not in self._sheet.column_of:
            summary.warn(
                f"{self.path} has no `corrected` column, so its labels are null; "
                "if it has one by another name, give --column corrected=NAME"
            )
        watch = PairWatch(self.source, summary)
        with closing(IdRegister(self.source)) as register:
            for ordinal, record in enumerate(self._sheet.records(summary), 1):
                source = record.roles["source"]
                if source is None:
                    summary.drop("empty source", line_in(self.source, record.line))
                    continue
                if problem := self._problem(record, source):
                    self.reject(summary, record.line, "invalid row", problem, record.cells)
                    continue
                annotations = self._annotations(record, source, summary)
                if annotations and isinstance(annotations[0], Rewrite):
                    watch.see(record.line, source, annotations[0].corrected)
                identifier = self._id(record, ordinal, [found.annotator for found in annotations], register)
                yield Passage(identifier, record.line, source, annotations, self._fields(record))

    def _problem(self, record: Record, source: str) -> str | None:
        if self.own_ids and record.roles["id"] is None:
            return "the id is empty"
        try:
            start, end = (self._sheet.seconds(record, role) for role in ("segment_start", "segment_end"))
        except GedprepError:
            return "segment_start and segment_end must be numbers of seconds"
        if end is not None and end <= (start or 0):
            return "segment_end must come after segment_start"
        corrections = self._corrections(record)
        if any(isinstance(value, list | dict | bool) for value in [self._cell(record, "source"), *corrections]):
            return "`source` must be text, and `corrected` text or a list of texts"
        if len(corrections) > 1 and record.roles["annotator"]:
            return "a list in `corrected` stands for several annotators, so it cannot go with `annotator`"
        if len(corrections) > 1 and " " in source and not any(" " in str(value) for value in corrections):
            return "`corrected` looks like a list of tokens; join them with spaces"
        return None

    def _cell(self, record: Record, role: str) -> Any:
        return record.cells.get(self._sheet.column_of[role]) if role in self._sheet.column_of else None

    def _corrections(self, record: Record) -> list[Any]:
        cell = self._cell(record, "corrected")
        return (cell or [None]) if isinstance(cell, list) else [cell]

    def _annotations(self, record: Record, source: str, summary: Summary) -> list[Annotation]:
        if "corrected" not in self._sheet.column_of:
            return [Unannotated(record.roles["annotator"] or DEFAULT_ANNOTATOR)]
        found: list[Annotation] = []
        for number, value in enumerate(self._corrections(record)):
            corrected = (as_text(value) or "").strip()
            if not corrected:
                summary.drop("no correction given", line_in(self.source, record.line))
            elif is_missing(source, corrected):
                summary.drop("no correction given, only a mark such as NA", line_in(self.source, record.line))
            else:
                found.append(Rewrite(record.roles["annotator"] or str(number), corrected))
        return found

    def _id(self, record: Record, ordinal: int, annotators: list[str], register: IdRegister) -> str:
        words = (record.roles["source"] or "").split()
        if identifier := record.roles["id"]:
            register.check(identifier, annotators, digest(words), record.line)
            return identifier
        if "annotator" not in self._sheet.column_of or len(annotators) != 1:
            return str(ordinal)
        passage = digest([words, *(record.roles[role] for role in _IDENTIFYING)])
        return register.share(passage, annotators[0], str(ordinal))

    def _fields(self, record: Record) -> dict[str, Any]:
        fields: dict[str, Any] = {
            role: self._sheet.seconds(record, role) if role.startswith("segment_") else record.roles[role]
            for role in self._roles
        }
        if audio := fields.get("audio"):
            fields["audio"] = str(audio_path(audio, self.options.audio_root or self.path.parent))
        for name, kind in self._sheet.others.items():
            value = record.cells.get(name)
            fields[self._kept[name]] = as_text(value) if kind == pa.string() else value
        return fields


def is_missing(source: str, corrected: str) -> bool:
    return " " in source and _NO_VALUE.fullmatch(corrected) is not None
