"""A store of a table's own n-grams, kept on disk for as long as it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.files import StrPath
from gedprep.core.summary import Summary
from gedprep.enrich.store import MIN_MEMORY, Store, build_store, connect, encode_sentences, is_store
from gedprep.execution import workspace
from gedprep.table import Step, Table
from gedprep.table.parquet import rebatch
from gedprep.text.tokenizer import fold


@contextmanager
def own_store(
    table: Table, output: StrPath | None, batch_rows: int, jobs: int | None, scheduler: str | None
) -> Iterator[Store]:
    """Counts in lower case, in which a sentence stands once however many annotators it has."""
    step = Step.of("own counts", {"batch_rows": batch_rows})
    step.inputs.append(table.as_input)
    with workspace(output and f"{Path(output).resolve()}.self", step.fingerprint()) as work:
        path = work.folder / "store"
        if not is_store(path):
            chunks = rebatch(_distinct_sentences(table, work.folder), batch_rows)
            # A slice would take all of its parent to a worker.
            copies = (pa.concat_arrays(chunk["tokens"].chunks) for chunk in chunks)
            summary = work.compute("enrich ngrams", _Encoder(), copies, unit="chunks", jobs=jobs, scheduler=scheduler)
            tokens = summary.counts["tokens"]
            build_store(work, path, tokens=tokens, lowercase=True, folded=True, memory=MIN_MEMORY, jobs=jobs)
        yield Store.open(path)


def _distinct_sentences(table: Table, scratch: Path) -> Iterator[pa.Table]:
    """The first row of each id, wherever the others stand."""
    schema = pa.schema([table.schema.field("id"), table.schema.field("tokens"), ("row", pa.int64())])
    is_first = np.zeros(len(table), bool)
    with connect(MIN_MEMORY, scratch) as database:
        database.register("sentences", pa.RecordBatchReader.from_batches(schema, _numbered(table)))
        # Tables that a user has joined may use one id for different sentences.
        first_rows = database.sql("SELECT min(row) FROM sentences GROUP BY id, hash(tokens)")
        for firsts in first_rows.to_arrow_reader(1 << 16):
            is_first[firsts[0].to_numpy()] = True
    for rows in _numbered(table):
        yield pa.table({"tokens": rows["tokens"].filter(is_first[rows["row"].to_numpy()])})


def _numbered(table: Table) -> Iterator[pa.RecordBatch]:
    start = 0
    for rows in table.batches(["id", "tokens"]):
        yield from rows.append_column("row", pa.array(np.arange(start, start + len(rows)))).to_batches()
        start += len(rows)


class _Encoder:
    def load(self) -> None:
        pass

    def __call__(self, sentences: pa.ListArray, /) -> tuple[pa.Table, Summary]:
        encoded = pc.dictionary_encode(sentences.flatten())
        words = pa.array([fold(word).lower() for word in encoded.dictionary.to_pylist()], pa.string())
        tokens = pc.dictionary_encode(words).take(encoded.indices)
        summary = Summary()
        summary.count("tokens", times=len(encoded))
        return encode_sentences(pa.ListArray.from_arrays(sentences.offsets, tokens)), summary
