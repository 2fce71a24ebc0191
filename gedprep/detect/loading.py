"""`load_detector`: whatever a user may name as MODEL."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from gedprep.core.errors import GedprepError, require_extra
from gedprep.core.files import StrPath, checked_path
from gedprep.detect.encoder_names import HUB_NAME

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector

Models: TypeAlias = StrPath | Sequence[StrPath]
Labels: TypeAlias = str | Sequence[str] | Mapping[str, str]


def load_detector(model: Models, device: str = "auto", *, labels: Labels | None = None) -> "Detector":
    """Load a model once; its `check(text)` then gives the findings in an essay.

    Args:
        model: A folder from `train` or `export_model`, a Hugging Face token classifier's name or folder, or a list
            of these, which is an ensemble.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        labels: Our classes for the labels of a Hugging Face classifier, in order or by name.
    """
    from gedprep.detect.cards import format_of

    names = model_names(model)
    if labels is not None and all(format_of(checked_path(name)) for name in names):
        raise GedprepError("--labels is for Hugging Face classifiers; gedprep's own models know their classes")
    members = [_load(name, device, labels) for name in names]
    if len(members) == 1:
        return members[0]
    from gedprep.detect.runtimes.ensemble import Ensemble

    return Ensemble.of(members)


def model_names(model: Models) -> list[str]:
    if not (names := [model] if isinstance(model, str | os.PathLike) else list(model)):
        raise GedprepError("name at least one model")
    return [os.fspath(name) for name in names]


def require_torch() -> None:
    require_extra("train", "torch", "safetensors", "transformers")


def _load(name: str, device: str, labels: Labels | None) -> "Detector":
    from gedprep.detect.cards import EXPORTED, TRAINED, format_of, read_card

    folder = _hub_export(name) or checked_path(name)
    format = format_of(folder)
    card = read_card(folder, EXPORTED) if format == EXPORTED else {}
    if card.get("runtime") == "onnx":
        require_extra("onnx", "onnxruntime", "tokenizers", "safetensors")
        from gedprep.detect.runtimes.onnx_runtime import load_onnx

        return load_onnx(folder, card, device)
    require_torch()
    from gedprep.detect.hardware import Hardware
    from gedprep.detect.runtimes.model_folder import load_model

    hardware = Hardware.choose(device)
    if format == TRAINED:
        return load_model(folder, hardware)
    from gedprep.detect.runtimes.hugging_face import load_classifier, load_export

    return load_export(folder, card, hardware) if card else load_classifier(name, labels, hardware)


def _hub_export(name: str) -> Path | None:
    """The cached copy of a model of ours that is on the hub, where it would pass for another's classifier."""
    if checked_path(name).exists() or not HUB_NAME.fullmatch(name) or not importlib.util.find_spec("huggingface_hub"):
        return None
    import huggingface_hub

    from gedprep.detect.cards import CARD, checking_damage, format_of

    try:
        card = Path(huggingface_hub.hf_hub_download(name, CARD))
    except Exception:  # Whatever keeps the model itself from loading is reported there.
        return None
    with checking_damage(Path(name)):
        return Path(huggingface_hub.snapshot_download(name)) if format_of(card.parent) else None
