"""Pieces of a table that a worker can read for itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gedprep.core.errors import input_error
from gedprep.table.schema import TOKEN_COLUMNS

# Workers re-read a whole row group to take a slice of it, which is cheap only while groups are small.
MAX_SLICED_GROUP_ROWS = 8192


@contextmanager
def parquet_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise input_error(path, None, f"not a readable Parquet table ({error}); `gedprep label` makes one") from None


def conform(rows: pa.Table, schema: pa.Schema, name: str) -> pa.Table:
    """Cast to the declared types, and check that whoever edited the table left one value per token."""
    columns = []
    for field in schema:
        if field.name not in rows.column_names:
            raise input_error(name, None, f"this part lacks the column {field.name!r}, which the others have")
        try:
            column = rows[field.name]
            # Arrow damages a list of nulls when it casts one to its own type.
            columns.append(column if column.type == field.type else column.cast(field.type))
        except (pa.ArrowException, TypeError):
            raise input_error(name, None, f"column {field.name!r} cannot be read as {field.type}") from None
    rows = pa.Table.from_arrays(columns, schema=schema)
    for required in ("id", "annotator", "tokens"):
        if required in schema.names and rows[required].null_count:
            raise input_error(name, None, f"column {required!r} has empty cells")
    if "tokens" in schema.names:
        for listed in TOKEN_COLUMNS.keys() & schema.names:
            if not has_one_per_token(rows[listed], rows["tokens"]):
                raise input_error(name, None, f"column {listed!r} does not hold one value per token in every row")
    return rows


def has_one_per_token(column: pa.ChunkedArray, tokens: pa.ChunkedArray) -> bool:
    """Rows where the whole list is null pass."""
    return not pc.any(pc.not_equal(pc.list_value_length(column), pc.list_value_length(tokens))).as_py()


def stream_file(path: Path, schema: pa.Schema, rows: int, groups: list[int] | None = None) -> Iterator[pa.Table]:
    with parquet_errors(path), pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(rows, row_groups=groups, columns=schema.names, use_threads=False):
            yield conform(pa.Table.from_batches([batch]), schema, str(path))


@dataclass
class LoadedPiece:
    rows: pa.Table

    def read(self) -> pa.Table:
        return self.rows


@dataclass
class StoredPiece:
    path: Path
    schema: pa.Schema
    groups: list[int]
    offset: int
    length: int

    def read(self) -> pa.Table:
        with parquet_errors(self.path), pq.ParquetFile(self.path) as file:
            rows = file.read_row_groups(self.groups, columns=self.schema.names, use_threads=False)
        return conform(rows.slice(self.offset, self.length), self.schema, str(self.path))


Piece = LoadedPiece | StoredPiece


def file_pieces(path: Path, schema: pa.Schema, rows: int) -> Iterator[Piece]:
    with parquet_errors(path):
        metadata = pq.read_metadata(path)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    if max(sizes, default=0) > MAX_SLICED_GROUP_ROWS:
        yield from map(LoadedPiece, stream_file(path, schema, rows))
        return
    groups: list[int] = []
    total = 0
    for group, size in enumerate(sizes):
        groups.append(group)
        total += size
        if group + 1 == len(sizes) or total + sizes[group + 1] > rows:
            for offset in range(0, total, rows):
                yield StoredPiece(path.resolve(), schema, groups, offset, rows)
            groups, total = [], 0
