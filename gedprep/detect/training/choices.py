"""The settings of a run, from the preset or the model that it starts from, and the columns that they name."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from gedprep.core.classes import Scheme, scheme_of
from gedprep.core.errors import GedprepError
from gedprep.core.files import local_name
from gedprep.detect.feature_steps import all_features, check_features, feature_steps
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.settings import OPTIMISATION, Settings, change_settings
from gedprep.table import Table

# They describe one stage's data, so the next stage has them only if it asks.
_NOT_INHERITED = {"distillation": 0, "refit": False, "false_alarm_rate": 0}


def languages(tables: Sequence[Table]) -> list[str]:
    """A table from `combine` has those of its parts."""
    codes = {table.lang for table in tables} | {
        variant.lang for table in tables if table.lang == "xx" for variant in table.label_record.variants
    }
    return sorted(code for code in codes if code and code != "xx") or ["xx"]


def language_of(tables: Sequence[Table]) -> str:
    """The code for general rules, if they have several."""
    return tables[0].lang if len({table.lang for table in tables}) == 1 else "xx"


def corpus_names(tables: Sequence[Table]) -> list[str]:
    """The files that the rows came from, without their folders."""
    names = []
    for table in tables:
        made = [step for step in table.provenance if step["stage"] in ("label", "corrupt")]
        names += [PurePath(entry["path"]).name for step in made for entry in step["inputs"]] or [
            PurePath(table.name).name
        ]
    return list(dict.fromkeys(filter(None, names)))


def continuing(
    card: Mapping[str, Any],
    preset: str | None,
    classes: Scheme | None,
    changes: Mapping[str, Any],
    tables: Sequence[Table],
) -> tuple[str, Scheme, Settings]:
    """The preset, classes and settings of a model that starts from the one with this card."""
    saved = Settings(**card["settings"] | _NOT_INHERITED)
    chosen = with_all_features(change_settings(saved, changes), tables)
    saved_preset = card["training"]["preset"]
    differs = {"the preset": preset not in (None, saved_preset)}
    differs |= {name: getattr(chosen, name) != getattr(saved, name) for name in changes.keys() - OPTIMISATION}
    if fixed := sorted(name for name in differs if differs[name]):
        raise GedprepError(f"--start-from keeps the network of that model, so {', '.join(fixed)} cannot change")
    return saved_preset, scheme_of(card["classes"]) if classes is None else classes, chosen


def with_all_features(settings: Settings, tables: Sequence[Table]) -> Settings:
    """`all` gives way to the columns that it stands for. One that is also named keeps the kind given there."""
    if "all" not in settings.features:
        return settings
    named = [written for written in settings.features if written != "all"]
    columns = {written.partition(":")[0] for written in named}
    others = [written for written in all_features(tables) if written.partition(":")[0] not in columns]
    return settings.model_copy(update={"features": (*others, *named)})


def input_columns(settings: Settings, tables: Sequence[Table]) -> tuple[list[ColumnCode], list[ColumnCode], list[str]]:
    """The features, the objectives, and every column that the network reads. Refuses those that leak."""
    settings = with_all_features(settings, tables)
    features = [ColumnCode.parse(written, tables[0], objective=False) for written in settings.features]
    objectives = [ColumnCode.parse(written, tables[0], objective=True) for written in settings.objectives]
    inputs = [code.column for code in features] + settings.vector_columns
    for table in tables:
        table.require("labels", *inputs, *(code.column for code in objectives))
        check_features(feature_steps(tables[0]), inputs, table)
        if leaking := table.correction_columns.intersection(inputs):
            raise GedprepError(
                f"column {min(leaking)!r} derives from the corrections, so as an input it would give the answers away; "
                "it can be an auxiliary objective"
            )
    return features, objectives, inputs


def encoder_identity_of(settings: Settings) -> str:
    """Changes with the encoder's weights, and refuses an encoder that cannot be opened."""
    from gedprep.detect.hardware import Hardware
    from gedprep.detect.models.contextual import open_source

    if not settings.encoder or settings.vector_columns:
        return settings.encoder
    if settings.architecture == "labeller":
        return open_source(settings, Hardware.choose("cpu"), 0).identity
    from gedprep.detect.models.encoders import encoder_identity, load_config

    load_config(name := local_name(settings.encoder))
    return encoder_identity(name)
