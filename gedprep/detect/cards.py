"""What every model folder of ours says about itself, whether `train` or `export-model` wrote it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import input_error
from gedprep.core.files import Ancestor
from gedprep.detect.detector import Detector
from gedprep.detect.seen_rows import SeenRows

TRAINED, EXPORTED = "gedprep-detector", "gedprep-export"
_VERSIONS = {TRAINED: 2, EXPORTED: 1}
_CARD, _SEEN = "model.json", "trained_rows.safetensors"


def format_of(folder: Path) -> str | None:
    try:
        name = json.loads((folder / _CARD).read_bytes())["format"]
        return name if name in _VERSIONS else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def read_card(folder: Path, wanted: str = TRAINED) -> dict[str, Any]:
    if (found := format_of(folder)) != wanted:
        problem = "an export" if found else f"not a model folder with a readable {_CARD}"
        raise input_error(folder, None, f"{problem}; this needs the folder that `gedprep train` makes")
    card = json.loads((folder / _CARD).read_bytes())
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
        "classes": SCHEMES[detector.classes],
        "threshold": detector.threshold,
        "columns": ["tokens", *detector.columns],
        "training": detector.record,
        **more,
    }
    (folder / _CARD).write_text(json.dumps(card, indent=2) + "\n")
    if detector.seen:
        save_file(detector.seen.to_arrays(), folder / _SEEN)


def made_from(record: dict[str, Any]) -> list[Ancestor]:
    """The model's tables and corpus files, which no output may replace."""
    entries = [*record.get("inputs", ()), *record.get("ancestors", ())]
    return [Ancestor(Path(entry["path"]), entry["sha256"]) for entry in entries if entry["path"]]


def read_seen(folder: Path) -> SeenRows:
    from safetensors.numpy import load_file

    return SeenRows(**load_file(folder / _SEEN))


def described(folder: Path, card: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Detector` that a card holds."""
    known = card["training"]["preset"] is not None
    return {
        "classes": len(card["classes"]),
        "threshold": float(card["threshold"]),
        "record": card["training"],
        "seen": read_seen(folder) if known else None,
    }


@contextmanager
def checking_damage(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise input_error(folder, None, f"the model is damaged or incomplete ({cause})") from None
