"""A network with all that it needs to turn rows into predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import torch

from gedprep.core.classes import SCHEMES, token_classes
from gedprep.core.errors import GedprepError
from gedprep.detect.batching import inference_batches
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.columns import MASKED
from gedprep.detect.models.network import Example, Network
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.settings import Settings
from gedprep.table import Row

# Contextual vectors take kilobytes a token.
_TOKENS_PREPARED_AT_ONCE = 50_000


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
    # Whether contextual vectors of the rows that it predicts go into the cache too.
    keeps_vectors: bool = False

    @property
    def columns(self) -> list[str]:
        """What it needs to predict, beside tokens."""
        return [code.column for code in self.network.features] + self.settings.vector_columns

    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Each token's probability of the label 1."""
        if self.columns:
            raise GedprepError(f"this model needs more than tokens: the columns {', '.join(self.columns)}")
        return [row.tolist() for row, _ in self.predict_rows([{"tokens": tokens} for tokens in sentences])]

    def predict_rows(self, rows: Sequence[Row]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each row, its tokens' probabilities of the label 1, and their likeliest classes other than correct."""
        # Without other inputs, a sentence that several annotators share is predicted once.
        keys = range(len(rows)) if self.columns else [tuple(row["tokens"]) for row in rows]
        distinct = list(dict(zip(keys, rows, strict=True)).items())
        distinct.sort(key=lambda entry: len(entry[1]["tokens"]))
        shares = np.cumsum([len(row["tokens"]) for _, row in distinct]) // _TOKENS_PREPARED_AT_ONCE
        results = {}
        for _, share in groupby(zip(shares, distinct, strict=True), key=itemgetter(0)):
            own = dict(entry for _, entry in share)
            examples = self.examples(list(own.values()), keep=self.keeps_vectors)
            for key, classes in zip(own, self.class_probabilities(examples), strict=True):
                results[key] = error_probabilities(classes), classes[:, 1:].argmax(1) + 1
        return [results[key] for key in keys]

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
