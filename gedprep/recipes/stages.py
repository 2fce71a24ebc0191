"""The public functions that a pipeline can run."""

import importlib
import inspect
import os
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

# Stages are named as the public functions are, so they are looked up as a user's program would.
import gedprep

TABLE, REPORT = ".parquet", ".json"


class Kind(NamedTuple):
    # Of the output's default name. A REPORT stage returns its result, and its module has a `render` for it.
    suffix: str
    extra: str | None = None


KINDS = {
    "label": Kind(TABLE),
    "transcribe": Kind(TABLE, "train"),
    "transfer": Kind(TABLE),
    "corrupt": Kind(TABLE),
    "vote": Kind(TABLE),
    "combine": Kind(TABLE),
    "count": Kind(""),
    "build_lm": Kind(".arpa"),
    "enrich_syntax": Kind(TABLE),
    "enrich_ngrams": Kind(TABLE),
    "enrich_complexity": Kind(TABLE),
    "enrich_timing": Kind(TABLE, "speech"),
    "enrich_prosody": Kind(TABLE, "speech"),
    "enrich_with": Kind(TABLE),
    "split": Kind(TABLE),
    "export": Kind(""),
    "stats": Kind(REPORT),
    "write_report": Kind(".html"),
    "train": Kind("", "train"),
    "predict": Kind(TABLE, "train"),
    "evaluate": Kind(REPORT),
    "compare": Kind(REPORT),
    "experiment": Kind("", "train"),
    "export_model": Kind("", "train"),
    "merge_transcripts": Kind(".csv"),
    "compare_transcripts": Kind(REPORT),
}


def function_of(run: str) -> Callable[..., Any]:
    return getattr(gedprep, run)


def parameters_of(run: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function_of(run), eval_str=True).parameters)


def render(run: str, result: dict[str, Any]) -> str:
    return importlib.import_module(inspect.unwrap(function_of(run)).__module__).render(result)


def takes_paths(annotation: Any) -> bool:
    return typing.get_origin(annotation) is os.PathLike or any(map(takes_paths, typing.get_args(annotation)))
