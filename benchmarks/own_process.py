"""What each saving in `gedprep/core/own_process.py` is worth: a command with all of them, and without each.

python benchmarks/own_process.py CORPORA [REPEATS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import print_table, wi_train

PROGRAM = """
import atexit, contextlib, gc
from gedprep.core import own_process
hidden = own_process._hidden
def shown(name):
    own_process._hidden = lambda module: contextlib.nullcontext() if module == name else hidden(module)
{}
from gedprep.cli.main import main
main()
"""
# The line that turns each off, and the command in which it counts.
SAVINGS = {
    "hiding torch from spaCy": ("shown('torch')", "text"),
    "hiding h5py from spaCy": ("shown('h5py')", "text"),
    "deferring spaCy's command line": ("own_process._deferred = lambda *_: contextlib.nullcontext()", "text"),
    "no collection at exit": ("gc.freeze = lambda: None", "text"),
    "skipping the pandas import": ("shown('pandas')", "M2"),
    "rarer garbage collection": ("gc.set_threshold = lambda *_: None", "M2 of W&I train"),
    "forking the workers": ("own_process.may_fork = lambda: False", "text, 2 jobs"),
}


def cost(change, arguments):
    """CPU seconds, wall seconds and the largest process's megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-c", PROGRAM.format(change), "label", *map(str, arguments), "-o", "t.parquet"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: label {arguments}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1e3


def rows(corpora, repeats):
    source, references = corpora / "jfleg/dev.src", [corpora / f"jfleg/dev.ref{number}" for number in range(2)]
    for path in (source, references[0]):
        Path(path.name).write_text("".join(path.read_text().splitlines(keepends=True)[:100]))
    commands = {
        "text": ["--source", source.name, "--corrected", references[0].name, "--jobs", 1],
        "text, 2 jobs": ["--source", source, "--corrected", references[0], "--corrected", references[1], "--jobs", 2],
        "M2": [corpora / "wi/A.dev.gold.bea19.m2"],
        "M2 of W&I train": [wi_train(corpora), "--ignore-punct-case", "--jobs", 1],
    }
    usual = {}
    for saving, (change, name) in SAVINGS.items():
        if name not in usual:
            usual[name] = min(cost("", commands[name]) for _ in range(repeats))
        without = min(cost(change, commands[name]) for _ in range(repeats))
        formats = zip(usual[name], without, (".2f", ".2f", ".0f"), strict=True)
        yield saving, name, *(f"{before:{form}} → {after:{form}}" for before, after, form in formats)


if __name__ == "__main__":
    corpora, repeats = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 2
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(["Without", "`label` of", "CPU s", "Wall s", "MB"], rows(corpora, repeats))
