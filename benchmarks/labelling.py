"""Speed, agreement with ERRANT, and scaling. Run on an idle Linux machine:

    python benchmarks/labelling.py CORPORA [speed] [agreement] [m2] [scaling]

Times are wall times of whole processes. Memory is the peak of a process and its workers together.
"""

import gzip
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

import psutil

import gedprep
from gedprep.text.spacy_model import find_spacy_model

GEDPREP = [sys.executable, "-m", "gedprep"]
ERRANT = [shutil.which("errant_parallel", path=Path(sys.executable).parent) or "errant_parallel"]
CORPORA = Path(sys.argv[1]).resolve()


def measure(*command, cores=None):
    """Seconds and megabytes."""
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=pin)
    watched = psutil.Process(process.pid)
    while process.returncode is None:
        try:
            peak = max(peak, sum(member.memory_info().rss for member in [watched, *watched.children(True)]))
            process.wait(0.1)
        except (subprocess.TimeoutExpired, psutil.Error):
            process.poll()
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, peak / 1e6


def quick(*command):
    """The median of five runs, with nothing watching."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


@cache
def wi_m2():
    files = sorted(CORPORA.glob("wi/*.train.gold.bea19.m2.gz"))
    Path("wi.m2").write_bytes(b"".join(gzip.decompress(file.read_bytes()) for file in files))
    return Path("wi.m2")


@cache
def parallel(name):
    """The source, then each corrected file."""
    if name.startswith("jfleg"):
        return [CORPORA / f"{name}.{suffix}" for suffix in ("src", "ref0", "ref1", "ref2", "ref3")]
    table = gedprep.label(wi_m2() if name == "wi" else CORPORA / "fce/fce.dev.gold.bea19.m2", f"{name}.parquet")
    folder = gedprep.export(table, name, to="parallel")
    return [folder / "source.txt", folder / "corrected.0.txt"]


def label_command(files, output):
    corrected = [argument for file in files[1:] for argument in ("--corrected", file)]
    return [*GEDPREP, "label", "--source", files[0], *corrected, "-o", output]


@cache
def errant(name):
    # ERRANT loads its model by name, and spaCy takes a folder of that name here for it.
    if not Path("en_core_web_sm").exists():
        Path("en_core_web_sm").symlink_to(find_spacy_model())
    source, *corrected = parallel(name)
    output = Path(f"{Path(name).name}.errant.m2")
    return output, measure(*ERRANT, "-orig", source, "-cor", *corrected, "-out", output)[0]


@cache
def ours(name):
    output = Path(f"{Path(name).name}.ours.parquet")
    return output, measure(*label_command(parallel(name), output))[0]


def speed():
    theirs, all_cores = errant("wi")[1], ours("wi")[1]
    one_core = measure(*label_command(parallel("wi"), "one.parquet"), cores={min(os.sched_getaffinity(0))})[0]
    print(f"W&I train: errant_parallel {theirs:.1f} s")
    print(f"  gedprep on {len(os.sched_getaffinity(0))} cores {all_cores:.1f} s, {theirs / all_cores:.1f} x")
    print(f"  gedprep on one core {one_core:.1f} s, {theirs / one_core:.1f} x")


def agreement():
    def edits(table):
        keys = ("start", "end", "correction", "type")
        rows = ((row["id"].split(":")[1], row) for row in table.rows())
        return {(n, row["annotator"]): Counter(tuple(map(e.get, keys)) for e in row["edits"]) for n, row in rows}

    for name in ("wi", "jfleg/dev", "jfleg/test", "fce"):
        expected, found = (
            edits(gedprep.label(errant(name)[0], "errant.parquet")),
            edits(gedprep.open_table(ours(name)[0])),
        )
        differing = sum(
            max((found[key] - expected[key]).total(), (expected[key] - found[key]).total()) for key in found
        )
        blank = len(expected.keys() - found.keys())
        total = sum(expected[key].total() for key in found)
        print(f"{name}: {differing} of {total:,} edits differ; {blank} pairs with a blank correction have no row")


def m2():
    tokens = sum(len(line.split()) - 1 for line in wi_m2().open() if line.startswith("S "))
    Path("wi10.m2").write_bytes(wi_m2().read_bytes() * 10)
    for path, count in ((wi_m2(), tokens), ("wi10.m2", 10 * tokens)):
        seconds = quick(*GEDPREP, "label", path, "-o", "m2.parquet")
        print(f"M2, {count:,} tokens: {seconds:.2f} s, {count / seconds:,.0f} tokens a second")
    print(f"--help: {quick(*GEDPREP, '--help'):.2f} s")


def ten_times():
    """Nine more copies of W&I train, in each of which the words are shuffled among others of like frequency."""
    sides = [[line.split() for line in file.open()] for file in parallel("wi")]
    ranked = [word for word, _ in Counter(word for side in sides for line in side for word in line).most_common()]
    ranked = [word for word in ranked if word.isalpha()]
    files = [Path("ten.src"), Path("ten.cor")]
    for file, side in zip(files, sides, strict=True):
        with file.open("w") as stream:
            for copy in range(10):
                chance, swap = random.Random(copy), {}
                for start in range(100, len(ranked) if copy else 0, 50):
                    band = ranked[start : start + 50]
                    swap |= zip(band, chance.sample(band, len(band)), strict=True)
                stream.writelines(" ".join(swap.get(word, word) for word in line) + "\n" for line in side)
    print(f"ten times W&I train: {len(set(files[0].open())):,} distinct sentences")
    return files


def scaling():
    stages = {
        "enrich syntax --engine spacy": [],
        "enrich ngrams --self": [],
        "enrich complexity": [],
        "split --folds 10": [],
        "export --to m2": [],
    }
    labels = []
    for files in (parallel("wi"), ten_times()):
        labels.append(measure(*label_command(files, "scaled.parquet")))
        for stage, results in stages.items():
            results.append(measure(*GEDPREP, *stage.split(), "scaled.parquet", "-o", "out.parquet"))
    for stage, ((seconds, memory), (more_seconds, more_memory)) in {"label": labels, **stages}.items():
        times = f"{seconds:.1f} to {more_seconds:.1f} s ({more_seconds / seconds:.1f} x)"
        print(f"{stage}: {times}, {memory:.0f} to {more_memory:.0f} MB ({more_memory / memory:.2f} x)")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (speed, agreement, m2, scaling)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[2:] or parts:
            parts[part]()
