"""What the benchmarks share: timing a whole process, and the corpus that they time it on. It needs Linux."""

import gzip
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from tabulate import tabulate

GEDPREP = [sys.executable, "-m", "gedprep"]


class Cost(NamedTuple):
    seconds: float
    # The peak of the process and its workers together.
    megabytes: float
    printed: str


def measure(*command, one_core=False, watch_memory=True):
    """Watching takes a few per cent of a core, so a close comparison of times does without."""
    pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=printed, stderr=log, preexec_fn=pin)
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in [watched, *watched.children(True)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1 if watch_memory else None)
        seconds = time.perf_counter() - started
        printed.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"failed: {' '.join(map(str, command))}\n{log.read()}")
        return Cost(seconds, peak / 1e6, printed.read())


def errant(step, *arguments):
    """The cost of `errant_parallel` or `errant_compare`."""
    from gedprep.text.spacy_model import find_spacy_model

    # ERRANT loads its model by name, and spaCy takes a folder of that name here for it.
    if not Path("en_core_web_sm").exists():
        Path("en_core_web_sm").symlink_to(find_spacy_model())
    return measure(Path(sys.executable).with_name(f"errant_{step}"), *arguments, watch_memory=False)


def errant_counts(compared):
    return tuple(map(int, re.search(r"^(\d+)\t(\d+)\t(\d+)\t", compared.printed, re.MULTILINE).groups()))


def wi_train(corpora):
    """W&I train as one M2 file in the working folder."""
    files = sorted(corpora.glob("wi/*.train.gold.bea19.m2.gz"))
    Path("wi.m2").write_bytes(b"".join(gzip.decompress(file.read_bytes()) for file in files))
    return Path("wi.m2")


def machine():
    first = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)", first, re.MULTILINE))
    kind = f"family {cpu.get('cpu family')}, model {cpu.get('model')}"
    return f"{cpu.get('model name')} ({kind}), {len(os.sched_getaffinity(0))} cores"


def print_table(headings, rows):
    """As Markdown, for the manual. Each row also goes to stderr as it comes."""
    finished = []
    for row in rows:
        print(*row, sep="; ", file=sys.stderr, flush=True)
        finished.append(row)
    print(f"{machine()}\n\n{tabulate(finished, headings, 'github', disable_numparse=True)}")
