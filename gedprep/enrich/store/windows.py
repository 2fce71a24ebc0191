"""Each token with the next two, dealt into buckets on disk so that equal grams meet in one."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from gedprep.core.files import atomic_output
from gedprep.enrich.store.layout import bucket_of

BUCKET_TOKENS = 2_000_000
# Words past the end of the sentence are 0.
WINDOWS = pa.schema([(place, pa.int32()) for place in ("first", "second", "third")])


def buckets_for(tokens: int) -> int:
    return max(math.ceil(tokens / BUCKET_TOKENS), 1)


def windows_of(text: np.ndarray) -> dict[str, np.ndarray]:
    """`text` holds the words' numbers, with 0 after each sentence."""
    starts = np.flatnonzero(text)
    second = text[starts + 1]
    third = np.where(second > 0, text.take(starts + 2, mode="clip"), 0)
    return {"first": text[starts], "second": second, "third": third}


def spill_windows(columns: dict[str, np.ndarray], buckets: int, path: Path) -> None:
    """Write a share of the windows, and of any other columns, for each bucket."""
    # NumPy sorts 16-bit numbers in linear time.
    bucket = bucket_of(columns["first"], columns["second"], buckets).astype(np.min_scalar_type(buckets))
    rows = pa.record_batch(columns).take(np.argsort(bucket, kind="stable"))
    write_shares(rows, np.bincount(bucket, minlength=buckets), path)


def write_shares(rows: pa.RecordBatch, sizes: np.ndarray, path: Path) -> None:
    with atomic_output(path) as draft, pa.ipc.new_file(str(draft), rows.schema) as writer:
        for end, size in zip(np.cumsum(sizes), sizes, strict=True):
            writer.write_batch(rows.slice(end - size, size))


def read_share(paths: Iterable[Path], number: int) -> Iterator[pa.RecordBatch]:
    """The share of that number, from each file."""
    for path in paths:
        with pa.OSFile(str(path)) as file:
            yield pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False)).get_batch(number)
