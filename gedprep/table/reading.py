"""A handle on a table, which reads it in batches."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError, input_error, require_extra
from gedprep.core.files import Ancestor, StrPath, checked_path
from gedprep.core.fingerprints import content_hash, joint_hash
from gedprep.core.label_options import LabelSettings
from gedprep.core.languages import language_code
from gedprep.core.remote.boundary import takes_addresses
from gedprep.core.summary import log
from gedprep.table import pieces, token_view
from gedprep.table.checking import REQUIRED_COLUMNS, conform
from gedprep.table.foreign import Frame, as_arrow, is_in_memory
from gedprep.table.label_record import LabelRecord
from gedprep.table.parquet import BATCH_ROWS, check_table_output, has_statistics, parquet_files, write_parquet
from gedprep.table.provenance import METADATA_KEY, ORIGIN_STAGES, Step, decode_metadata, encode_metadata
from gedprep.table.schema import CORRECTION_COLUMNS, TOKEN_COLUMNS, conformed

if TYPE_CHECKING:
    import datasets
    import pandas as pd

Row: TypeAlias = dict[str, Any]

_MADE_BY = {
    **dict.fromkeys(("id", "annotator", "tokens", "text", "offsets", "edits", "labels", "error_types"), "label"),
    **dict.fromkeys(("lemma", "upos", "xpos", "head", "deprel"), "enrich syntax"),
    **dict.fromkeys(("complex", "complex_score"), "enrich complexity"),
    **dict.fromkeys(("start_s", "end_s"), "enrich timing"),
    **dict.fromkeys(("fold", "split"), "split"),
    **dict.fromkeys(("predictions", "probabilities"), "predict"),
}


class Table:
    """Sentences and their token-level columns, in Parquet or in memory. Get one from `open_table` or any stage.

    Public: `path`, `schema`, `columns`, `provenance`, `len()`, `batches`, `rows`, `to_arrow`, `to_pandas`,
    `to_dataset`, `token_frame` and `save`. The other members serve the stages and may change.
    """

    def __init__(self, source: StrPath | pa.Table) -> None:
        self._memory = source if isinstance(source, pa.Table) else None
        self._local = None if isinstance(source, pa.Table) else checked_path(source)
        # For a table in a bucket, its address.
        self.path: Path | None = as_addresses(self._local)
        self.name = str(self.path or "the table")
        self._files = parquet_files(self._local) if self._local else []
        if self._memory is not None:
            stored = self._memory.schema
        else:
            with pieces.parquet_errors(self._files[0]):
                stored = pq.read_schema(self._files[0].absolute())
        self.provenance: list[dict[str, Any]] = decode_metadata(stored.metadata, self.name)
        self.schema: pa.Schema = conformed(stored).with_metadata(None)
        self.columns: list[str] = self.schema.names
        self.require(*REQUIRED_COLUMNS)
        self._checked = False

    def __len__(self) -> int:
        if self._memory is not None:
            return self._memory.num_rows
        total = 0
        for file in self._files:
            with pieces.parquet_errors(file):
                total += pq.read_metadata(file.absolute()).num_rows
        return total

    def __repr__(self) -> str:
        return f"<gedprep.Table {self.name}: {len(self):,} rows of {', '.join(self.columns)}>"

    def batches(self, columns: Iterable[str] | None = None, rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
        """The table in order, as Arrow tables.

        Args:
            columns: Those to read. Default: all.
            rows: The most that one batch holds.
        """
        self._check()
        yield from self._stream(self._schema_of(columns), rows)

    def rows(self, columns: Iterable[str] | None = None) -> Iterator[dict[str, Any]]:
        """The table in order, a dict for each row.

        Args:
            columns: Those to read. Default: all.
        """
        for batch in self.batches(columns):
            yield from batch.to_pylist()

    def to_arrow(self, columns: Iterable[str] | None = None) -> pa.Table:
        """With the provenance in its metadata, so that every stage takes it as it would this table.

        Args:
            columns: Those to read. Default: all.
        """
        schema = self._schema_of(columns).with_metadata(encode_metadata(self.provenance))
        return pa.concat_tables([schema.empty_table(), *self.batches(schema.names)])

    def to_dataset(self, columns: Iterable[str] | None = None) -> "datasets.Dataset":
        """A Hugging Face dataset, held in memory.

        Args:
            columns: Those to read. Default: all.
        """
        require_extra("datasets", "datasets")
        import datasets

        # It drops Arrow's metadata, but keeps its description through `map` and `filter`.
        about = datasets.DatasetInfo(description=encode_metadata(self.provenance)[METADATA_KEY].decode())
        return datasets.Dataset(self.to_arrow(columns), about)

    @takes_addresses
    def save(self, path: StrPath) -> "Table":
        """Write the table, and return the one that is on disk.

        Args:
            path: A .parquet file, or any other name for a folder of parts.
        """
        check_table_output(path, self.paths)
        write_parquet(Path(path), self.schema.with_metadata(encode_metadata(self.provenance)), self.batches())
        return Table(path)

    def to_pandas(self, columns: Iterable[str] | None = None) -> "pd.DataFrame":
        """One row per sentence and annotator.

        Args:
            columns: Those to read. Default: all.
        """
        return self.to_arrow(columns).to_pandas()

    def token_frame(self) -> "pd.DataFrame":
        """One row per token, with the sentence's own columns repeated and `position` counting from 0."""
        return token_view.token_frame(self.to_arrow(), self.token_columns)

    @cached_property
    def token_columns(self) -> list[str]:
        return token_view.token_level_columns(self.schema, self.batches)

    def pieces(self, columns: Iterable[str], rows: int) -> Iterator[pieces.TablePiece]:
        self._check()
        schema = self._schema_of(columns)
        if self._memory is not None:
            yield from map(pieces.LoadedPiece, self.batches(schema.names, rows))
        for file in self._files:
            yield from pieces.file_pieces(file, schema, rows)

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self.columns:
                hint = f"; `gedprep {_MADE_BY[column]}` adds it" if column in _MADE_BY else ""
                raise input_error(self.name, None, f"no column {column!r} (it has {', '.join(self.columns)}){hint}")

    def column_named(self, typed: str) -> str:
        """The column that a user means, whatever its letter case."""
        alike = [column for column in self.columns if column.casefold() == typed.strip().casefold()]
        column = alike[0] if len(alike) == 1 else typed
        self.require(column)
        return column

    def scalar_column(self, flag: str, typed: str) -> str:
        """The same, where `flag` needs one value for each row."""
        column = self.column_named(typed)
        if pa.types.is_nested(self.schema.field(column).type):
            raise GedprepError(f"{flag} needs a column with one value per row, and {column!r} holds lists")
        return column

    @property
    def label_record(self) -> LabelRecord:
        """How each row's labels were made."""
        return LabelRecord.read(self.provenance, self.recorded_lang or self._recognised_lang)

    @property
    def label_settings(self) -> LabelSettings:
        """What holds for all rows; see `LabelRecord.joint`."""
        return self.label_record.joint

    @property
    def recorded_lang(self) -> str | None:
        return self.origin("lang")

    def origin(self, key: str, default: Any = None) -> Any:
        """What the stage that made the rows recorded about its files: their `dialect` or `group`."""
        steps = [step for step in self.provenance if step["stage"] in ORIGIN_STAGES and key in step["settings"]]
        return steps[-1]["settings"][key] if steps else default

    @cached_property
    def lang(self) -> str:
        if self.recorded_lang:
            return self.recorded_lang
        assumed = "English" if self._recognised_lang == "en" else self._recognised_lang
        log.warning(
            f"warning: {self.name} does not record its language, so {assumed} is assumed from its text; "
            'gedprep.open_table(table, lang="de") gives it another'
        )
        return self._recognised_lang

    @cached_property
    def _recognised_lang(self) -> str:
        from gedprep.text.language import other_language

        return other_language(" ".join(row["tokens"]) for row in self.rows(["tokens"])) or "en"

    def setting(self, stage: str, key: str, default: Any = None) -> Any:
        """A setting of the latest run of `stage` on this table."""
        steps = [step for step in self.provenance if step["stage"] == stage]
        return steps[-1]["settings"].get(key, default) if steps else default

    @property
    def correction_columns(self) -> frozenset[str]:
        # Either name alone may be a corpus's own.
        voted = ["agreement", "voters"] if {"agreement", "voters"} <= set(self.columns) else []
        return CORRECTION_COLUMNS.union(voted, *(step["from_corrections"] for step in self.provenance))

    @property
    def paths(self) -> list[Path | Ancestor]:
        """What an output must not overwrite: this table, and all that it was made from."""
        folder = self._local.parent if self._local else Path()
        made_from = [entry for step in self.provenance for entry in step.get("inputs", ()) if entry["path"]]
        return [
            *([self._local] if self._local else []),
            *(Ancestor(Path(entry["path"]), entry["sha256"], folder) for entry in made_from),
        ]

    @property
    def implied_rows(self) -> frozenset[tuple[str, str]]:
        """The id and annotator of each row that stands for an annotator with no line in an M2 block."""
        return frozenset((id, annotator) for step in self.provenance for id, annotator in step.get("implied_rows", ()))

    @cached_property
    def as_input(self) -> dict[str, str]:
        """This table's entry among a step's inputs."""
        if self._local:
            return {"path": str(self.path), "sha256": content_hash(self._local)}
        return {"path": "", "sha256": joint_hash(map(repr, self.rows()))}

    def _stream(self, schema: pa.Schema, rows: int) -> Iterator[pa.Table]:
        if self._memory is not None:
            before = 0
            for batch in self._memory.select(schema.names).to_batches(rows):
                yield conform(pa.Table.from_batches([batch]), schema, self.name, before)
                before += len(batch)
        for file in self._files:
            yield from pieces.stream_file(file, schema, rows)

    def _check(self) -> None:
        """Once, before any stage works on it. Unlike other programs, gedprep writes no statistics into its files."""
        if not self._checked and (self._memory is not None or not self.provenance or has_statistics(self._files[0])):
            names = [name for name in self.columns if name in (*REQUIRED_COLUMNS, "edits", *TOKEN_COLUMNS)]
            for _ in self._stream(self._schema_of(names), BATCH_ROWS):
                pass
        self._checked = True

    def _schema_of(self, columns: Iterable[str] | None) -> pa.Schema:
        names = self.columns if columns is None else list(dict.fromkeys(columns))
        self.require(*names)
        return pa.schema([self.schema.field(name) for name in names])


TableSource: TypeAlias = Table | StrPath | pa.Table | Frame


def open_table(source: TableSource, *, lang: str | None = None) -> Table:
    """Open a Parquet file, a folder of parts, an Arrow table, a pandas frame or a `datasets.Dataset`.

    No rows are read until they are asked for.

    Args:
        source: The table, or its path.
        lang: The language of a table that has lost its provenance. Default: recognised from its tokens.
    """
    if not (isinstance(source, Table | str | os.PathLike) or is_in_memory(source)):
        raise GedprepError(
            f"expected a table or its path, but got a {type(source).__name__}; `label` makes a table of rows"
        )
    table = source if isinstance(source, Table) else Table(as_arrow(source) if is_in_memory(source) else source)
    if lang is not None:
        table = Table(table._local or table.to_arrow()) if table is source else table
        table.provenance.append(Step.of("open", {"lang": language_code(lang)}).record())
    return table


def is_table(source: Any) -> bool:
    """As against a file of text. What does not exist counts, so that `open_table` says so."""
    if not isinstance(source, str | os.PathLike):
        return True
    path = checked_path(source)
    if not path.is_file() or path.suffix.lower() == ".parquet":
        return True
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"
