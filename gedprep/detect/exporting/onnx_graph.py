"""The ONNX graph of a classifier, and its 8-bit form."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from gedprep.core.errors import GedprepError
from gedprep.detect.exporting.classifier import Classifier
from gedprep.detect.models.word_pieces import loading
from gedprep.detect.runtimes.onnx_runtime import GRAPH, TOKENIZER

_OPSET = 20
_LARGEST_FILE = 2**31 - 2**20
# Before VNNI, x86 adds two products of a byte and a weight in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_CONSTANTS = {
    "int8/last_axis": np.array([-1]),
    "int8/steps": np.float32(127),
    "int8/least": np.float32(1e-12),
    "int8/one": np.float32(1),
    "int8/zero": np.uint8(128),
}


def save_onnx(classifier: Classifier, folder: Path) -> None:
    network, reader = classifier.network, classifier.reader
    if reader.backend is None:
        raise GedprepError(f"the tokenizer of {classifier.base} has no tokenizer.json, so it needs transformers to run")
    reader.backend.save(str(folder / TOKENIZER))
    [padded] = reader.reading(reader.split([["a", "b", "c"], ["a"]]), 512, together=True).batches
    names, axes = ["input_ids", "attention_mask"], {0: "sentences", 1: "pieces"}
    try:
        # What the tracer warns of is checked afterwards, on other shapes.
        with loading(classifier.base), warnings.catch_warnings(action="ignore"), torch.no_grad():
            network.model.set_attn_implementation("eager")
            torch.onnx.export(
                network,
                tuple(map(torch.from_numpy, padded)),
                str(folder / GRAPH),
                input_names=names,
                output_names=["logits"],
                dynamic_axes=dict.fromkeys([*names, "logits"], axes),
                opset_version=_OPSET,
                dynamo=False,
            )
    except RuntimeError as error:
        raise GedprepError(f"{classifier.base} cannot be expressed in ONNX: {str(error).splitlines()[0]}") from None


def quantize(folder: Path) -> None:
    """Multiply by the weights in 8 bits, with a scale for each output and for each piece.

    ONNX Runtime's own quantiser has one scale for a whole batch, so a text's marks would depend on its company.
    """
    model = onnx.load(folder / GRAPH)
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    # Past 2 GB, the exporter gives each matrix a file named after it.
    for path in folder.iterdir():
        if path.name in stored:
            path.unlink()
    nodes, added, rounded = [], dict(_CONSTANTS), set()
    for node in graph.node:
        weights = stored.get(node.input[1]) if node.op_type == "MatMul" else None
        # The output layer is too small to matter for speed.
        if weights is None or len(weights.dims) != 2 or weights.dims[1] < min(weights.dims[0], 64):
            nodes.append(node)
            continue
        values, name, result = node.input[0], weights.name, node.output[0]
        if values not in rounded:
            rounded.add(values)
            nodes += _rounding(values)
        matrix = numpy_helper.to_array(weights)
        added[f"{name}/scale"] = scale = np.abs(matrix).max(0).clip(min=1e-12) / np.float32(_LARGEST_WEIGHT)
        added[f"{name}/int8"] = np.round(matrix / scale).astype(np.int8)
        factors = [f"{values}/int8", f"{name}/int8", "int8/one", f"{name}/scale", "int8/zero"]
        nodes += [
            helper.make_node("MatMulIntegerToFloat", factors, [f"{result}/unscaled"], domain="com.microsoft"),
            helper.make_node("Mul", [f"{result}/unscaled", f"{values}/scale"], [result]),
        ]
    needed = {name for node in nodes for name in node.input}
    tensors = [own for name, own in stored.items() if name in needed]
    tensors += [numpy_helper.from_array(np.asarray(own), name) for name, own in added.items()]
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    smaller = helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    model = helper.make_model(smaller, opset_imports=opsets, ir_version=model.ir_version)
    large = sum(len(own.raw_data) for own in tensors) > _LARGEST_FILE
    onnx.save(model, folder / GRAPH, save_as_external_data=large, location=f"{GRAPH}.data")


def _rounding(values: str) -> list[onnx.NodeProto]:
    steps = [
        ("Abs", [values], "size"),
        ("ReduceMax", [f"{values}/size", "int8/last_axis"], "largest"),
        ("Max", [f"{values}/largest", "int8/least"], "range"),
        ("Div", [f"{values}/range", "int8/steps"], "scale"),
        ("Div", [values, f"{values}/scale"], "scaled"),
        ("QuantizeLinear", [f"{values}/scaled", "int8/one", "int8/zero"], "int8"),
    ]
    return [helper.make_node(kind, inputs, [f"{values}/{output}"]) for kind, inputs, output in steps]
