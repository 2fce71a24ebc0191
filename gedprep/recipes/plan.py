"""Reading a pipeline, and checking all of it before any stage runs."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gedprep.core import remote
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.summary import log
from gedprep.detect.encoder_names import encoder_files
from gedprep.recipes.stages import KINDS, REPORT, parameters_of, takes_paths
from gedprep.recipes.toml_files import read_recipe, recipe_encoder, recipe_path
from gedprep.recipes.variables import substituted

_FILE_NAME = re.compile(r"\w[\w.-]*")


@dataclass
class Stage:
    name: str
    run: str
    output: Path
    arguments: dict[str, Any] = field(default_factory=dict)
    # The files and folders that its arguments name.
    inputs: list[Path] = field(default_factory=list)
    # What it writes besides `output`.
    by_products: list[Path] = field(default_factory=list)


def printed_report(output: Path) -> Path:
    """Where a reporting stage's result stands as text, beside its JSON."""
    return output.with_name(f"{output.name.removesuffix(REPORT)}.txt")


def read_plan(path: Path, folder: Path, changes: Mapping[str, Any], without: Collection[str] = ()) -> list[Stage]:
    """A stage that needs one of the extras in `without` is left out, as is an optional one that lacks an argument.

    So are those that follow from them.
    """
    with read_recipe(path) as document:
        settings, entries = document.pop("settings", {}), document.pop("stage", None)
        tables = [settings, *entries] if isinstance(entries, list) and entries else [None]
        if document or not all(isinstance(table, dict) for table in tables):
            raise GedprepError("a pipeline holds [[stage]] tables and an optional [settings], and nothing else")
        planned: dict[str, Stage] = {}
        left_out: list[str] = []
        for number, entry in enumerate(substituted(settings, entries, changes), 1):
            where = entry.get("name", number)
            try:
                check_choice("`run`", run := re.sub("[ -]", "_", str(entry.pop("run", ""))), KINDS)
                name = str(entry.pop("name", run))
                check_choice("`optional`", optional := entry.pop("optional", False), (True, False))
                if KINDS[run].extra in without:
                    left_out.append(name)
                    continue
                # An experiment's settings are no list of alternatives.
                if run != "experiment":
                    entry = _without(entry, run, left_out)
                gone = next((other for other in left_out if f"'@{other}'" in repr(entry)), None)
                if gone or (optional and _lacking(run, entry)):
                    cause = f"follows from {gone}" if gone else f"is optional, and has no {_lacking(run, entry)}"
                    log.info(f"{name}: left out, as it {cause}")
                    left_out.append(name)
                    continue
                output = str(entry.pop("output", name + KINDS[run].suffix))
                taken = name in planned or any(folder / output == other.output for other in planned.values())
                if taken or not _FILE_NAME.fullmatch(output):
                    raise GedprepError("its `name` and `output` must be plain file names that no other stage has")
                stage = Stage(name, run, folder / output)
                if KINDS[run].suffix == REPORT:
                    stage.by_products.append(printed_report(stage.output))
                _Arguments(stage, path, planned).check(entry)
                planned[name] = stage
            except GedprepError as error:
                raise GedprepError(f"stage {where}: {error}") from None
        if not planned:
            raise GedprepError("every stage is left out; give its inputs with --set")
    return list(planned.values())


def _without(entry: dict[str, Any], run: str, left_out: list[str]) -> dict[str, Any]:
    """A list or table of outputs can do without some. Only a table that the stage does not need may lose all."""
    gone = [f"@{name}" for name in left_out]
    result: dict[str, Any] = {}
    for key, value in entry.items():
        if isinstance(value, list):
            result[key] = [item for item in value if item not in gone] or value
        elif isinstance(value, dict):
            kept = {name: item for name, item in value.items() if item not in gone}
            result[key] = value if not kept and _lacking(run, entry.keys() - {key}) else kept
        else:
            result[key] = value
    return result


def _lacking(run: str, given: Iterable[str]) -> str | None:
    """An argument that the stage needs, and is not given."""
    names = {"output", *(key.replace("-", "_") for key in given)}
    if run == "label" and not {"files", "source"} & names:
        return "`files` or `source`"
    needed = (name for name, parameter in parameters_of(run).items() if parameter.default is parameter.empty)
    return next((f"`{name}`" for name in needed if name not in names), None)


