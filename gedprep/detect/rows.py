"""Rows as the networks take them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.table import Row, Selection

# The tokens on either side of a row in its passage: the sentences that a model reads together.
BEFORE, AFTER = "context:before", "context:after"
DOCUMENT_COLUMNS = ("recording", "document", "essay")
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


def batches_in_context(selection: Selection, columns: Sequence[str], size: int) -> Iterator[pa.Table]:
    """The selection's batches, in passages of up to `size` tokens. Rows of another part are never context."""
    if not size:
        yield from selection.batches(columns)
        return
    present = [name for name in DOCUMENT_COLUMNS if name in selection.table.columns]
    contexts = neighbours(selection.rows(["id", "tokens", *present]), size)
    for batch in selection.batches(columns):
        own = list(islice(contexts, len(batch)))
        for side, name in enumerate((BEFORE, AFTER)):
            batch = batch.append_column(name, pa.array([both[side] for both in own], pa.list_(pa.string())))
        yield batch


def neighbours(rows: Iterable[Row], size: int) -> Iterator[tuple[list[str], list[str]]]:
    """For each row, the tokens before and after it in its passage. Annotators' rows of one sentence count once."""
    for passage in _passages(rows, size):
        whole, start = list(chain.from_iterable(tokens for tokens, _ in passage)), 0
        for tokens, times in passage:
            yield from [(whole[:start], whole[start + len(tokens) :])] * times
            start += len(tokens)


def passage_of(row: Row) -> tuple[str, ...]:
    return (*(row.get(BEFORE) or ()), *row["tokens"], *(row.get(AFTER) or ()))


def alone(row: Row) -> Row:
    return row | {BEFORE: None, AFTER: None}


def _passages(rows: Iterable[Row], size: int) -> Iterator[list[tuple[list[str], int]]]:
    """Runs of a document's sentences, each with its number of rows, that hold at most `size` tokens or one sentence."""
    for _, document in groupby(rows, lambda row: [row.get(name) for name in DOCUMENT_COLUMNS]):
        passage: list[tuple[list[str], int]] = []
        filled = 0
        for (_, tokens), same in groupby(document, lambda row: (row["id"], row["tokens"])):
            if passage and (filled + len(tokens) > size or len(passage) == size):
                yield passage
                passage, filled = [], 0
            passage.append((tokens, sum(1 for _ in same)))
            filled += len(tokens)
        yield passage


def vector_type(kind: pa.DataType) -> bool:
    inner = getattr(getattr(kind, "value_type", None), "value_type", None)
    return inner is not None and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def _matrix(vectors: pa.Array) -> np.ndarray | None:
    if vectors.null_count or len(pc.unique(pc.list_value_length(vectors))) != 1:
        return None
    return vectors.flatten().to_numpy(zero_copy_only=False).astype(np.float32).reshape(len(vectors), -1)
