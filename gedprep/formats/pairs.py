"""Reading a sheet of sources and corrections: CSV, TSV or JSON lines."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.errors import input_error
from gedprep.formats.delimited import Record, Sheet
from gedprep.formats.json_lines import as_text
from gedprep.formats.pairing import PairWatch
from gedprep.formats.passages import (
    DEFAULT_ANNOTATOR,
    Annotation,
    Passage,
    Reader,
    ReadOptions,
    Rewrite,
    Unannotated,
    kept_names,
)
from gedprep.summary import Summary
from gedprep.table.schema import ROLE_COLUMNS

ROLES = ("source", "corrected", "id", "annotator", *ROLE_COLUMNS)
# Without an id column, rows are the same passage if they agree on these.
_IDENTIFYING = ("document", "recording", "audio", "segment_start", "segment_end")


class PairsReader(Reader):
    raw = True
    flags = ("columns", "audio_root")

    def __init__(self, path: Path, options: ReadOptions) -> None:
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
        watch = PairWatch(self.path, summary)
        with closing(_Register(self.path)) as register:
            for ordinal, record in enumerate(self._sheet.records(summary), 1):
                source = record.roles["source"]
                if source is None:
                    summary.drop("empty source", f"line {record.line}")
                    continue
                annotations = self._annotations(record, summary)
                if annotations and isinstance(annotations[0], Rewrite):
                    watch.see(record.line, source, annotations[0].corrected)
                identifier = self._id(record, ordinal, [found.annotator for found in annotations], register)
                yield Passage(identifier, record.line, source, annotations, self._fields(record))

    def _annotations(self, record: Record, summary: Summary) -> list[Annotation]:
        annotator = record.roles["annotator"] or DEFAULT_ANNOTATOR
        if "corrected" not in self._sheet.column_of:
            return [Unannotated(annotator)]
        source, cell = (record.cells.get(self._sheet.column_of[role]) for role in ("source", "corrected"))
        several = isinstance(cell, list)
        if isinstance(source, list | dict) or isinstance(cell, dict) or (several and record.roles["annotator"]):
            problem = "`source` must be text, and `corrected` text or, without `annotator`, a list of texts"
            raise input_error(self.path, record.line, problem)
        found: list[Annotation] = []
        for number, value in enumerate(cell if isinstance(cell, list) and cell else [cell or None]):
            if corrected := (as_text(value) or "").strip():
                found.append(Rewrite(str(number) if several else annotator, corrected))
            else:
                summary.drop("no correction given", f"line {record.line}")
        return found

    def _id(self, record: Record, ordinal: int, annotators: list[str], register: "_Register") -> str:
        words = (record.roles["source"] or "").split()
        if self.own_ids:
            if (identifier := record.roles["id"]) is None:
                raise input_error(self.path, record.line, "the id is empty")
            register.check(identifier, annotators, _digest(words), record.line)
            return identifier
        if "annotator" not in self._sheet.column_of or len(annotators) != 1:
            return str(ordinal)
        passage = _digest([words, *(record.roles[role] for role in _IDENTIFYING)])
        return register.share(passage, annotators[0], str(ordinal))

    def _fields(self, record: Record) -> dict[str, Any]:
        fields: dict[str, Any] = {
            role: self._sheet.seconds(record, role) if role.startswith("segment_") else record.roles[role]
            for role in self._roles
        }
        if audio := fields.get("audio"):
            # A sheet made on Windows has backslashes.
            audio = Path(audio.replace("\\", "/")).expanduser()
            fields["audio"] = os.path.normpath((self.options.audio_root or self.path.parent).absolute() / audio)
        if fields.get("segment_end") is not None and fields["segment_end"] <= (fields.get("segment_start") or 0):
            raise input_error(self.path, record.line, "segment_end must come after segment_start")
        for name, kind in self._sheet.others.items():
            value = record.cells.get(name)
            fields[self._kept[name]] = as_text(value) if kind == pa.string() else value
        return fields


class _Register:
    """The ids given so far. SQLite keeps them on disk once they outgrow its cache."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE rows (id TEXT, annotator TEXT, passage BLOB, line INTEGER)")
        self._database.execute("CREATE INDEX by_id ON rows (id, annotator)")
        self._database.execute("CREATE TABLE seen (passage, annotator, times, PRIMARY KEY (passage, annotator))")
        self._database.execute("CREATE TABLE shared (passage, turn, id, PRIMARY KEY (passage, turn))")

    def close(self) -> None:
        self._database.close()

    def check(self, identifier: str, annotators: list[str], passage: bytes, line: int) -> None:
        """Refuse an id that one annotator has twice, or that stands for two texts."""
        run = self._database.execute
        first = run("SELECT passage, line FROM rows WHERE id = ? LIMIT 1", [identifier]).fetchone()
        if first and first[0] != passage:
            problem = f"id {identifier!r} has another source on line {first[1]}"
            hint = "if the column names documents or recordings, say so with --column document=NAME or recording=NAME"
            raise input_error(self._path, line, f"{problem}; {hint}")
        for annotator in annotators:
            twin = (
                first
                and run("SELECT line FROM rows WHERE id = ? AND annotator = ?", [identifier, annotator]).fetchone()
            )
            if twin:
                problem = f"annotator {annotator!r} already has id {identifier!r}, on line {twin[0]}"
                raise input_error(self._path, line, f"{problem}; give each correction its own `annotator`")
            run("INSERT INTO rows VALUES (?, ?, ?, ?)", [identifier, annotator, passage, line])

    def share(self, passage: bytes, annotator: str, fresh: str) -> str:
        """The nth time that one annotator meets a passage has the same id as the nth time for any other."""
        run = self._database.execute
        counting = "INSERT INTO seen VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        (turn,) = run(counting, [passage, annotator]).fetchone()
        run("INSERT OR IGNORE INTO shared VALUES (?, ?, ?)", [passage, turn, fresh])
        return run("SELECT id FROM shared WHERE passage = ? AND turn = ?", [passage, turn]).fetchone()[0]


def _digest(value: object) -> bytes:
    return hashlib.blake2b(repr(value).encode(), digest_size=16).digest()
