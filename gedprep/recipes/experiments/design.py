"""An experiment's TOML file: what it may hold, and reading it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError, check_choice
from gedprep.recipes.toml_files import read_recipe, recipe_encoder, recipe_path
from gedprep.recipes.variables import substituted

Paths = Annotated[list[Path], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Numbers = PositiveInt | Annotated[list[NonNegativeInt], Field(min_length=1)]
Annotators = Literal["mean", "pooled", "each"]

_PATH_KEYS = ("train", "dev", "table", "extra", "word_vectors", "encoder")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Test(_Strict):
    name: str
    table: Path
    annotators: Annotators | None = None
    context: bool = True


class Variant(_Strict):
    name: str
    preset: str
    classes: int | str = 2
    # Settings of the trainer, on top of those that all variants share.
    set: dict[str, Any] = {}
    extra: Paths = []
    extra_use: Literal["mixed", "alone", "pretrain"] = "mixed"


class Design(_Strict):
    train: Annotated[Paths, Field(min_length=1)]
    dev: Path | None = None
    test: list[Test] = []
    # A number means that many: folds from the first on, seeds from 1.
    folds: Numbers | None = None
    seeds: Numbers = 1
    annotators: Annotators = "mean"
    baseline: str | None = None
    keep_models: bool = False
    allow_training_rows: bool = False
    variant: Annotated[list[Variant], Field(min_length=1)]


def read_design(path: Path, changes: Mapping[str, Any], chosen: Collection[str]) -> Design:
    """`changes` set variables, or as `train.KEY` a setting of every variant. `chosen` names variants, or is empty."""
    with read_recipe(path) as document:
        try:
            design = Design(**_resolved(document, changes, chosen, path))
        except ValidationError as error:
            problem = error.errors()[0]
            where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"][:3])
            raise GedprepError(f"{where}: {problem['msg']}") from None
        _check_names(design)
    return design


def _resolved(document: dict[str, Any], changes: Mapping[str, Any], chosen: Collection[str], recipe: Path) -> dict:
    variables, variants = document.pop("settings", {}), document.get("variant")
    tables = [variables, document.get("set", {}), *variants] if isinstance(variants, list) else [None]
    if not all(isinstance(table, dict) and isinstance(table.get("set", {}), dict) for table in tables):
        raise GedprepError("an experiment needs [[variant]] tables; `settings` and `set` must be tables")
    names = [variant.get("name") for variant in document["variant"]]
    for name in [*chosen, *filter(None, [document.get("baseline")])]:
        check_choice("a variant", name, names)
    if chosen:
        everything = repr(document)
        document["variant"] = [variant for variant in document["variant"] if variant.get("name") in chosen]
        # A variable that only the other variants use may be given, and need not be.
        idle = [key for key in changes if f"${{{key}}}" in everything and f"${{{key}}}" not in repr(document)]
        changes = {key: value for key, value in changes.items() if key in variables or key not in idle}
    document, overrides = substituted(variables, [document, {"name": "train"}], changes)
    del overrides["name"]
    shared = {key: document.pop(key) for key in ("preset", "classes") if key in document}
    # Suggestions change no score, so only a model that is kept needs them.
    settings = {"suggestions": document.get("keep_models", False), **document.pop("set", {})}
    document["variant"] = [
        {**shared, **variant, "set": {**settings, **variant.get("set", {}), **overrides}}
        for variant in document["variant"]
    ]
    return _located(document, "", recipe)


def _located(value: Any, key: str, recipe: Path) -> Any:
    if isinstance(value, dict):
        return {name: _located(item, name, recipe) for name, item in value.items()}
    if isinstance(value, list):
        return [_located(item, key, recipe) for item in value]
    if not isinstance(value, str) or not value or key not in _PATH_KEYS:
        return value
    if key == "encoder":
        return recipe_encoder(value, recipe)
    # Absolute, as a cluster's workers have working folders of their own. A setting stays text, and so an address.
    path = str(recipe_path(value, recipe).absolute())
    return as_addresses(path) if key == "word_vectors" else path


def _check_names(design: Design) -> None:
    for names in ([variant.name for variant in design.variant], [test.name for test in design.test]):
        if repeated := [name for name in names if names.count(name) > 1]:
            raise GedprepError(f"the name {repeated[0]!r} is used twice")
    for variant in design.variant:
        if variant.extra_use != "mixed" and not variant.extra:
            raise GedprepError(f"variant {variant.name!r} has an `extra_use` but no `extra` tables")
