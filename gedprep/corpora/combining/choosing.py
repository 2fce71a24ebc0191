"""Which rows stay: `--where`, then `--without`, then `--dedupe`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.summary import Summary, progress
from gedprep.corpora.combining.sources import Source
from gedprep.corpora.combining.where import Condition
from gedprep.corpora.overlap import seen_rows
from gedprep.corpora.overlap.seen_rows import SeenRows
from gedprep.corpora.overlap.text import RowTexts
from gedprep.corpora.row_keys import among, first_rows, hashes, paired
from gedprep.table import Table

# Of a row's words. Less may be a stock phrase in a sentence that is otherwise the writer's own.
_COPIED_SHARE = 0.8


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
    held_out = np.zeros(len(kept), bool)
    forbidden = [(table.name, _hashes_of(table)) for table in without]
    columns = ["annotator", "tokens", *(condition.columns if condition else ())]
    if dedupe:
        columns += ["labels", "split"]
    if without:
        columns += seen_rows.COLUMNS
    start = 0
    with progress("combine", total=len(kept)) as bar:
        for batch in (batch for source in sources for batch in source.batches(schema, columns)):
            rows = slice(start, start + len(batch))
            start = rows.stop
            if condition:
                _drop(kept[rows], ~condition(batch), "--where is false or null", summary)
            for reason, unwanted in _overlaps(batch, forbidden):
                _drop(kept[rows], unwanted, reason, summary)
            ids[rows], annotators[rows] = column_keys(batch["id"]), column_keys(batch["annotator"])
            tokens[rows] = column_keys(_joined(batch["tokens"], "\0"))
            if dedupe and "labels" in schema.names:
                labels[rows] = column_keys(_joined(batch["labels"], ""))
            if dedupe and "split" in schema.names:
                held_out[rows] = pc.is_in(batch["split"], pa.array(["dev", "test"])).to_numpy(zero_copy_only=False)
            bar.update(len(batch))
    summary.notes += [
        f"no sentence of {name} was found"
        for name, _ in forbidden
        if not any(f" in {name}" in reason for reason in summary.dropped)
    ]
    if dedupe:
        _drop_repeats(kept, paired(tokens, labels), ids, annotators, held_out, summary)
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
    kept: np.ndarray, keys: np.ndarray, ids: np.ndarray, annotators: np.ndarray, held_out: np.ndarray, summary: Summary
) -> None:
    left, first = np.flatnonzero(kept), np.arange(len(kept))
    # Dev and test rows all stay, so it is a training row that goes where it repeats one.
    left = left[np.argsort(~held_out[left], kind="stable")]
    first[left] = left[first_rows(keys[left])]
    first[held_out] = np.flatnonzero(held_out)
    agreeing = (ids[first] == ids) & (annotators[first] != annotators)
    _drop(kept, agreeing, "another annotator gave this sentence the same labels", summary)
    if agreeing.any():
        summary.warn("some annotators now lack sentences, which changes their scores; --dedupe is for training data")
    _drop(kept, first != np.arange(len(kept)), "the same tokens and labels as an earlier row", summary)


def _hashes_of(table: Table) -> SeenRows:
    return SeenRows.of(table.rows(name for name in seen_rows.COLUMNS if name in table.columns), [], ngram_step=1)


def _overlaps(batch: pa.Table, forbidden: Sequence[tuple[str, SeenRows]]) -> Iterator[tuple[str, np.ndarray]]:
    """Each reason for which `--without` drops rows, and whether it holds of each row."""
    if not forbidden:
        return
    rows = batch.to_pylist()
    texts = RowTexts(rows)
    for name, seen in forbidden:
        words, copied_words, same_sentence = seen.text_matches(texts)
        yield f"the sentence is in {name}", among(texts.sentences[0], seen.texts)
        yield f"the sentence is in {name} with other errors", same_sentence
        yield f"the text is in {name}, cut into other sentences", copied_words > _COPIED_SHARE * words
        yield f"the recording is in {name}", np.isin(np.arange(len(rows)), seen.same_speech(rows))


def _joined(lists: pa.ChunkedArray, separator: str) -> pa.Array:
    """Each list as one string, with ? for a null in it."""
    bounds = np.pad(pc.fill_null(pc.list_value_length(lists), 0).to_numpy(), (1, 0)).cumsum(dtype=np.int32)
    values = pc.fill_null(pc.list_flatten(lists).cast(pa.string()), "?").combine_chunks()
    return pc.binary_join(pa.ListArray.from_arrays(bounds, values), separator)
