"""Time a 10-fold cross-validation of `caines2020`, without GloVe, on the first 40,000 tokens of a table.

    python benchmarks/cross_validation.py TABLE FOLDER [RUNS]

40,000 tokens is about the size of CrowdED. Results stay in FOLDER, so the benchmark can be stopped and resumed.
RUNS limits it to the first folds. Two folds run at once. BERT's vectors are computed too, unless GEDPREP_CACHE already
holds them.
"""

import logging
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

import gedprep

TOKENS, FOLDS, JOBS = 40_000, 10, 2
RECIPE = Path(__file__).parents[1] / "pipelines" / "experiments" / "caines2020-table-1.toml"


def main(table: str, folder: str, runs: str = str(FOLDS)) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gedprep").setLevel(logging.INFO)
    rows = gedprep.open_table(table).to_arrow()
    count = np.searchsorted(np.cumsum(pc.list_value_length(rows["tokens"])), TOKENS) + 1
    folds = gedprep.split(rows.slice(0, count), Path(folder, "folds.parquet"), folds=FOLDS)
    settings = {"table": folds.path, "glove": "", "seeds": 1, "folds": int(runs)}
    started = time.perf_counter()
    variants = ["GloVe + BERT base"]
    results = gedprep.experiment(RECIPE, Path(folder, "results"), settings=settings, variants=variants, jobs=JOBS)
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    print((results / "results.md").read_text("utf-8"))
    print(
        f"{runs} of {FOLDS} folds: {(time.perf_counter() - started) / 60:.1f} minutes, "
        f"{sum(usage.ru_utime + usage.ru_stime for usage in usages) / 60:.1f} CPU minutes, "
        f"{max(usage.ru_maxrss for usage in usages) / 1e6:.1f} GB in the largest process"
    )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
