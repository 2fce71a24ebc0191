"""What a table must hold, whoever has made or edited it."""

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import input_error
from gedprep.table.schema import TOKEN_COLUMNS

# PyTorch's loss functions skip a token with this label.
_MASKED = -100
REQUIRED_COLUMNS = ("id", "annotator", "tokens")


def conform(rows: pa.Table, schema: pa.Schema, name: str, rows_before: int = 0) -> pa.Table:
    """Cast to the declared types, and refuse the first row that breaks a rule."""
    columns = {}
    for field in schema:
        if field.name not in rows.column_names:
            raise input_error(name, None, f"this part lacks the column {field.name!r}, which the others have")
        try:
            column = rows[field.name]
            # Arrow damages a list of nulls when it casts one to its own type.
            columns[field.name] = column if column.type == field.type else column.cast(field.type)
        except (pa.ArrowException, TypeError) as error:
            raise input_error(name, None, f"column {field.name!r} cannot be read as {field.type}: {error}") from None

    def check(broken: pa.ChunkedArray, problem: str, within: pa.ChunkedArray | None = None) -> None:
        if (place := pc.index(broken, True).as_py()) >= 0:
            row = place if within is None else pc.list_parent_indices(within)[place].as_py()
            named = f" (id {columns['id'][row]})" if "id" in columns and columns["id"][row].is_valid else ""
            raise input_error(name, None, f"row {rows_before + row + 1}{named}: {problem}")

    for required in columns.keys() & set(REQUIRED_COLUMNS):
        check(columns[required].is_null(), f"column {required!r} has empty cells")
    if (tokens := columns.get("tokens")) is not None:
        check(pc.list_flatten(tokens).is_null(), "one of its tokens is null", tokens)
        for listed in TOKEN_COLUMNS.keys() & columns.keys():
            check(_other_length(columns[listed], tokens), f"column {listed!r} does not hold one value per token")
        if (edits := columns.get("edits")) is not None:
            start, end = (pc.struct_field(pc.list_flatten(edits), side) for side in ("start", "end"))
            length = pc.list_value_length(tokens).take(pc.list_parent_indices(edits))
            outside = pc.or_(pc.or_(pc.less(start, 0), pc.less(end, start)), pc.greater(end, length))
            check(outside, "an edit lies outside its tokens", edits)
    for binary in columns.keys() & {"labels", "predictions"}:
        values = pc.list_flatten(columns[binary])
        if pc.any(other := pc.not_equal(pc.bit_wise_and(values, pa.scalar(-2, pa.int8())), 0)).as_py():
            problem = f"column {binary!r} has labels other than 0 and 1; only null or {_MASKED} leaves a token out"
            check(pc.and_(other, pc.not_equal(values, _MASKED)), problem, columns[binary])
            lists = (
                [None if value == _MASKED else value for value in row] if row else row
                for row in columns[binary].to_pylist()
            )
            columns[binary] = pa.chunked_array([pa.array(lists, columns[binary].type)])
    return pa.Table.from_pydict(columns, schema=schema)


def has_one_per_token(column: pa.ChunkedArray, tokens: pa.ChunkedArray) -> bool:
    """Rows where the whole list is null pass."""
    return not pc.any(_other_length(column, tokens)).as_py()


def _other_length(column: pa.ChunkedArray, tokens: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.not_equal(pc.list_value_length(column), pc.list_value_length(tokens))
