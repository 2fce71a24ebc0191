"""`experiment`: every run of a design, each kept under a hash of what decides its result."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gedprep._version import VERSION
from gedprep.classes import SCHEMES
from gedprep.detect import load_detector, require_torch
from gedprep.detect.evaluation import evaluate
from gedprep.detect.experiments.design import Design, Test, Variant, read_design
from gedprep.detect.experiments.results import Run, write_results
from gedprep.detect.prediction import predict_table
from gedprep.detect.settings import OPTIMISATION, Settings, resolve_settings
from gedprep.detect.training import input_columns, train
from gedprep.errors import GedprepError, check_choice, input_error
from gedprep.files import StrPath, atomic_output, check_output, content_hash
from gedprep.summary import log
from gedprep.table import Selection, open_table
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
) -> Path:
    """Train and score each variant of a TOML file on each fold with each seed, and return the folder of results.

    Runs that the folder already holds are not repeated. `settings` sets the file's variables; `variants` picks some.
    """
    require_torch()
    config, output = Path(config), Path(output)
    design = read_design(config, settings or {}, variants)
    runner = _Runner(design, output / _RUNS, device)
    check_output(output, [config, *runner.tables], owns=_is_ours)
    for variant in design.variant:
        try:
            runner.check(variant)
        except GedprepError as error:
            raise input_error(config, None, f"variant {variant.name!r}: {error}") from None
    seeds = range(1, design.seeds + 1) if isinstance(design.seeds, int) else dict.fromkeys(design.seeds)
    cells = list(product(seeds, design.variant, runner.folds))
    with _locked(output):
        runs = []
        for number, (seed, variant, fold) in enumerate(cells, 1):
            in_fold = "" if fold is None else f", fold {fold}"
            log.info(f"experiment: run {number:,} of {len(cells):,}: {variant.name}{in_fold}, seed {seed}")
            runs.append(runner.run(variant, fold, seed))
        write_results(output, design, runner.tests, runs)
    log.info(f"experiment: wrote {output}")
    return output


def _is_ours(folder: Path) -> bool:
    return (folder / _RUNS / "format.json").is_file()


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    (output / _RUNS).mkdir(parents=True, exist_ok=True)
    _save(output / _RUNS / "format.json", {"format_version": FORMAT_VERSION})
    try:
        lock = FileLock(output / _LOCK).acquire(timeout=0)
    except Timeout:
        raise GedprepError(f"another run is writing {output}") from None
    with lock:
        yield


def _save(path: Path, content: object) -> None:
    with atomic_output(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n")


def _key(recipe: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, VERSION, recipe], sort_keys=True).encode()).hexdigest()[:16]


class _Runner:
    def __init__(self, design: Design, folder: Path, device: str) -> None:
        self.design, self.folder, self.device = design, folder, device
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

    def run(self, variant: Variant, fold: int | None, seed: int) -> Run:
        settings = self._settings(variant)
        files = [Path(name) for name in (settings.word_vectors, settings.encoder) if name and Path(name).exists()]
        recipe = {
            "settings": settings.model_dump(exclude={"seed", "checkpoint_seconds"}),
            "files": [self._hash(path) for path in files],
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
        if not (folder / "run.json").exists():
            model, shared_seconds = folder / "model", 0.0
            arguments: dict[str, Any] = {"preset": variant.preset, "classes": variant.classes, "settings": variant.set}
            tables_used = [*self.design.train, *variant.extra]
            if variant.extra_use != "mixed":
                written = self.folder / _key(recipe) / "model"
                shared_seconds = self._train(variant.extra, written, seed=seed, **arguments)
                further = {key: value for key, value in variant.set.items() if key in OPTIMISATION}
                arguments, tables_used = {"start_from": written, "settings": further}, self.design.train
            if variant.extra_use == "alone":
                model, seconds = written, 0.0
            else:
                seconds = self._train(tables_used, model, dev=self.design.dev, fold=fold, seed=seed, **arguments)
            started = time.monotonic()
            scores = self._score(model, folder, fold)
            times = {"seconds": seconds + time.monotonic() - started, "shared_seconds": shared_seconds}
            _save(folder / "run.json", {"recipe": whole, **times, "scores": scores})
            if not self.design.keep_models:
                shutil.rmtree(folder / "model", ignore_errors=True)
        saved = json.loads((folder / "run.json").read_bytes())
        return Run(variant.name, fold, seed, folder.name, saved["seconds"], saved["shared_seconds"], saved["scores"])

    def _settings(self, variant: Variant) -> Settings:
        return resolve_settings(variant.preset, variant.set)

    def _train(self, tables: Sequence[Path], model: Path, **arguments: Any) -> float:
        """Train unless the model is there, and return the seconds that its training took."""
        if not model.exists():
            train(tables, model, device=self.device, **arguments)
        return json.loads((model / "model.json").read_bytes())["training"]["seconds"]

    def _score(self, model: Path, folder: Path, fold: int | None) -> list[dict[str, Any]]:
        detector = load_detector(model, self.device)
        detector.keeps_vectors = True
        scores = []
        for number, test in enumerate(self.tests, 1):
            table = open_table(test.table)
            own_fold = fold if "fold" in table.columns else None
            part = "test" if own_fold is not None or "split" in table.columns else None
            predicted = predict_table(
                detector,
                model,
                Selection(table, own_fold, part),
                folder / f"test{number}.parquet",
                {"fold": own_fold, "part": part},
            )
            scores.append(evaluate(predicted, bootstrap=0))
        return scores
