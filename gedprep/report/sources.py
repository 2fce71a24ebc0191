"""The named tables of a report, and samples of their rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError
from gedprep.table import Table, TableSource, open_table
from gedprep.table.provenance import encode_metadata

MAX_SOURCES = 20

Tables: TypeAlias = TableSource | Sequence[TableSource] | Mapping[str, TableSource | Sequence[TableSource]]


class NamedTable(NamedTuple):
    name: str
    table: Table
    # What `table` was joined from; only itself, unless several were given under one name.
    parts: list[Table]


def open_sources(tables: Tables) -> list[NamedTable]:
    if isinstance(tables, Mapping):
        named = [(str(name), _opened(given)) for name, given in tables.items()]
    else:
        opened = _opened(tables)
        names = default_names([str(table.path or f"table {number}") for number, table in enumerate(opened, 1)])
        named = [(name, [table]) for name, table in zip(names, opened, strict=True)]
    if not named or not all(parts for _, parts in named):
        raise GedprepError("a report needs at least one table")
    if len(named) > MAX_SOURCES:
        raise GedprepError(f"a report takes at most {MAX_SOURCES} tables; join those of one detector as NAME=TABLE")
    if len(dict(named)) < len(named):
        raise GedprepError("a table is given twice")
    return [NamedTable(name, parts[0] if len(parts) == 1 else _joined(name, parts), parts) for name, parts in named]


def default_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without `.parquet`, or its whole path if another has that name."""
    paths = as_addresses(list(paths))
    short = [Path(path).name.removesuffix(".parquet") or path for path in paths]
    times = Counter(short)
    return [name if times[name] == 1 else path for name, path in zip(short, paths, strict=True)]


def sample(table: Table, size: int, columns: Iterable[str]) -> pa.Table:
    """At most `size` rows at random, in the table's order: the same rows every time, whatever the columns."""
    total, columns = len(table), list(columns)
    if total <= size:
        return table.to_arrow(columns)
    chosen = np.sort(np.random.default_rng(0).choice(total, size, replace=False))
    taken, first = [], 0
    for batch in table.batches(columns):
        start, end = np.searchsorted(chosen, [first, first + batch.num_rows])
        taken.append(batch.take(chosen[start:end] - first))
        first += batch.num_rows
    return pa.concat_tables(taken)


def _opened(tables: TableSource | Sequence[TableSource]) -> list[Table]:
    return (
        [open_table(tables)]
        if isinstance(tables, str) or not isinstance(tables, Sequence)
        else [*map(open_table, tables)]
    )


def _joined(name: str, parts: list[Table]) -> Table:
    # Only shared columns are kept, and without `in_training` the rows that were trained on would be scored.
    for column in ("predictions", "in_training"):
        if len({column in part.columns for part in parts}) > 1:
            raise GedprepError(f"only some of the tables named {name} hold {column}; give the others another name")
    shared = [field.name for field in parts[0].schema if all(field in list(part.schema) for part in parts)]
    rows = pa.concat_tables([part.to_arrow(shared) for part in parts])
    keys = Counter(zip(rows["id"].to_pylist(), rows["annotator"].to_pylist(), strict=True))
    if repeated := [id for (id, _), times in keys.items() if times > 1]:
        raise GedprepError(
            f"the tables named {name} hold the row {repeated[0]} twice; one name joins tables with different rows, "
            "such as the folds of one run"
        )
    history = [step for step in parts[0].provenance if all(step in part.provenance for part in parts)]
    return open_table(rows.replace_schema_metadata(encode_metadata(history)))