class _Arguments:
    def __init__(self, stage: Stage, recipe: Path, earlier: Mapping[str, Stage]) -> None:
        self._stage, self._recipe, self._earlier = stage, recipe, earlier

    def check(self, given: dict[str, Any]) -> None:
        parameters = parameters_of(self._stage.run)
        parameters.pop("output", None)
        for key, value in given.items():
            name = key.replace("-", "_")
            if name not in parameters:
                raise GedprepError(f"{self._stage.run} has no argument {key!r}; it takes {', '.join(parameters)}")
            annotation = parameters[name].annotation
            if (self._stage.run, name) == ("transcribe", "items") and isinstance(value, str):
                self._stage.by_products.append(value := recipe_path(value, self._recipe))
            elif (self._stage.run, name) == ("experiment", "settings") and isinstance(value, dict):
                value = self._experiment_settings(value)
            elif takes_paths(annotation):
                # Of a folder of recordings only those count, and the stage reports them.
                value = self._paths(value, hashed=name not in ("audio_root", "audio"))
            adapter = TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
            try:
                self._stage.arguments[name] = adapter.validate_python(self._named_files(name, value))
            except ValidationError as error:
                raise GedprepError(f"{key} = {given[key]!r}: {error.errors()[0]['msg']}") from None
        if lacking := _lacking(self._stage.run, given):
            raise GedprepError(f"{self._stage.run} needs {lacking}")
        if self._stage.run == "experiment":
            from gedprep.recipes.experiments.design import read_design

            arguments = self._stage.arguments
            read_design(Path(arguments["config"]), arguments.get("settings") or {}, arguments.get("variants", ()))

    def _experiment_settings(self, given: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        """As `--set` would give them: TOML reads `train.epochs` as a table within a table."""
        settings: dict[str, Any] = {}
        for key, value in given.items():
            if isinstance(value, dict):
                settings |= self._experiment_settings(value, f"{prefix}{key}.")
            else:
                settings[prefix + key] = self._setting(value)
        return settings

    def _setting(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._setting, value))
        if isinstance(value, str) and value.startswith("@"):
            return self._paths(value, hashed=True)
        # Of a folder, the experiment itself reports which files it reads.
        is_path = isinstance(value, str) and value and self._is_there(value)
        return recipe_path(value, self._recipe) if is_path else value

    def _is_there(self, value: str) -> bool:
        return remote.fetched(recipe_path(value, self._recipe)).exists()

    def _paths(self, value: Any, hashed: bool) -> Any:
        if isinstance(value, dict):
            return {key: self._paths(item, hashed) for key, item in value.items()}
        if isinstance(value, list):
            expanded = [self._paths(item, hashed) for item in value]
            return [path for item in expanded for path in (item if isinstance(item, list) else [item])]
        if not isinstance(value, str):
            return value
        path = recipe_path(value, self._recipe)
        if value.startswith("@"):
            if value[1:] not in self._earlier:
                raise GedprepError(f"{value} is not an earlier stage; those are {', '.join(self._earlier) or 'none'}")
            paths = [self._earlier[value[1:]].output]
        elif self._is_there(value):
            paths = [path]
        else:
            parents = path.absolute().parents
            folder = next(above for above in parents if above.is_dir() or not re.search(r"[*?[]", str(above)))
            # Python takes `**` only as a whole folder name.
            pattern = re.sub(r"(?<=[^/*])\*\*+|\*\*+(?=[^/*])", "*", path.absolute().relative_to(folder).as_posix())
            remote.fetch_matches(folder, pattern)
            paths = sorted(folder.glob(pattern))
            if not paths:
                raise GedprepError(f"{path}: no such file")
        if hashed:
            self._stage.inputs += paths
        return paths if len(paths) > 1 else paths[0]

    def _named_files(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._named_files(key, item) for key, item in value.items()}
        if name == "encoder" and isinstance(value, str):
            value = recipe_encoder(value, self._recipe)
            self._stage.inputs += encoder_files(value)
        elif name in ("word_vectors", "model") and isinstance(value, str) and self._is_there(value):
            self._stage.inputs.append(recipe_path(value, self._recipe))
            return str(self._stage.inputs[-1])
        return value
