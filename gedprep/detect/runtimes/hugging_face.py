"""Running a Hugging Face token classifier: another's, or an export of ours."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, input_error
from gedprep.detect.cards import checking_damage, described
from gedprep.detect.context import Context
from gedprep.detect.encoder_names import HUB_NAME
from gedprep.detect.hardware import Hardware, on_device
from gedprep.detect.models.encoders import HuggingFaceSplitter, loading
from gedprep.detect.runtimes.label_names import label_classes
from gedprep.detect.runtimes.subword_classifier import SubwordClassifier

_UNKNOWN_TRAINING = {"preset": None, "lang": "en", "policy": None, "fillers": None}


@dataclass(kw_only=True, eq=False, repr=False)
class HuggingFaceDetector(SubwordClassifier):
    model: Any
    hardware: Hardware

    def __post_init__(self) -> None:
        self.model.to(self.hardware.device).eval()
        self.precision = self.hardware.precision

    def subword_outputs(
        self, batches: Sequence[tuple[np.ndarray, np.ndarray]], layers: Sequence[int]
    ) -> Iterable[Sequence[np.ndarray]]:
        device, kept = self.hardware.device, []
        with torch.no_grad(), self.hardware.autocast():
            for ids, mask in batches:
                inputs = {"input_ids": on_device(ids, device), "attention_mask": on_device(mask, device)}
                output = self.model(**inputs, output_hidden_states=bool(layers))
                kept.append([output.logits, *(output.hidden_states[at] for at in layers)])
        return [[tensor.float().cpu().numpy() for tensor in tensors] for tensors in kept]


def load_classifier(
    name: str, labels: str | Sequence[str] | Mapping[str, str] | None, hardware: Hardware
) -> HuggingFaceDetector:
    """It is fed as such models are trained: word by word, with each word's label on its first subword."""
    path = Path(name)
    neither = "not a model folder, which `gedprep train` makes, nor a Hugging Face token classifier"
    if not (path / "config.json").is_file() and (path.exists() or not HUB_NAME.fullmatch(name)):
        raise input_error(name, None, neither)
    try:
        config = _config(name)
    except GedprepError as error:
        raise input_error(name, None, f"{neither} ({error})") from None
    if not any(architecture.endswith("ForTokenClassification") for architecture in config.architectures or ()):
        raise input_error(name, None, f"{neither}; to train a detector on it, give it to `gedprep train` as --encoder")
    classes, numbers = label_classes(name, [config.id2label[at] for at in range(config.num_labels)], labels)
    return HuggingFaceDetector(
        class_names=SCHEMES[classes],
        record=dict(_UNKNOWN_TRAINING),
        model=_model(name, config),
        hardware=hardware,
        splitter=HuggingFaceSplitter(name, config, "first"),
        label_classes=numbers,
        batch_tokens=hardware.batch_tokens,
    )


def load_export(folder: Path, card: dict[str, Any], hardware: Hardware) -> HuggingFaceDetector:
    config = _config(str(folder))
    with checking_damage(folder):
        return HuggingFaceDetector(
            **described(folder, card),
            model=_model(str(folder), config),
            hardware=hardware,
            splitter=HuggingFaceSplitter(str(folder), config, card["layout"]["pooling"], card["layout"]["spacing"]),
            label_classes=card["label_classes"],
            context=Context(card["context"], card.get("passage", 0)),
            batch_tokens=hardware.batch_tokens,
        )


def _config(name: str) -> Any:
    with loading(name, "model"):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def _model(name: str, config: Any) -> Any:
    with loading(name, "model"):
        model, report = transformers.AutoModelForTokenClassification.from_pretrained(
            name, config=config, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    if missing := sorted(report["missing_keys"]):
        raise input_error(name, None, f"it lacks weights such as {missing[0]}, and so would mark at random")
    return model
