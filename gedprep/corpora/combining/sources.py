"""The tables to combine, each under a name of its own, read as if they all had the same columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError
from gedprep.core.summary import Summary
from gedprep.table import Table, TableSource, open_table
from gedprep.table.label_record import SETTINGS_COLUMN, LabelRecord
from gedprep.table.pieces import conform

CORPUS = pa.field("corpus", pa.string())
ORIGINAL_ID = pa.field("original_id", pa.string())


@dataclass
class Source:
    name: str
    table: Table

    def batches(self, schema: pa.Schema, columns: Iterable[str]) -> Iterator[pa.Table]:
        """Those of `columns` that `schema` has. What the table lacks is null, and a row keeps a `corpus` of its own."""
        wanted = pa.schema([field for field in schema if field.name in {"id", *columns}])
        record, has_settings = self.table.label_record, SETTINGS_COLUMN.name in wanted.names
        names = [*wanted.names, *(record.columns if has_settings else ())]
        for batch in self.table.batches(name for name in names if name in self.table.columns):
            if has_settings:
                others = [name for name in batch.column_names if name != SETTINGS_COLUMN.name]
                batch = batch.select(others).append_column(SETTINGS_COLUMN, record.cells(batch))
            for field in wanted:
                if field.name not in batch.column_names:
                    batch = batch.append_column(field, pa.nulls(len(batch), field.type))
            batch = conform(batch, wanted, self.table.name)
            if CORPUS.name in wanted.names:
                batch = with_column(batch, CORPUS.name, pc.fill_null(batch[CORPUS.name], self.name))
            yield batch

    @property
    def files(self) -> set[str]:
        """The hashes of the corpus files that were labelled to make it."""
        steps = [step for step in self.table.provenance if step["stage"] == "label"]
        return {entry["sha256"] for step in steps for entry in step["inputs"]}


def with_column(batch: pa.Table, name: str, values: pa.ChunkedArray) -> pa.Table:
    return batch.set_column(batch.column_names.index(name), name, values)


def open_sources(given: Sequence[TableSource] | Mapping[str, TableSource]) -> list[Source]:
    """Named as their files are; where two share a name, with their folders' names, or else with a number."""
    tables = [open_table(table) for table in (given.values() if isinstance(given, Mapping) else given)]
    if not tables:
        raise GedprepError("name at least one table to combine")
    if isinstance(given, Mapping):
        names = [str(name).replace("/", "-") for name in given]
    else:
        names = [_stem(table) for table in tables]
        times = Counter(names)
        names = [
            f"{Path(table.path).resolve().parent.name}-{name}" if times[name] > 1 and table.path else name
            for name, table in zip(names, tables, strict=True)
        ]
    sources: dict[str, Source] = {}
    for name, table in zip(names, tables, strict=True):
        free = name if name not in sources else next(f"{name}-{n}" for n in count(2) if f"{name}-{n}" not in sources)
        sources[free] = Source(free, table)
    return list(sources.values())


def _stem(table: Table) -> str:
    """A table in memory is named after the file that it was made from."""
    if table.path:
        return re.sub(r"(?i)\.parquet$", "", Path(table.path).absolute().name)
    made_from = [entry["path"] for step in table.provenance[:1] for entry in step["inputs"] if entry["path"]]
    return PurePath(made_from[0]).stem if len(made_from) == 1 else "table"


def joint_schema(sources: Sequence[Source], summary: Summary) -> pa.Schema:
    """Every table's columns, and `corpus`."""
    holders: dict[str, dict[pa.DataType, str]] = {}
    for source in sources:
        for field in source.table.schema:
            kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            holders.setdefault(field.name, {}).setdefault(kind, source.name)
    types = {name: _joint_type(name, kinds, summary) for name, kinds in holders.items()}
    types |= {field.name: field.type for field in (CORPUS, ORIGINAL_ID) if field.name in (CORPUS.name, *types)}
    if LabelRecord.merged(source.table.label_record for source in sources).is_mixed:
        types[SETTINGS_COLUMN.name] = SETTINGS_COLUMN.type
    for source in sources:
        filled = (*source.table.columns, CORPUS.name, SETTINGS_COLUMN.name)
        if lacking := [name for name in types if name not in filled]:
            summary.notes.append(f"null in the rows of {source.name}: {', '.join(lacking)}")
    return pa.schema(types)


def _joint_type(name: str, kinds: Mapping[pa.DataType, str], summary: Summary) -> pa.DataType:
    try:
        return pa.unify_schemas([pa.schema({name: kind}) for kind in kinds], promote_options="permissive")[0].type
    except pa.ArrowException:
        named = " but ".join(f"{kind} in {source}" for kind, source in kinds.items())
    if any(map(pa.types.is_nested, kinds)):
        raise GedprepError(f"the column {name!r} is {named}, and no type holds both; rename or drop one of them")
    summary.warn(f"the column {name!r} is {named}, so it is kept as text")
    return pa.string()
