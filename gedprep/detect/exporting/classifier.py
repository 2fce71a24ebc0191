"""A detector as an encoder with one logit for each subword and class, which is what other tools can run."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import nn

from gedprep.core.errors import GedprepError, input_error
from gedprep.detect.detector import Detector
from gedprep.detect.models.encoders import HuggingFaceSplitter, loading
from gedprep.detect.models.transformer import Transformer
from gedprep.detect.runtimes.hugging_face import HuggingFaceDetector
from gedprep.detect.runtimes.own_network import NetworkDetector


class SubwordLogits(nn.Module):
    """Without a `head`, `model` is a whole token classifier. The states of any `layers` are a second output."""

    def __init__(self, model: Any, head: nn.Module | None, layers: Sequence[int]) -> None:
        super().__init__()
        self.model, self.head, self.layers = model, head, layers

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=bool(self.layers))
        logits = output.logits if self.head is None else self.head(output.last_hidden_state)
        return (logits, torch.cat([output.hidden_states[at] for at in self.layers], -1)) if self.layers else (logits,)


class Classifier(NamedTuple):
    network: SubwordLogits
    reader: HuggingFaceSplitter
    label_classes: Sequence[int]
    # The name of the encoder.
    base: str


def as_classifier(detector: Detector, name: str) -> Classifier:
    layers = detector.suggester.layers if detector.suggester else ()
    if isinstance(detector, HuggingFaceDetector):
        assert isinstance(detector.splitter, HuggingFaceSplitter)
        logits = SubwordLogits(detector.model, None, layers).eval()
        return Classifier(logits, detector.splitter, detector.label_classes, name)
    if not isinstance(detector, NetworkDetector):
        raise input_error(name, None, "it is an ONNX export already; export the model that it came from")
    network = detector.network
    if not isinstance(network, Transformer):
        raise input_error(name, None, "a bi-LSTM labeller is no token classifier; only the transformer preset exports")
    if detector.columns:
        columns = ", ".join(detector.columns)
        raise input_error(name, None, f"it reads the feature columns {columns}, and an export can read only text")
    logits = SubwordLogits(network.encoder, network.heads[0], layers).eval()
    return Classifier(logits, network.reader, range(detector.classes), detector.settings.encoder)


def save_transformers(classifier: Classifier, class_names: Sequence[str], folder: Path) -> None:
    model, head = classifier.network.model, classifier.network.head
    with loading(classifier.base):
        if head is not None:
            model = _with_head(model, head, class_names)
        model.save_pretrained(folder)
        classifier.reader.tokenizer.save_pretrained(folder)


def _with_head(encoder: Any, head: nn.Module, names: Sequence[str]) -> Any:
    config = deepcopy(encoder.config)
    config.id2label, config.label2id = dict(enumerate(names)), {name: at for at, name in enumerate(names)}
    if type(config) not in transformers.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING:
        raise GedprepError(f"transformers has no token classifier for {config.model_type}; use --to onnx")
    model = transformers.AutoModelForTokenClassification.from_config(config, trust_remote_code=False)
    heads = [part for part in model.children() if part is not model.base_model and any(True for _ in part.parameters())]
    if len(heads) != 1 or not isinstance(heads[0], nn.Linear):
        raise GedprepError(
            f"transformers' token classifier for {config.model_type} has more output layers; use --to onnx"
        )
    weights = encoder.state_dict()
    model.base_model.load_state_dict({name: weights[name] for name in model.base_model.state_dict()})
    heads[0].load_state_dict(head.state_dict())
    return model
