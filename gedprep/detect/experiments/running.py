"""`experiment`: every run of a design, each kept under a hash of what decides its result."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from gedprep._version import VERSION
from gedprep.classes import SCHEMES
from gedprep.detect import require_torch
from gedprep.detect.experiments.design import Design, Test, Variant, read_design
from gedprep.detect.experiments.jobs import JobWorker, Training, Trial, save_json
from gedprep.detect.experiments.results import Run, write_results
from gedprep.detect.settings import OPTIMISATION, Settings, resolve_settings
from gedprep.detect.training import input_columns
from gedprep.errors import GedprepError, check_choice, input_error
from gedprep.execution import parallel_map
from gedprep.files import StrPath, check_output, content_hash
from gedprep.summary import log
from gedprep.table import open_table
from gedprep.table.selection import fold_numbers

FORMAT_VERSION = 1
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
    planner = _Planner(design, output.resolve() / _RUNS)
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


def _key(recipe: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, VERSION, recipe], sort_keys=True).encode()).hexdigest()[:16]


class _Planner:
    def __init__(self, design: Design, folder: Path) -> None:
        self.design, self.folder = design, folder
        self.main = open_table(design.train[0])
        self.folds = self._folds()
        if not design.test and self.folds == [None]:
            self.main.require("split")
        self.tests = design.test or [Test(name="test", table=design.train[0])]
        self.tuning = [design.dev] if design.dev else []
        extras = [path for variant in design.variant for path in variant.extra]
        self.tables = [*design.train, *self.tuning, *(test.table for test in self.tests), *extras]
        self._hash = cache(content_hash)

    def _folds(self) -> Sequence[int | None]:
        wanted = self.design.folds
        if wanted is None and "fold" not in self.main.columns:
            return [None]
        folds = fold_numbers(self.main)
        if isinstance(wanted, list):
            for fold in wanted:
                check_choice("a fold", fold, folds)
            return list(dict.fromkeys(wanted))
        if wanted and wanted > len(folds):
            raise input_error(self.main.name, None, f"it has {len(folds)} folds, not {wanted}")
        return folds[:wanted]

    def check(self, variant: Variant) -> None:
        """What can be known before hours of training."""
        check_choice("classes", variant.classes, SCHEMES)
        if "seed" in variant.set:
            raise GedprepError("seeds are set by `seeds`, for all variants alike")
        settings = self._settings(variant)
        if settings.word_vectors:
            self._hash(Path(settings.word_vectors))
        tables = [open_table(path) for path in (*self.design.train, *variant.extra, *self.tuning)]
        inputs = input_columns(settings, tables)[2]
        for test in self.tests:
            open_table(test.table).require("labels", *inputs)

    def trial(self, variant: Variant, fold: int | None, seed: int) -> Trial:
        settings = self._settings(variant)
        paths = {key: Path(name) for key in ("word_vectors", "encoder") if (name := getattr(settings, key))}
        files = {key: self._hash(path) for key, path in paths.items() if path.exists()}
        recipe = {
            "settings": settings.model_dump(exclude={"seed", "checkpoint_seconds"}) | files,
            "classes": variant.classes,
            "seed": seed,
            "extra": [self._hash(path) for path in variant.extra],
        }
        tables = {
            "train": [self._hash(path) for path in self.design.train],
            "dev": [self._hash(path) for path in self.tuning],
            "test": [self._hash(test.table) for test in self.tests],
        }
        whole = {**recipe, **tables, "fold": fold, "extra_use": variant.extra_use}
        folder = self.folder / _key(whole)
        fresh = {"preset": variant.preset, "classes": variant.classes, "settings": variant.set, "seed": seed}
        on_fold = {"dev": self.design.dev, "fold": fold, "seed": seed}
        shared = own = None
        if variant.extra_use == "mixed":
            own = Training([*self.design.train, *variant.extra], folder / "model", fresh | on_fold)
        else:
            shared = Training(variant.extra, self.folder / _key(recipe) / "model", fresh)
        if shared and variant.extra_use == "pretrain":
            further = {key: value for key, value in variant.set.items() if key in OPTIMISATION}
            own = Training(
                self.design.train, folder / "model", {"start_from": shared.output, "settings": further, **on_fold}
            )
        return Trial(folder, whole, shared, own, [test.table for test in self.tests], self.design.keep_models)

    def _settings(self, variant: Variant) -> Settings:
        return resolve_settings(variant.preset, variant.set)
