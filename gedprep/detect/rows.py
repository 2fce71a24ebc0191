"""Rows as the networks take them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.table import Row

# Where `predict` puts what a teacher says.
TEACHER = "probabilities"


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
