"""A trained detector on disk: JSON and safetensors, and so nothing that runs when it is loaded."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.numpy
import safetensors.torch
from safetensors import SafetensorError

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, atomic_output
from gedprep.detect.detector import Detector
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.contextual import open_source
from gedprep.detect.models.labeller import Labeller
from gedprep.detect.models.network import Network
from gedprep.detect.models.vocabulary import Vocabulary
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.settings import Settings

FORMAT = "gedprep-detector"
FORMAT_VERSION = 1
_CARD, _INPUTS, _WEIGHTS, _SEEN = "model.json", "inputs.json", "weights.safetensors", "trained_rows.safetensors"


def save_model(detector: Detector, output: Path) -> None:
    network = detector.network
    card = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "classes": SCHEMES[detector.classes],
        "threshold": detector.threshold,
        "columns": ["tokens", *detector.columns],
        "settings": detector.settings.model_dump(),
        "training": detector.record,
    }
    inputs: dict[str, Any] = {
        "features": [asdict(code) for code in network.features],
        "objectives": [asdict(code) for code in network.objectives],
    }
    if isinstance(network, Labeller):
        inputs["vocabulary"] = asdict(network.vocabulary)
        inputs["contextual"] = network.source and {"identity": network.source.identity, "size": network.source.size}
    with atomic_output(output) as draft:
        draft.mkdir()
        (draft / _CARD).write_text(json.dumps(card, indent=2) + "\n")
        (draft / _INPUTS).write_text(json.dumps(inputs) + "\n")
        # Copies, because safetensors refuses tensors that share memory, as those of an LSTM on a GPU do.
        weights = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in network.state_dict().items()}
        safetensors.torch.save_file(weights, draft / _WEIGHTS)
        safetensors.numpy.save_file(detector.seen.to_arrays(), draft / _SEEN)
        network.save_files(draft)


def is_model(folder: Path) -> bool:
    try:
        return json.loads((folder / _CARD).read_bytes())["format"] == FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        return False


def read_card(folder: Path) -> dict[str, Any]:
    if not is_model(folder):
        raise input_error(folder, None, f"not a model folder with a readable {_CARD}; `gedprep train` makes one")
    card = json.loads((folder / _CARD).read_bytes())
    if card.get("format_version") != FORMAT_VERSION:
        raise input_error(folder, None, f"model format {card.get('format_version')} needs a newer gedprep")
    return card


def load_model(model: StrPath, hardware: Hardware, settings: Settings | None = None) -> Detector:
    """`settings` stand in for the saved ones when the model is to be trained further."""
    folder = Path(model)
    card = read_card(folder)
    try:
        settings = settings or Settings(**card["settings"])
        hardware = hardware.with_precision(settings.precision)
        classes = len(card["classes"])
        network = _empty_network(folder, settings, classes, hardware)
        network.load_state_dict(safetensors.torch.load_file(folder / _WEIGHTS))
        digests = safetensors.numpy.load_file(folder / _SEEN)
        seen = SeenRows(**{name: set(array.tolist()) for name, array in digests.items()})
        threshold, record = float(card["threshold"]), card["training"]
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise input_error(folder, None, f"the model is damaged or incomplete ({cause})") from None
    return Detector(network.to(hardware.device), settings, classes, hardware, seen, threshold, record)


def _empty_network(folder: Path, settings: Settings, classes: int, hardware: Hardware) -> Network:
    inputs = json.loads((folder / _INPUTS).read_bytes())
    features, objectives = ([ColumnCode(**code) for code in inputs[role]] for role in ("features", "objectives"))
    if settings.architecture == "transformer":
        from gedprep.detect.models.transformer import Transformer

        return Transformer(settings, classes, features, objectives, saved_in=folder)
    source = None
    if saved := inputs["contextual"]:
        source = open_source(settings, hardware, saved["size"])
        if source.identity != saved["identity"]:
            raise GedprepError(f"{settings.encoder} has changed since {folder} was trained on its vectors")
    return Labeller(settings, classes, features, objectives, Vocabulary(**inputs["vocabulary"]), source)
