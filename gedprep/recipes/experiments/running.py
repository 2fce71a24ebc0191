"""`experiment`: doing those runs of a design that its folder lacks."""

import json
import time
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gedprep.core import remote
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath
from gedprep.core.folders import FolderKind
from gedprep.core.scratch import sole_writer
from gedprep.core.summary import log
from gedprep.detect import require_torch
from gedprep.execution import parallel_map
from gedprep.recipes.experiments.design import read_design
from gedprep.recipes.experiments.jobs import JobWorker, Training, Trial, save_json
from gedprep.recipes.experiments.planning import FORMAT_VERSION, Planner
from gedprep.recipes.experiments.results import RunResult, write_results

_RUNS, _FORMAT = "runs", "runs/format.json"
# The runs are not listed. Each is named by what it was made from, and is never replaced.
_FOLDER = FolderKind(
    "experiment",
    (_FORMAT, "runs.parquet", "recall.parquet", "results.parquet", "results.md", "results.tex"),
    lambda folder: (folder / _FORMAT).is_file(),
)


def experiment(
    config: StrPath,
    output: StrPath,
    *,
    settings: Mapping[str, Any] | None = None,
    variants: Sequence[str] = (),
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
) -> Path:
    """Train and score each variant of a TOML file on each fold with each seed, and return the folder of results.

    Args:
        config: The experiment's TOML file.
        output: The folder of results. Runs that it already holds are not repeated.
        settings: Values for the file's `${name}` variables or, as `train.KEY`, for a setting of every variant.
        variants: The names of the variants to run; by default, all.
        device: Where to train: "auto", "cpu" or "cuda".
        jobs: How many runs to do at once. Above 1, each has one thread.
        scheduler: The address of a Dask scheduler over which to spread the runs.
    """
    require_torch()
    config, output = Path(config), Path(output)
    design = read_design(config, settings or {}, variants)
    planner = Planner(design, output.resolve() / _RUNS)
    _FOLDER.check(output, [config, *planner.tables])
    for variant in design.variant:
        try:
            planner.check(variant)
        except GedprepError as error:
            raise input_error(config, None, f"variant {variant.name!r}: {error}") from None
    seeds = range(1, design.seeds + 1) if isinstance(design.seeds, int) else dict.fromkeys(design.seeds)
    trials = {
        (variant.name, fold, seed): planner.trial(variant, fold, seed)
        for seed, variant, fold in product(seeds, design.variant, planner.folds)
    }
    if not _FOLDER.is_at(output):
        with _FOLDER.writing(output) as draft:
            _save_format(draft)
    with sole_writer(output):
        waiting = {cell: trial for cell, trial in trials.items() if not trial.is_done()}
        shared = {_title(name, None, seed): trial.shared for (name, _, seed), trial in waiting.items() if trial.shared}
        _do_all("shared model", shared, device, jobs, scheduler)
        _do_all("run", {_title(*cell): trial for cell, trial in waiting.items()}, device, jobs, scheduler)
        runs = []
        for cell, trial in trials.items():
            # A worker may have written it straight to a bucket.
            saved = json.loads(remote.fetched(trial.output, again=cell in waiting).read_bytes())
            runs.append(RunResult(*cell, trial.folder.name, saved["seconds"], saved["shared_seconds"], saved["scores"]))
        with _FOLDER.writing(output) as draft:
            _save_format(draft)
            write_results(draft, design, planner.tests, runs)
    log.info(f"experiment: wrote {output}")
    return output


def _title(variant: str, fold: int | None, seed: int) -> str:
    return f"{variant}{'' if fold is None else f', fold {fold}'}, seed {seed}"


def _do_all(kind: str, work: Mapping[str, Training | Trial], device: str, jobs: int, scheduler: str | None) -> None:
    # Variants with the same settings have one output, which two workers must not both write.
    tasks = list({job.output: (title, job) for title, job in work.items() if not job.is_done()}.values())
    if tasks:
        log.info(f"experiment: {len(tasks):,} {kind}{'s' if len(tasks) > 1 else ''} to do")
    started = time.monotonic()
    for number, _ in enumerate(parallel_map(JobWorker(device), tasks, jobs=jobs, scheduler=scheduler), 1):
        so_far = tqdm.format_interval(time.monotonic() - started)
        log.info(f"experiment: finished {kind} {number:,} of {len(tasks):,} after {so_far}")


def _save_format(folder: Path) -> None:
    save_json(folder / _FORMAT, {"format_version": FORMAT_VERSION})
