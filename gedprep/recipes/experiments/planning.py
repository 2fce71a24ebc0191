"""The runs of a design, each named by a hash of what decides its result."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gedprep._version import VERSION
from gedprep.core.classes import SCHEME_NAMES
from gedprep.core.errors import GedprepError, check_choice, input_error
from gedprep.core.files import checked_path
from gedprep.core.fingerprints import content_hash, fingerprint
from gedprep.detect.feature_steps import check_features, feature_steps
from gedprep.detect.settings import OPTIMISATION, Settings, resolve_settings
from gedprep.detect.training.choices import encoder_identity_of, input_columns, language_of
from gedprep.recipes.experiments.design import Design, Test, Variant
from gedprep.recipes.experiments.jobs import Training, Trial
from gedprep.recipes.experiments.row_checks import RowChecks
from gedprep.table import open_table
from gedprep.table.selection import fold_numbers

FORMAT_VERSION = 1


def _key(recipe: object) -> str:
    return fingerprint([FORMAT_VERSION, VERSION, recipe])[:16]


class Planner:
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
        self._hash, self._encoder_identity = cache(content_hash), cache(encoder_identity_of)
        self._table = cache(open_table)
        self._rows = RowChecks(self.tests, design.allow_training_rows)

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
        check_choice("classes", variant.classes, SCHEME_NAMES)
        if "seed" in variant.set:
            raise GedprepError("seeds are set by `seeds`, for all variants alike")
        settings = self._settings(variant)
        tables = [open_table(path) for path in (*self.design.train, *variant.extra, *self.tuning)]
        inputs = input_columns(settings, tables)[2]
        for test in self.tests:
            self._table(test.table).require("labels", *inputs)
            check_features(feature_steps(tables[0]), inputs, self._table(test.table))
        for fold in self.folds:
            trial = self.trial(variant, fold, seed=1)
            for training in filter(None, (trial.shared, trial.fold_training)):
                self._rows.check(training, fold, variant.classes, settings)

    def trial(self, variant: Variant, fold: int | None, seed: int) -> Trial:
        settings = self._settings(variant)
        files = {
            "word_vectors": settings.word_vectors and self._hash(checked_path(settings.word_vectors)),
            "encoder": self._encoder_identity(settings),
        }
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
        whole: dict[str, object] = {**recipe, **tables, "fold": fold, "extra_use": variant.extra_use}
        if alone := [number for number, test in enumerate(self.tests, 1) if not test.context]:
            whole["without_context"] = alone
        folder = self.folder / _key(whole)
        fresh = {"preset": variant.preset, "classes": variant.classes, "settings": variant.set, "seed": seed}
        on_fold = {"dev": self.design.dev, "fold": fold, "seed": seed}
        shared = fold_training = None
        if variant.extra_use == "mixed":
            fold_training = Training([*self.design.train, *variant.extra], folder / "model", fresh | on_fold)
        else:
            shared = Training(variant.extra, self.folder / _key(recipe) / "model", fresh)
        if shared and variant.extra_use == "pretrain":
            further = {key: value for key, value in variant.set.items() if key in OPTIMISATION}
            fold_training = Training(
                self.design.train, folder / "model", {"start_from": shared.output, "settings": further, **on_fold}
            )
        return Trial(
            folder, whole, shared, fold_training, self.tests, self.design.keep_models, self.design.allow_training_rows
        )

    def _settings(self, variant: Variant) -> Settings:
        first = [*self.design.train, *variant.extra] if variant.extra_use == "mixed" else variant.extra
        return resolve_settings(variant.preset, variant.set, language_of([self._table(path) for path in first]))
