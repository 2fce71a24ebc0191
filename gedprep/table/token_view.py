"""The table with one row per token."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.table.checking import has_one_per_token
from gedprep.table.schema import TOKEN_COLUMNS, is_list

if TYPE_CHECKING:
    import pandas as pd

_SINGULAR = {
    "tokens": "token",
    "labels": "label",
    "error_types": "error_type",
    "predictions": "prediction",
    "probabilities": "probability",
    "predicted_types": "predicted_type",
}


def token_level_columns(schema: pa.Schema, batches: Callable[[list[str]], Iterator[pa.Table]]) -> list[str]:
    """The declared ones, and any other list column that is as long as `tokens` in every row."""
    lists = [field.name for field in schema if is_list(field.type) and field.name != "edits"]
    others = [name for name in lists if name not in TOKEN_COLUMNS]
    for batch in batches(["tokens", *others]) if others else ():
        lists = [name for name in lists if name not in others or has_one_per_token(batch[name], batch["tokens"])]
    return lists


def explode(batch: pa.Table, token_columns: list[str]) -> pa.Table:
    """`text` and nested row-level columns such as `edits` are left out."""
    lengths = pc.list_value_length(batch["tokens"]).to_numpy()
    parents = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(parents)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    columns = {"id": batch["id"].take(parents), "annotator": batch["annotator"].take(parents), "position": positions}

    def add(name: str, values: pa.Array) -> None:
        columns[f"input_{name}" if name in columns else name] = values

    for name in token_columns:
        present = pc.is_valid(batch[name]).to_numpy(zero_copy_only=False)[parents]
        values = pc.list_flatten(batch[name]).take(pa.array(np.cumsum(present) - 1, mask=~present))
        if name == "offsets":
            add("char_start", pc.struct_field(values, "start"))
            add("char_end", pc.struct_field(values, "end"))
        else:
            add(_SINGULAR.get(name, name), values)
    for field in batch.schema:
        if field.name not in ("id", "annotator", "text") and not pa.types.is_nested(field.type):
            add(field.name, batch[field.name].take(parents))
    return pa.table(columns)


def token_frame(rows: pa.Table, token_columns: list[str]) -> "pd.DataFrame":
    import pandas as pd

    # Without these, one null would turn a column of counts or flags into floats or objects.
    nullable = {
        pa.int8(): pd.Int8Dtype(),
        pa.int32(): pd.Int32Dtype(),
        pa.int64(): pd.Int64Dtype(),
        pa.bool_(): pd.BooleanDtype(),
    }
    return explode(rows, token_columns).to_pandas(types_mapper=nullable.get)
