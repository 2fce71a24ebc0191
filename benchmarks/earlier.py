"""`label`, and `check` from a cold start, beside an earlier commit. Run it in a clone, on an idle machine.

    python benchmarks/earlier.py CORPORA COMMIT

Each version checks one essay with a default detector that it trained itself, on a few rows, and with its int8 export.
The versions take turns, and each time is a median.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import GEDPREP, print_table, wi_train
from peers import as_parallel, edits_of, measure

import gedprep

ROOT = Path(__file__).resolve().parents[1]
VERSIONS = "earlier", "today"


def seconds(version, command):
    """`python -m` takes the package in the working folder."""
    return measure("env", "-C", version, *GEDPREP, *command.split()).seconds


def row(job, command, turns):
    times = [[seconds(version, command) for version in VERSIONS] for _ in range(turns)]
    earlier, today = map(median, zip(*times, strict=True))
    return job, f"{earlier:.2f} s", f"{today:.2f} s", f"{earlier / today:.2f} ×"


def rows(corpora):
    source, corrected = as_parallel(wi_train(corpora))
    yield row("`label`, W&I train", f"label --source ../{source} --corrected ../{corrected} -o t.parquet", 3)
    earlier, today = (edits_of(gedprep.open_table(f"{version}/t.parquet")) for version in VERSIONS)
    print(f"rows whose edits differ: {sum(earlier.get(key) != today.get(key) for key in earlier | today)}")
    Path("essay.txt").write_text(json.loads((corpora / "wi/A.dev.json").read_text().splitlines()[3])["text"])
    for version in VERSIONS:
        seconds(version, f"label {corpora}/wi/A.dev.gold.bea19.m2 -o few.parquet")
        seconds(version, "train few.parquet -o model --set epochs=1 --set min_steps=1")
        seconds(version, "export-model model --to onnx --int8 -o int8")
    yield row("`check`, a trained folder", "check model ../essay.txt", 7)
    yield row("`check`, its export", "check int8 ../essay.txt", 7)


def main(corpora, commit):
    corpora = Path(corpora).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run(["git", "-C", ROOT, "archive", "-o", f"{scratch}/earlier.tar", commit, "gedprep"], check=True)
        shutil.unpack_archive("earlier.tar", "earlier")
        shutil.copytree(ROOT / "gedprep", "today/gedprep")
        compileall.compile_dir(".", quiet=1)
        print_table(["Job", commit, "Today", "Speed-up"], rows(corpora))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
