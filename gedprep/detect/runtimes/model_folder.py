"""A trained detector on disk: JSON and safetensors, and so nothing that runs when it is loaded."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath
from gedprep.detect.cards import (
    INPUTS,
    MODEL_FOLDER,
    TRAINED,
    WEIGHTS,
    checking_damage,
    described,
    read_card,
    write_card,
)
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.models.contextual import open_source
from gedprep.detect.models.labeller import SequenceLabeller
from gedprep.detect.models.network import Network
from gedprep.detect.models.vocabulary import Vocabulary
from gedprep.detect.runtimes.own_network import NetworkDetector
from gedprep.detect.settings import Settings


def save_model(detector: NetworkDetector, output: Path) -> None:
    network = detector.network
    inputs: dict[str, Any] = {
        "features": [asdict(code) for code in network.features],
        "objectives": [asdict(code) for code in network.objectives],
    }
    if isinstance(network, SequenceLabeller):
        inputs["vocabulary"] = asdict(network.vocabulary)
        inputs["contextual"] = network.source and {"identity": network.source.identity, "size": network.source.size}
    with MODEL_FOLDER.writing(output) as draft:
        write_card(draft, TRAINED, detector, {"settings": detector.settings.model_dump()})
        (draft / INPUTS).write_text(json.dumps(inputs) + "\n")
        # Copies, because safetensors refuses tensors that share memory, as those of an LSTM on a GPU do.
        weights = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in network.state_dict().items()}
        safetensors.torch.save_file(weights, draft / WEIGHTS)
        network.save_files(draft)


def load_model(model: StrPath, hardware: Hardware, settings: Settings | None = None) -> NetworkDetector:
    """`settings` stand in for the saved ones when the model is to be trained further."""
    folder = Path(model)
    card = read_card(folder)
    with checking_damage(folder):
        settings = settings or Settings(**card["settings"])
        hardware = hardware.with_precision(settings.precision)
        network = _empty_network(folder, settings, len(card["classes"]), hardware)
        # Copies, since the file is only mapped, and may be overwritten while a server runs.
        weights = {name: tensor.clone() for name, tensor in safetensors.torch.load_file(folder / WEIGHTS).items()}
        network.load_state_dict(weights, assign=True)
        about = described(folder, card)
    return NetworkDetector(**about, network=network, settings=settings, hardware=hardware)


def _empty_network(folder: Path, settings: Settings, classes: int, hardware: Hardware) -> Network:
    inputs = json.loads((folder / INPUTS).read_bytes())
    features, objectives = ([ColumnCode(**code) for code in inputs[role]] for role in ("features", "objectives"))
    if settings.architecture == "transformer":
        from accelerate import init_empty_weights

        from gedprep.detect.models.transformer import Transformer

        with init_empty_weights(include_buffers=False):
            return Transformer(settings, classes, features, objectives, saved_in=folder)
    source = None
    if saved := inputs["contextual"]:
        source = open_source(settings, hardware, saved["size"])
        if source.identity != saved["identity"]:
            raise GedprepError(f"{settings.encoder} has changed since {folder} was trained on its vectors")
    return SequenceLabeller(settings, classes, features, objectives, Vocabulary(**inputs["vocabulary"]), source)
