"""Time and peak memory of `combine --dedupe --without` and `enrich ngrams --self`, on millions of generated pairs.

python benchmarks/combining.py [--rows 5000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from measuring import GEDPREP, measure
from wordfreq import top_n_list

import gedprep
from gedprep.core.summary import Summary
from gedprep.table import Step, write_table
from gedprep.table.building import COLUMNS, spaced_offsets
from gedprep.table.schema import fields

BLOCK_ROWS = 5000
# Every tenth block repeats the one before it.
REPEAT_EVERY = 10
SCHEMA = pa.schema(fields(COLUMNS))


def block(seed, first_id, words):
    """Sentences of 18 tokens on average, each with one edit."""
    random = np.random.default_rng(seed)
    bounds = np.append(0, random.integers(6, 31, BLOCK_ROWS)).cumsum(dtype=np.int32)
    tokens = pa.ListArray.from_arrays(bounds, words.take((len(words) ** random.random(bounds[-1])).astype(int) - 1))
    labels = np.zeros(bounds[-1], np.int8)
    labels[bounds[:-1]] = 1
    edit = pa.scalar([{"start": 0, "end": 1, "correction": "The", "type": "R:OTHER"}], SCHEMA.field("edits").type)
    columns = {
        "id": pc.binary_join_element_wise("train", pa.array(first_id + np.arange(BLOCK_ROWS)).cast(pa.string()), ":"),
        "annotator": pa.repeat("0", BLOCK_ROWS),
        "tokens": tokens,
        "text": pc.binary_join(tokens, " "),
        "offsets": spaced_offsets(tokens),
        "edits": pa.repeat(edit, BLOCK_ROWS),
        "labels": pa.ListArray.from_arrays(bounds, labels),
        "error_types": pa.ListArray.from_arrays(bounds, pc.if_else(labels == 1, "R:OTHER", None)),
    }
    return pa.table(columns, SCHEMA)


def write_pairs(path, numbers, words):
    """Each table's ids count from 0, so those of the second all clash with those of the first."""
    seeds = [number - (number % REPEAT_EVERY == REPEAT_EVERY - 1) for number in numbers]
    blocks = (block(seed, place * BLOCK_ROWS, words) for place, seed in enumerate(seeds))
    write_table(path, SCHEMA, blocks, Step.of("label", {"lang": "en", "policy": "default"}), Summary())


def timed(name, *arguments):
    seconds, megabytes, _ = measure(*GEDPREP, *arguments)
    print(f"{name}: {seconds:.1f} s, {megabytes:,.0f} MB", flush=True)
    return seconds


def combining(scratch, rows):
    words, blocks = pa.array(top_n_list("en", 50_000)), rows // BLOCK_ROWS
    first, second, test, output = (scratch / f"{name}.parquet" for name in ("first", "second", "test", "combined"))
    write_pairs(first, range(blocks // 2), words)
    write_pairs(second, range(blocks // 2, blocks), words)
    write_pairs(test, [0], words)
    seconds = timed(f"{rows:,} pairs", "combine", first, second, "--dedupe", "--without", test, "-o", output)
    print(f"  dropped: {gedprep.open_table(output).provenance[-1]['summary']['dropped']}")
    timed("  enrich ngrams --self", "enrich", "ngrams", output, "--self", "-o", scratch / "counted.parquet")
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = (combining(Path(folder), size) for size in (rows // 10, rows))
    print(f"ten times the pairs took {whole / tenth:.1f} times as long")
