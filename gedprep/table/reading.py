"""A handle on a table, which reads it in batches."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from gedprep.errors import input_error
from gedprep.files import StrPath, content_hash
from gedprep.table import pieces
from gedprep.table.provenance import METADATA_KEY, decode_metadata
from gedprep.table.schema import CORRECTION_COLUMNS, conformed

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 4096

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

    Public: `path`, `schema`, `columns`, `provenance`, `len()`, `batches`, `rows`, `to_arrow`, `to_pandas` and
    `token_frame`. The other members serve the stages and may change.
    """

    def __init__(self, source: StrPath | pa.Table) -> None:
        self._memory = source if isinstance(source, pa.Table) else None
        self.path = None if isinstance(source, pa.Table) else Path(source)
        self.name = str(self.path or "the table")
        self._files = _parquet_files(self.path) if self.path else []
        if self._memory is not None:
            stored = self._memory.schema
        else:
            with pieces.parquet_errors(self._files[0]):
                stored = pq.read_schema(self._files[0])
        self.provenance: list[dict[str, Any]] = decode_metadata(stored.metadata, self.name)
        self.schema: pa.Schema = conformed(stored).with_metadata(None)
        self.columns: list[str] = self.schema.names
        self.require("id", "annotator", "tokens")

    def __len__(self) -> int:
        if self._memory is not None:
            return self._memory.num_rows
        total = 0
        for file in self._files:
            with pieces.parquet_errors(file):
                total += pq.read_metadata(file).num_rows
        return total

    def __repr__(self) -> str:
        return f"<gedprep.Table {self.name}: {len(self):,} rows of {', '.join(self.columns)}>"

    def batches(self, columns: Iterable[str] | None = None, rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
        """The table in order, as Arrow tables of at most `rows` rows."""
        schema = self._schema_of(columns)
        if self._memory is not None:
            for batch in self._memory.select(schema.names).to_batches(rows):
                yield pieces.conform(pa.Table.from_batches([batch]), schema, self.name)
        for file in self._files:
            yield from pieces.stream_file(file, schema, rows)

    def rows(self, columns: Iterable[str] | None = None) -> Iterator[dict[str, Any]]:
        """The table in order, a dict for each row."""
        for batch in self.batches(columns):
            yield from batch.to_pylist()

    def to_arrow(self, columns: Iterable[str] | None = None) -> pa.Table:
        schema = self._schema_of(columns)
        return pa.concat_tables([schema.empty_table(), *self.batches(schema.names)])

    def to_pandas(self, columns: Iterable[str] | None = None) -> "pd.DataFrame":
        """One row per sentence and annotator."""
        return self.to_arrow(columns).to_pandas()

    def token_frame(self) -> "pd.DataFrame":
        """One row per token, with the sentence's own columns repeated and `position` counting from 0."""
        from gedprep.table.token_view import token_frame

        return token_frame(self)

    def pieces(self, columns: Iterable[str], rows: int) -> Iterator[pieces.Piece]:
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

    def setting(self, stage: str, key: str, default: Any = None) -> Any:
        """A setting of the latest run of `stage` on this table, such as the policy or language of `label`."""
        steps = [step for step in self.provenance if step["stage"] == stage]
        return steps[-1]["settings"].get(key, default) if steps else default

    @property
    def correction_columns(self) -> frozenset[str]:
        return CORRECTION_COLUMNS.union(*(step["from_corrections"] for step in self.provenance))

    @property
    def paths(self) -> list[Path]:
        """What an output must not overwrite."""
        return [self.path] if self.path else []

    @cached_property
    def as_input(self) -> dict[str, str]:
        """This table's entry among a step's inputs."""
        if self.path:
            return {"path": str(self.path), "sha256": content_hash(self.path)}
        digest = hashlib.sha256()
        for row in self.rows():
            digest.update(repr(row).encode())
        return {"path": "", "sha256": digest.hexdigest()}

    def _schema_of(self, columns: Iterable[str] | None) -> pa.Schema:
        names = self.columns if columns is None else list(dict.fromkeys(columns))
        self.require(*names)
        return pa.schema([self.schema.field(name) for name in names])


TableSource: TypeAlias = Table | StrPath | pa.Table


def open_table(source: TableSource) -> Table:
    """Open a Parquet file, a folder of Parquet parts or an Arrow table. No rows are read until they are asked for."""
    return source if isinstance(source, Table) else Table(source)


def _parquet_files(path: Path) -> list[Path]:
    if not path.exists():
        raise input_error(path, None, "no such table")
    if not path.is_dir():
        return [path]
    # Shorter names first, so that part.10 follows part.9.
    files = sorted(path.glob("[!_.]*.parquet"), key=lambda file: (len(file.name), file.name))
    if not files:
        raise input_error(path, None, "the folder holds no Parquet files")
    with pieces.parquet_errors(path):
        histories = {(pq.read_schema(file).metadata or {}).get(METADATA_KEY) for file in files}
    if len(histories) > 1:
        names = ", ".join(file.name for file in files[:12])
        raise input_error(path, None, f"the folder holds several tables, not the parts of one; name one of {names}")
    return files
