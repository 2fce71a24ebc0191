"""Which rows stay: `--where`, then `--without`, then `--dedupe`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.summary import Summary, progress
from gedprep.corpora.combining.sources import Source
from gedprep.corpora.combining.where import Condition
from gedprep.corpora.row_keys import among, first_rows, hashes, paired
from gedprep.table import Table
from gedprep.text.tokenizer import sentence_key


class Chosen(NamedTuple):
    # For every row of every table.
    kept: np.ndarray
    # For the rows that are kept: the number of the table, and three keys.
    sources: np.ndarray
    ids: np.ndarray
    annotators: np.ndarray
    tokens: np.ndarray


def choose_rows(
    sources: Sequence[Source],
    schema: pa.Schema,
    condition: Condition | None,
    without: Sequence[Table],
    dedupe: bool,
    summary: Summary,
) -> Chosen:
    sizes = [len(source.table) for source in sources]
    kept = np.ones(sum(sizes), bool)
    ids, annotators, tokens, labels = (np.zeros(len(kept), np.uint64) for _ in range(4))
    forbidden = [(table.name, _sentences_of(table)) for table in without]
    columns = ["annotator", "tokens", *["labels"] * dedupe, *(condition.columns if condition else ())]
    start = 0
    with progress("combine", total=len(kept)) as bar:
        for batch in (batch for source in sources for batch in source.batches(schema, columns)):
            rows = slice(start, start + len(batch))
            start = rows.stop
            if condition:
                _drop(kept[rows], ~condition(batch), "--where is false or null", summary)
            sentences = _sentence_keys(batch) if forbidden else np.zeros(0)
            for name, theirs in forbidden:
                _drop(kept[rows], among(sentences, theirs), f"the sentence is in {name}", summary)
            ids[rows], annotators[rows] = column_keys(batch["id"]), column_keys(batch["annotator"])
            tokens[rows] = column_keys(_joined(batch["tokens"], "\0"))
            if dedupe and "labels" in schema.names:
                labels[rows] = column_keys(_joined(batch["labels"], ""))
            bar.update(len(batch))
    summary.notes += [
        f"no sentence of {name} was found"
        for name, _ in forbidden
        if f"the sentence is in {name}" not in summary.dropped
    ]
    if dedupe:
        _drop_repeats(kept, paired(tokens, labels), ids, annotators, summary)
    summary.kept = int(kept.sum())
    numbers = np.repeat(np.arange(len(sources), dtype=np.int32), sizes)
    return Chosen(kept, numbers[kept], ids[kept], annotators[kept], tokens[kept])


def column_keys(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A value that repeats is hashed once."""
    distinct = pc.unique(values)
    return hashes(distinct.to_pylist())[pc.index_in(values, distinct).to_numpy()]


def _drop(kept: np.ndarray, unwanted: np.ndarray, reason: str, summary: Summary) -> None:
    if rows := int((kept & unwanted).sum()):
        summary.drop(reason, rows=rows)
        kept &= ~unwanted


def _drop_repeats(
    kept: np.ndarray, keys: np.ndarray, ids: np.ndarray, annotators: np.ndarray, summary: Summary
) -> None:
    left, first = np.flatnonzero(kept), np.arange(len(kept))
    first[left] = left[first_rows(keys[left])]
    agreeing = (ids[first] == ids) & (annotators[first] != annotators)
    _drop(kept, agreeing, "another annotator gave this sentence the same labels", summary)
    if agreeing.any():
        summary.warn("some annotators now lack sentences, which changes their scores; --dedupe is for training data")
    _drop(kept, first != np.arange(len(kept)), "the same tokens and labels as an earlier row", summary)


def _sentences_of(table: Table) -> np.ndarray:
    return np.unique(np.concatenate([hashes(()), *map(_sentence_keys, table.batches(["tokens"]))]))


def _sentence_keys(batch: pa.Table) -> np.ndarray:
    # Joined by Arrow, which is far quicker than making a Python string of each token.
    return hashes(sentence_key([joined]) for joined in _joined(batch["tokens"], "").to_pylist())


def _joined(lists: pa.ChunkedArray, separator: str) -> pa.Array:
    """Each list as one string, with ? for a null in it."""
    bounds = np.append(0, pc.fill_null(pc.list_value_length(lists), 0).to_numpy()).cumsum(dtype=np.int32)
    values = pc.fill_null(pc.list_flatten(lists).cast(pa.string()), "?").combine_chunks()
    return pc.binary_join(pa.ListArray.from_arrays(bounds, values), separator)
