"""Other libraries' tables in memory. Neither library is imported here: whoever holds such a table has done that."""

import sys
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.table.provenance import METADATA_KEY


@runtime_checkable
class Frame(Protocol):
    """A pandas frame or a `datasets.Dataset`."""

    @property
    def shape(self) -> Any: ...

    def __len__(self) -> int: ...


def is_frame(value: object) -> bool:
    return _is_a(value, "pandas", "DataFrame")


def is_in_memory(value: object) -> bool:
    if _is_a(value, "datasets", "DatasetDict"):
        raise GedprepError("this is a DatasetDict; give one of its splits, such as dataset['train']")
    return isinstance(value, pa.Table) or is_frame(value) or _is_a(value, "datasets", "Dataset")


def as_arrow(value: Any) -> pa.Table:
    if isinstance(value, pa.Table):
        return value
    if not is_frame(value):
        # Not `data`, which also holds the rows that were filtered out.
        rows = value.with_format("arrow")[:]
        if value.info.description.startswith('{"format_version"'):
            return rows.replace_schema_metadata({**(rows.schema.metadata or {}), METADATA_KEY: value.info.description})
        return rows
    try:
        return pa.Table.from_pandas(value, preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise GedprepError(f"the frame cannot be read as a table: {'; '.join(map(str, error.args))}") from None


def _is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
