"""A network with all that it needs to turn rows into predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from gedprep.classes import SCHEMES, token_classes
from gedprep.detect.batching import inference_batches
from gedprep.detect.columns import MASKED
from gedprep.detect.contextual import vector_column
from gedprep.detect.corpus import Row
from gedprep.detect.hardware import Hardware
from gedprep.detect.network import Example, Network
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.settings import Settings
from gedprep.errors import GedprepError


@dataclass
class Detector:
    network: Network
    settings: Settings
    classes: int
    hardware: Hardware
    seen: SeenRows
    threshold: float = 0.5
    # How it was made: the preset, the label policy, the data and each epoch's scores.
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """What it needs to predict, beside tokens."""
        return [code.column for code in self.network.features] + vector_column(self.settings.encoder)

    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Each token's probability of the label 1."""
        if self.columns:
            raise GedprepError(f"this model needs more than tokens: the columns {', '.join(self.columns)}")
        examples = self.examples([{"tokens": tokens} for tokens in sentences])
        return [error_probabilities(row).tolist() for row in self.class_probabilities(examples)]

    def examples(self, rows: Sequence[Row], *, keep: bool = False, targets: bool = False) -> list[Example]:
        features = self.network.features
        # Targets come first, so that labels which do not fit the classes are refused before any heavy work.
        wanted = [self._targets(row) if targets else [] for row in rows]
        return [
            Example(len(row["tokens"]), inputs, [code.encode(row) for code in features], own)
            for row, inputs, own in zip(rows, self.network.prepare(rows, keep), wanted, strict=True)
        ]

    def class_probabilities(self, examples: Sequence[Example]) -> list[np.ndarray]:
        """For each example, a matrix of tokens by classes."""
        results = [np.zeros((0, self.classes), np.float32)] * len(examples)
        self.network.eval()
        # One autocast block for all batches, as it keeps the converted weights until it ends.
        with torch.no_grad(), self.hardware.autocast():
            for batch in inference_batches([self.network.cost(example) for example in examples]):
                output = self.network([examples[index] for index in batch]).cpu()
                for index, rows in zip(batch, output.split([examples[index].length for index in batch]), strict=True):
                    results[index] = rows.numpy()
        return results

    def _targets(self, row: Row) -> list[np.ndarray]:
        names = SCHEMES[self.classes]
        classes = [MASKED if name is None else names.index(name) for name in token_classes(row, self.classes)]
        return [np.array(classes, np.int64), *(code.encode(row) for code in self.network.objectives)]


def error_probabilities(class_probabilities: np.ndarray) -> np.ndarray:
    return class_probabilities[:, 1:].sum(1).clip(max=1)
