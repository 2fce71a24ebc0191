"""The ONNX graph of a classifier."""

import warnings
from pathlib import Path

import torch

from gedprep.core.errors import GedprepError
from gedprep.detect.exporting.classifier import Classifier
from gedprep.detect.models.encoders import loading
from gedprep.detect.runtimes.onnx_runtime import GRAPH, OUTPUTS, TOKENIZER

_OPSET = 20


def save_onnx(classifier: Classifier, folder: Path) -> None:
    network, reader = classifier.network, classifier.reader
    if reader.backend is None:
        raise GedprepError(f"the tokenizer of {classifier.base} has no tokenizer.json, so it needs transformers to run")
    reader.backend.save(str(folder / TOKENIZER))
    [padded] = reader.reading(reader.split([["a", "b", "c"], ["a"]]), 512, together=True).batches
    names, axes = ["input_ids", "attention_mask"], {0: "sentences", 1: "subwords"}
    outputs = OUTPUTS[: 1 + bool(network.layers)]
    try:
        # What the tracer warns of is checked afterwards, on other shapes.
        with loading(classifier.base), warnings.catch_warnings(action="ignore"), torch.no_grad():
            network.model.set_attn_implementation("eager")
            torch.onnx.export(
                network,
                tuple(map(torch.from_numpy, padded)),
                str(folder / GRAPH),
                input_names=names,
                output_names=outputs,
                dynamic_axes=dict.fromkeys([*names, *outputs], axes),
                opset_version=_OPSET,
                dynamo=False,
            )
    except RuntimeError as error:
        raise GedprepError(f"{classifier.base} cannot be expressed in ONNX: {str(error).splitlines()[0]}") from None
