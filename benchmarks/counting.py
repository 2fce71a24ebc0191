"""Speed and peak memory of `count` on generated text, and of the text enrichers on W&I train.

GEDPREP_CORPORA=FOLDER python benchmarks/counting.py [--tokens 100000000] [--jobs N]
GEDPREP_CORPORA=FOLDER python benchmarks/counting.py --scaling     # each enricher at one and ten times W&I train
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from wordfreq import top_n_list

from gedprep.files import read_lines

VOCABULARY = 1_000_000
BLOCK_TOKENS = 1_000_000


def write_zipf_text(path, tokens):
    """Independent draws, so more distinct grams than real text has. Commas and full stops are left to the tokeniser."""
    random = np.random.default_rng(0)
    real = [word for word in top_n_list("en", 50_000) if word.isascii() and word.isalpha()]
    letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY - len(real), 8), np.uint8)
    words = pa.array([*real, *letters.view("S8").ravel().astype(str)])
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    with path.open("w", encoding="utf-8") as stream:
        while tokens > 0:
            size = min(tokens, BLOCK_TOKENS)
            drawn = words.take(np.searchsorted(shares, random.random(size) * shares[-1]))
            after = random.choice(3, size, p=[0.9, 0.05, 0.05])
            pieces = pc.binary_join_element_wise(drawn, pa.array([" ", ", ", ".\n"]).take(after), "")
            stream.write("".join(pieces.to_pylist()))
            tokens -= size + np.count_nonzero(after)


def write_wi_train(path, copies=1):
    """Each copy has its own ids and its own turn of the words, so that the number of distinct grams grows too."""
    files = sorted(Path(os.environ["GEDPREP_CORPORA"], "wi").glob("*.train.*.m2*"))
    sentences = [line.split()[1:] for file in files for line in read_lines(file) if line.startswith("S ")]
    random = np.random.default_rng(0)
    schema = pa.schema({"id": pa.string(), "annotator": pa.string(), "tokens": pa.list_(pa.string())})
    with pq.ParquetWriter(path, schema) as writer:
        for copy in range(copies):
            tokens = [list(random.permutation(words)) for words in sentences] if copy else sentences
            ids = [f"{copy}:{number}" for number in range(len(tokens))]
            writer.write_table(pa.table([ids, ["0"] * len(ids), tokens], schema=schema), 4096)


def measure(name, *arguments):
    """Run a command; its memory is the highest sum over its processes."""
    start, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen([sys.executable, "-m", "gedprep", *map(str, arguments)], stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(process.stderr.read())
    seconds, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), {peak / 1e6:,.0f} MB", flush=True)
    return seconds, peak


def counting(scratch, tokens, jobs):
    text, store, table = scratch / "text.txt", scratch / "store", scratch / "wi.parquet"
    write_zipf_text(text, tokens)
    seconds, _ = measure("count", "count", text, "-o", store, *jobs)
    manifest = json.loads((store / "_store.json").read_text())
    size = sum(manifest["bytes"].values())
    print(
        f"  {manifest['tokens']:,} tokens, {manifest['tokens'] / seconds:,.0f} a second; store of {size / 1e6:.0f} MB"
    )
    write_wi_train(table)
    output = scratch / "enriched.parquet"
    measure("enrich ngrams, W&I train", "enrich", "ngrams", table, "--counts", f"zipf={store}", "-o", output, *jobs)


def scaling(scratch, stages, jobs):
    tables = {copies: scratch / f"wi-{copies}.parquet" for copies in (1, 10)}
    for copies, table in tables.items():
        write_wi_train(table, copies)
    for stage in stages:
        small, large = (
            measure(f"{stage}, {copies} x", "enrich", *stage.split(), table, "-o", scratch / "enriched.parquet", *jobs)
            for copies, table in tables.items()
        )
        print(f"  time {large[0] / small[0]:.1f} x, memory {large[1] / small[1]:.2f} x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tokens", type=int, default=100_000_000)
    parser.add_argument("--jobs")
    parser.add_argument("--scaling", nargs="*", metavar="STAGE", help="such as 'ngrams --self'")
    arguments = parser.parse_args()
    jobs = ["--jobs", arguments.jobs] if arguments.jobs else []
    with tempfile.TemporaryDirectory() as folder:
        if arguments.scaling is None:
            counting(Path(folder), arguments.tokens, jobs)
        else:
            stages = arguments.scaling or ["ngrams --self", "complexity", "syntax --engine spacy"]
            scaling(Path(folder), stages, jobs)
