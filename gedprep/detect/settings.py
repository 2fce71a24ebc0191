"""Every setting of a detector, and the presets."""

import difflib
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from gedprep.core.errors import GedprepError, check_choice

T = TypeVar("T")


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int) else value


Items = Annotated[tuple[T, ...], BeforeValidator(_split_commas)]
Name = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]
Share = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0)]


class Settings(BaseModel):
    """The defaults are those of `rei2017`. docs/reference/training.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    architecture: Literal["labeller", "transformer"] = "labeller"
    encoder: Name = ""
    piece_pooling: Literal["first", "last", "mean"] = "first"
    spacing: Literal["natural", "spaced", "words"] = "spaced"
    features: Items[str] = ()
    objectives: Items[str] = ()
    hidden_size: PositiveInt = 50
    dropout: Share = 0.5

    word_vectors: Name = ""
    word_size: PositiveInt = 300
    character_size: PositiveInt = 100
    character_lstm_size: PositiveInt = 100
    character_output_size: PositiveInt = 50
    lstm_size: PositiveInt = 300
    singleton_dropout: Share = 0.1
    lm_weight: Weight = 0.1
    lm_words: PositiveInt = 7500
    layers: Annotated[Items[int], Field(min_length=1)] = (-1, -2, -3, -4)
    layer_pooling: Literal["concat", "mean", "mix"] = "concat"
    integration: Literal["input", "output"] = "input"

    frozen_share: Annotated[float, Field(ge=0, le=1)] = 0
    context: Annotated[int, Field(ge=0, le=200)] = 0
    passage: Annotated[int, Field(ge=0, le=400)] = 0
    encoder_dropout: bool = True
    gradient_checkpointing: bool = False

    annotators: Literal["each", "soft"] = "each"
    distillation: Annotated[float, Field(ge=0, le=1)] = 0
    averaging: Share = 0
    refit: bool = False
    suggestions: bool = True

    optimizer: Literal["adadelta", "adam"] = "adadelta"
    learning_rate: Annotated[float, Field(gt=0)] = 1.0
    schedule: Literal["plateau", "linear"] = "plateau"
    weight_decay: Weight = 0
    max_gradient_norm: Weight = 0
    batch_size: PositiveInt = 32
    accumulation: PositiveInt = 1
    epochs: PositiveInt = 200
    min_steps: NonNegativeInt = 100
    patience: PositiveInt = 7
    threshold: Annotated[float, Field(gt=0, lt=1)] | Literal["dev"] = 0.5
    false_alarm_rate: Share = 0
    precision: Literal["auto", "fp32"] = "auto"
    seed: Annotated[int, Field(ge=0, lt=2**64)] = 1
    checkpoint_seconds: Weight = 180

    @property
    def vector_columns(self) -> list[str]:
        """The table column that holds the contextual vectors, if one does."""
        return [self.encoder.removeprefix("column:")] if self.encoder.startswith("column:") else []


_BELL = {"encoder": "bert-base-cased", "piece_pooling": "mean"}
PRESETS: dict[str, dict[str, Any]] = {
    "rei2017": {},
    "bell2019": _BELL,
    # The paper differs from Bell's only in its word vectors, which the user supplies.
    "caines2020": _BELL,
    "transformer": {
        "architecture": "transformer",
        "encoder": "roberta-base",
        "piece_pooling": "mean",
        "spacing": "natural",
        "passage": 96,
        "dropout": 0.1,
        "optimizer": "adam",
        "learning_rate": 4e-5,
        "schedule": "linear",
        "weight_decay": 0.01,
        "max_gradient_norm": 1.0,
        "epochs": 3,
        "threshold": "dev",
    },
}

# For tables that are not all English.
MULTILINGUAL_ENCODERS = {"roberta-base": "xlm-roberta-base", "bert-base-cased": "bert-base-multilingual-cased"}

# What may differ between a model and one that is fine-tuned from it.
OPTIMISATION = frozenset(
    {
        *("optimizer", "learning_rate", "schedule", "weight_decay", "max_gradient_norm", "batch_size", "epochs"),
        *("min_steps", "patience", "threshold", "precision", "seed", "checkpoint_seconds", "dropout", "frozen_share"),
        *("objectives", "context", "gradient_checkpointing", "annotators", "distillation", "averaging", "refit"),
        *("suggestions", "accumulation", "passage", "encoder_dropout", "false_alarm_rate"),
    }
)
_TRANSFORMER_ONLY = frozenset({"frozen_share", "context", "passage", "encoder_dropout", "gradient_checkpointing"})
_CONTEXTUAL_ONLY = frozenset({"layers", "layer_pooling", "integration"})
_LABELLER_ONLY = _CONTEXTUAL_ONLY | {
    *("word_vectors", "word_size", "character_size", "character_lstm_size", "character_output_size", "lstm_size"),
    *("singleton_dropout", "lm_weight", "lm_words"),
}


def resolve_settings(preset: str, changes: Mapping[str, Any], lang: str = "en") -> Settings:
    check_choice("--preset", preset, PRESETS)
    values = PRESETS[preset]
    if lang != "en" and "encoder" in values:
        values = values | {"encoder": MULTILINGUAL_ENCODERS[values["encoder"]]}
    return change_settings(Settings(**values), changes)


def change_settings(base: Settings, changes: Mapping[str, Any]) -> Settings:
    """Refuses a setting that would have no effect, as a result would be reported under it all the same."""
    known = [name for name in Settings.model_fields if name != "architecture"]
    for name in changes:
        if name not in known:
            hint = ", ".join(difflib.get_close_matches(name, known) or known)
            raise GedprepError(f"there is no setting {name!r}; did you mean one of: {hint}?")
    values = base.model_dump()
    if changes.get("optimizer", base.optimizer) != base.optimizer:
        values["learning_rate"] = 0.001 if changes["optimizer"] == "adam" else 1.0
    if "epochs" in changes and changes.get("schedule", base.schedule) == "linear":
        values["min_steps"] = 0
    try:
        settings = Settings(**{**values, **changes})
    except ValidationError as error:
        problem = error.errors()[0]
        raise GedprepError(f"setting {problem['loc'][0]} = {problem['input']!r}: {problem['msg']}") from None
    if settings.architecture == "transformer":
        idle, reason = set(_LABELLER_ONLY), "does not apply to the transformer preset"
        if not settings.encoder:
            raise GedprepError("the transformer preset needs an --encoder")
    else:
        idle, reason = set(_TRANSFORMER_ONLY), "applies only to the transformer preset"
        if not settings.encoder and idle.isdisjoint(changes):
            idle, reason = {*_CONTEXTUAL_ONLY, "piece_pooling", "spacing"}, "needs an --encoder"
    if unused := sorted(idle.intersection(changes)):
        raise GedprepError(f"the setting {unused[0]} {reason}")
    if settings.context and settings.passage:
        if not (inherited := {"context", "passage"}.difference(changes)):
            raise GedprepError("context and passage are two ways to read adjacent sentences; set one of them to 0")
        settings = settings.model_copy(update=dict.fromkeys(inherited, 0))
    if settings.false_alarm_rate and settings.threshold != "dev":
        raise GedprepError("the setting false_alarm_rate chooses the threshold, so it needs threshold=dev")
    if settings.weight_decay and settings.optimizer != "adam":
        raise GedprepError("the setting weight_decay needs optimizer=adam; set weight_decay=0")
    return settings
