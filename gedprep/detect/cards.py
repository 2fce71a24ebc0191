"""What a model folder is, and what it says about itself, whether `train` or `export-model` wrote it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import input_error
from gedprep.core.files import Ancestor
from gedprep.core.folders import FolderKind
from gedprep.corpora.overlap.seen_rows import SeenRows
from gedprep.detect.detector import Detector
from gedprep.detect.suggesting.suggester import SUGGESTION_FILES, Suggester

TRAINED, EXPORTED = "gedprep-detector", "gedprep-export"
_VERSIONS = {TRAINED: 3, EXPORTED: 2}
CARD, _SEEN, _DEV_ROWS = "model.json", "trained_rows.safetensors", "dev_rows.safetensors"
INPUTS, WEIGHTS = "inputs.json", "weights.safetensors"
# In the README of every export, even one of another's classifier, which has no training rows.
EXPORT_MARK = "and exported by gedprep."

_ENCODER_FILES = (
    *("config.json", "tokenizer*.json", "vocab.*", "merges.txt", "*.model"),
    *("special_tokens_map.json", "added_tokens.json", "chat_template.jinja"),
)
MODEL_FOLDER = FolderKind(
    "model",
    (CARD, _SEEN, _DEV_ROWS, INPUTS, WEIGHTS, *SUGGESTION_FILES, *(f"encoder/{name}" for name in _ENCODER_FILES)),
    lambda folder: _stated_format(folder) == TRAINED,
)
EXPORT_FOLDER = FolderKind(
    "exported model",
    (
        CARD,
        _SEEN,
        _DEV_ROWS,
        "README.md",
        "model.onnx",
        "model.onnx.data",
        "model*.safetensors*",
        *SUGGESTION_FILES,
        *_ENCODER_FILES,
    ),
    lambda folder: _stated_format(folder) == EXPORTED,
)


def format_of(folder: Path) -> str | None:
    """None for what is not ours, and may be another's classifier. Ours is refused if it has lost its card."""
    if format := _stated_format(folder):
        return format
    readme = folder / "README.md"
    if (
        (folder / _SEEN).exists()
        or MODEL_FOLDER.is_at(folder)
        or EXPORT_FOLDER.is_at(folder)
        or (readme.is_file() and EXPORT_MARK.encode() in readme.read_bytes())
    ):
        problem = "cut off or damaged" if (folder / CARD).exists() else "missing"
        raise input_error(folder, None, f"the model is damaged or incomplete (its {CARD} is {problem})")
    if (folder / CARD).is_file():
        with checking_damage(folder / CARD):
            json.loads((folder / CARD).read_bytes())
    return None


def _stated_format(folder: Path) -> str | None:
    try:
        name = json.loads((folder / CARD).read_bytes())["format"]
        return name if name in _VERSIONS else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def read_card(folder: Path, wanted: str = TRAINED) -> dict[str, Any]:
    if (format := format_of(folder)) != wanted:
        problem = "an export" if format else f"not a model folder with a readable {CARD}"
        raise input_error(folder, None, f"{problem}; this needs the folder that `gedprep train` makes")
    card = json.loads((folder / CARD).read_bytes())
    if card.get("format_version") not in range(1, _VERSIONS[wanted] + 1):
        raise input_error(folder, None, f"model format {card.get('format_version')} needs a newer gedprep")
    if wanted == TRAINED and card["format_version"] == 1:
        with checking_damage(folder):
            card["settings"]["spacing"] = "words"
    return card


def write_card(folder: Path, format: str, detector: Detector, more: dict[str, Any]) -> None:
    from safetensors.numpy import save_file

    card = {
        "format": format,
        "format_version": _VERSIONS[format],
        "classes": detector.class_names,
        "threshold": detector.threshold,
        "columns": ["tokens", *detector.columns],
        "has_dev_rows": detector.dev_rows is not None,
        "has_suggestions": detector.suggester is not None,
        "training": detector.record,
        **more,
    }
    (folder / CARD).write_text(json.dumps(as_addresses(card), indent=2) + "\n")
    for name, rows in ((_SEEN, detector.seen), (_DEV_ROWS, detector.dev_rows)):
        if rows:
            save_file(rows.to_arrays(), folder / name)
    if detector.suggester:
        detector.suggester.save(folder)


def made_from(record: dict[str, Any]) -> list[Ancestor]:
    """The model's tables and corpus files, which no output may replace."""
    entries = [*record.get("inputs", ()), *record.get("ancestors", ())]
    return [Ancestor(Path(entry["path"]), entry["sha256"]) for entry in entries if entry["path"]]


def described(folder: Path, card: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Detector` that a card holds."""
    from safetensors.numpy import load_file

    known = card["training"]["preset"] is not None
    return {
        "class_names": tuple(card["classes"]),
        "threshold": float(card["threshold"]),
        "record": card["training"],
        "seen": SeenRows(**load_file(folder / _SEEN)) if known else None,
        "dev_rows": SeenRows(**load_file(folder / _DEV_ROWS)) if card.get("has_dev_rows") else None,
        "suggester": Suggester.load(folder) if card.get("has_suggestions") else None,
    }


@contextmanager
def checking_damage(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise input_error(folder, None, f"the model is damaged or incomplete ({cause})") from None
