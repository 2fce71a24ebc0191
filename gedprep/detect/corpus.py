"""Which rows a run trains on, and which it tunes on."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.errors import GedprepError, input_error
from gedprep.summary import Summary, log
from gedprep.table import Selection, Table

Row = dict[str, Any]

GROUP_COLUMNS = ("recording", "document", "id")
DEV_SHARE = 0.1
MAX_DEV_TOKENS = 30_000
MAX_TRAINING_ROW_TOKENS = 5_000


def digest(*values: object) -> int:
    """64 bits that depend on the values alone."""
    return int.from_bytes(hashlib.blake2b(json.dumps(values).encode(), digest_size=8).digest(), signed=True)


def group_of(row: Row) -> tuple[str, str]:
    """Rows of one group are not independent of each other."""
    return next((column, row[column]) for column in GROUP_COLUMNS if row.get(column))


def rows_of(batch: pa.Table) -> list[Row]:
    """Like `to_pylist`, but a column with a vector for each token gives matrices."""
    vectors = [field.name for field in batch.schema if vector_type(field.type)]
    rows = batch.drop_columns(vectors).to_pylist()
    for name in vectors:
        for row, cell in zip(rows, batch[name], strict=True):
            row[name] = _matrix(cell.values) if cell.is_valid else None
    return rows


def vector_type(kind: pa.DataType) -> bool:
    inner = getattr(getattr(kind, "value_type", None), "value_type", None)
    return inner is not None and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def _matrix(vectors: pa.Array) -> np.ndarray | None:
    if vectors.null_count or len(pc.unique(pc.list_value_length(vectors))) != 1:
        return None
    return vectors.flatten().to_numpy(zero_copy_only=False).astype(np.float32).reshape(len(vectors), -1)


def training_rows(
    tables: Sequence[Table],
    dev: Table | None,
    fold: int | None,
    part: str | None,
    columns: Sequence[str],
    summary: Summary,
) -> tuple[list[Row], list[Row]]:
    """The train and dev rows. A table with folds or a split gives only that part; any other is used whole."""
    if fold is not None and not any(table is not None and "fold" in table.columns for table in [*tables, dev]):
        tables[0].require("fold")
    if part is not None and fold is None and not any("split" in table.columns for table in tables):
        raise input_error(tables[0].name, None, "--part needs --fold, or a table with a `split` column")
    for table in tables if fold is None else ():
        if "fold" in table.columns:
            log.warning(
                f"warning: {table.name} has folds, but without --fold all of them are used and none is left to test on"
            )
    train = [row for table in tables for row in _usable(_part(table, fold, part or "train"), columns, summary)]
    if not train:
        raise GedprepError(f"there are no labelled rows to train on in {', '.join(table.name for table in tables)}")
    if dev is not None:
        sources = [dev]
    elif part == "dev":
        sources = []
    else:
        sources = [table for table in tables if ("split" if fold is None else "fold") in table.columns]
    tuning = [row for table in sources for row in _usable(_part(table, fold, "dev"), columns, summary)]
    if not tuning and sources and (dev is not None or fold is not None):
        raise input_error(sources[0].name, None, "there are no labelled dev rows to tune on")
    if not tuning:
        train, tuning = _hold_out(train)
        summary.notes.append("the dev rows were held out of the training rows, in whole groups")
    summary.kept = len(train) + len(tuning)
    return train, tuning


def _part(table: Table, fold: int | None, part: str) -> Selection:
    if fold is not None and "fold" in table.columns:
        return Selection(table, fold, part)
    return Selection(table, None, part if "split" in table.columns else None)


def _usable(selection: Selection, columns: Sequence[str], summary: Summary) -> Iterator[Row]:
    table = selection.table
    optional = [column for column in (*GROUP_COLUMNS, "error_types", "edits") if column in table.columns]
    for batch in selection.batches(["id", "tokens", "labels", *columns, *optional]):
        for row in rows_of(batch):
            labels = set(row["labels"] or ()) - {None}
            if not labels <= {0, 1}:
                raise input_error(table.name, None, f"row {row['id']} has labels other than 0 and 1")
            if len(row["tokens"]) > MAX_TRAINING_ROW_TOKENS:
                limit = f"the limit for training is {MAX_TRAINING_ROW_TOKENS:,}"
                raise input_error(table.name, None, f"row {row['id']} has {len(row['tokens']):,} tokens; {limit}")
            if labels:
                yield row
            else:
                summary.drop("no labelled token", row["id"])


def _hold_out(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The same groups whatever the seed and the row order."""
    sizes: dict[tuple[str, str], int] = {}
    for row in rows:
        sizes[group_of(row)] = sizes.get(group_of(row), 0) + len(row["tokens"])
    if len(sizes) < 2:
        column, value = next(iter(sizes))
        raise GedprepError(f"all rows have the {column} {value!r}, so none can be held out; give --dev")
    total = sum(sizes.values())
    wanted, held = min(DEV_SHARE * total, MAX_DEV_TOKENS), set()
    for group in sorted(sizes, key=digest):
        if wanted > 0 and sizes[group] <= total / 2:
            held.add(group)
            wanted -= sizes[group]
    return [row for row in rows if group_of(row) not in held], [row for row in rows if group_of(row) in held]
