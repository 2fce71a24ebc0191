"""Which rows `show` prints."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import input_error
from gedprep.core.printing import printable
from gedprep.report.marking import MISSED, Marked, marked, marked_columns
from gedprep.table import Selection, Table

_VALUES_LISTED = 60
_IDS_LISTED = 3


def matching_rows(
    selection: Selection, types: Sequence[str], values: dict[str, Sequence[str]], marks: set[str]
) -> Iterator[Marked]:
    """Rows with one of `types`, one of the `values` of each column, and a token with one of `marks`."""
    table = selection.table
    if marks:
        table.require("labels", "predictions")
    for column, wanted in values.items():
        _check_values(table, column, wanted)
    names = _types_meant(table, types) if types else set()
    for batch in selection.batches(marked_columns(table)):
        for column, wanted in values.items():
            batch = batch.filter(pc.is_in(batch[column], pa.array(wanted, pa.string())))
        for row in map(marked, batch.to_pylist()):
            own = {token.type for token in row.tokens} | {correction.type for correction in row.corrections}
            # Among the misses, a type asks for misses of that type, and not merely beside one.
            tokens = (token for token in row.tokens if not names or token.mark != MISSED or token.type in names)
            if (not names or names & own) and (not marks or any(token.mark in marks for token in tokens)):
                yield row


def _check_values(table: Table, column: str, wanted: Sequence[str]) -> None:
    absent = set(wanted)
    examples: list[str] = []
    for batch in table.batches([column]):
        present = pc.unique(batch[column]).to_pylist()
        absent.difference_update(present)
        examples = examples or present[: _IDS_LISTED if column == "id" else _VALUES_LISTED]
        if not absent:
            return
    raise input_error(table.name, None, f"no row has the {column} {min(absent)!r}; it has {_listed(examples)}, …")


def _types_meant(table: Table, typed: Sequence[str]) -> set[str]:
    """`M`, `verb` and `VERB:SVA` each mean every type that has those parts."""
    table.require("error_types")
    present: set[str] = set()
    for batch in table.batches(name for name in ("error_types", "edits") if name in table.columns):
        present.update(pc.unique(pc.list_flatten(batch["error_types"])).drop_null().to_pylist())
        if "edits" in batch.column_names:
            present.update(pc.unique(pc.struct_field(pc.list_flatten(batch["edits"]), "type")).drop_null().to_pylist())
    meant: set[str] = set()
    for parts in typed:
        alike = {name for name in present if _delimited(parts) in _delimited(name)}
        if not alike:
            raise input_error(table.name, None, f"no error has the type {parts!r}; it has {_listed(sorted(present))}")
        meant.update(map(printable, alike))
    return meant


def _delimited(name: str) -> str:
    """Some corpora write `G/Case` where ERRANT would write a colon."""
    return f":{name.strip().casefold().replace('/', ':')}:"


def _listed(values: Iterable[str]) -> str:
    return ", ".join(map(printable, list(values)[:_VALUES_LISTED])) or "none"
