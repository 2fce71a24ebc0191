"""A detector around a network that `train` made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from gedprep.detect.batching import inference_batches
from gedprep.detect.context import Context
from gedprep.detect.detector import Detector, Outputs, by_row, softmax
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.network import Example, Network
from gedprep.detect.settings import Settings
from gedprep.table import Row
from gedprep.text.tokenizer import plain_letters


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkDetector(Detector):
    network: Network
    settings: Settings
    hardware: Hardware
    # Whether contextual vectors of the rows that it predicts go into the cache too.
    keeps_vectors: bool = False

    def __post_init__(self) -> None:
        self.network.to(self.hardware.device)
        self.columns = [code.column for code in self.network.features] + self.settings.vector_columns
        self.context = Context(self.settings.context, self.settings.passage)
        self.precision = self.hardware.precision

    def outputs(self, rows: Sequence[Row], layers: Sequence[int] = ()) -> list[Outputs]:
        matrices = self.logits(self.examples(rows, keep=self.keeps_vectors), layers)
        return [Outputs(softmax(matrix[:, : self.classes]), matrix[:, self.classes :]) for matrix in matrices]

    def examples(self, rows: Sequence[Row], *, keep: bool) -> list[Example]:
        rows = [row | {"tokens": list(map(plain_letters, row["tokens"]))} for row in rows]
        return [
            Example(len(row["tokens"]), inputs, [code.encode(row) for code in self.network.features], [])
            for row, inputs in zip(rows, self.network.prepare(rows, keep), strict=True)
        ]

    def logits(self, examples: Sequence[Example], layers: Sequence[int] = ()) -> list[np.ndarray]:
        """For each example, a matrix of tokens by classes; and in further columns, the states of `layers`."""
        results = [np.zeros((0, self.classes), np.float32)] * len(examples)
        batches = self.network.batches(examples, partial(inference_batches, budget=self.hardware.batch_tokens))
        self.network.eval()
        # One autocast block for all batches, as it keeps the converted weights until it ends.
        with torch.no_grad(), self.hardware.autocast():
            outputs = [self.network.logits([examples[index] for index in batch], layers) for batch in batches]
        for batch, output in zip(batches, outputs, strict=True):
            matrices = by_row(output.cpu().numpy(), [examples[index].length for index in batch])
            for index, matrix in zip(batch, matrices, strict=True):
                results[index] = matrix
        return results
