"""`experiment`: doing those runs of a design that its folder lacks."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, check_output
from gedprep.core.summary import log
from gedprep.detect import require_torch
from gedprep.execution import parallel_map
from gedprep.recipes.experiments.design import read_design
from gedprep.recipes.experiments.jobs import JobWorker, Training, Trial, save_json
from gedprep.recipes.experiments.planning import FORMAT_VERSION, Planner
from gedprep.recipes.experiments.results import Run, write_results

_RUNS, _LOCK = "runs", ".experiment.lock"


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

    Runs that the folder already holds are not repeated. `settings` sets the file's variables; `variants` picks some.
    `jobs` above 1 does that many runs at once, with one thread each. `scheduler` spreads them over a Dask cluster.
    """
    require_torch()
    config, output = Path(config), Path(output)
    design = read_design(config, settings or {}, variants)
    planner = Planner(design, output.resolve() / _RUNS)
    check_output(output, [config, *planner.tables], owns=_is_ours)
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
    with _locked(output):
        waiting = {cell: trial for cell, trial in trials.items() if not trial.output.exists()}
        shared = {_title(name, None, seed): trial.shared for (name, _, seed), trial in waiting.items() if trial.shared}
        _do_all("shared model", shared, device, jobs, scheduler)
        _do_all("run", {_title(*cell): trial for cell, trial in waiting.items()}, device, jobs, scheduler)
        runs = []
        for cell, trial in trials.items():
            saved = json.loads(trial.output.read_bytes())
            runs.append(Run(*cell, trial.folder.name, saved["seconds"], saved["shared_seconds"], saved["scores"]))
        write_results(output, design, planner.tests, runs)
    log.info(f"experiment: wrote {output}")
    return output


def _title(variant: str, fold: int | None, seed: int) -> str:
    return f"{variant}{'' if fold is None else f', fold {fold}'}, seed {seed}"


def _do_all(kind: str, work: Mapping[str, Training | Trial], device: str, jobs: int, scheduler: str | None) -> None:
    # Variants with the same settings have one output, which two workers must not both write.
    tasks = list({job.output: (title, job) for title, job in work.items() if not job.output.exists()}.values())
    if tasks:
        log.info(f"experiment: {len(tasks):,} {kind}{'s' if len(tasks) > 1 else ''} to do")
    started = time.monotonic()
    for number, _ in enumerate(parallel_map(JobWorker(device), tasks, jobs=jobs, scheduler=scheduler), 1):
        so_far = tqdm.format_interval(time.monotonic() - started)
        log.info(f"experiment: finished {kind} {number:,} of {len(tasks):,} after {so_far}")


def _is_ours(folder: Path) -> bool:
    return (folder / _RUNS / "format.json").is_file()


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    (output / _RUNS).mkdir(parents=True, exist_ok=True)
    save_json(output / _RUNS / "format.json", {"format_version": FORMAT_VERSION})
    try:
        lock = FileLock(output / _LOCK).acquire(timeout=0)
    except Timeout:
        raise GedprepError(f"another run is writing {output}") from None
    with lock:
        yield
