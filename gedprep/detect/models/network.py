"""What the trainer needs of a network, and the output layers that all networks share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gedprep.detect.models.columns import MASKED, ColumnCode
from gedprep.table import Row


@dataclass
class Example:
    """A row, ready for a network. Each array has one value per token."""

    length: int
    # Whatever the network's `prepare` made.
    inputs: Any
    features: list[np.ndarray]
    # The class, and then each auxiliary objective. Empty outside training.
    targets: list[np.ndarray]


class Network(nn.Module, ABC):
    heads: nn.ModuleList

    def __init__(self, features: Sequence[ColumnCode], objectives: Sequence[ColumnCode]) -> None:
        super().__init__()
        self.features, self.objectives = features, objectives
        self.feature_size = sum(code.input_size for code in features)

    @abstractmethod
    def prepare(self, rows: Sequence[Row], keep: bool) -> Sequence[Any]:
        """Each row's inputs. `keep` says that the rows will come again, so that caching them on disk pays."""

    @abstractmethod
    def states(self, batch: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor | float]:
        """A state for each token of each example, and in training any loss of the network's own."""

    def cost(self, example: Example) -> int:
        """The length by which examples are batched."""
        return example.length

    def save_files(self, folder: Path) -> None:
        """Write what, beside its weights, is needed to build this network again."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Sequence[Example]) -> torch.Tensor:
        """Each token's class probabilities."""
        return self.heads[0](self.states(batch)[0]).float().softmax(-1)

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        """Summed over tokens."""
        states, own_loss = self.states(batch)
        classes, *others = (self.joined(arrays) for arrays in zip(*(e.targets for e in batch), strict=True))
        loss = summed_cross_entropy(self.heads[0](states), classes) + own_loss
        for code, head, targets in zip(self.objectives, list(self.heads)[1:], others, strict=True):
            if code.kind == "onehot":
                loss = loss + code.weight * summed_cross_entropy(head(states), targets)
            else:
                known = ~targets.isnan()
                loss = loss + code.weight * (head(states)[known, 0].float() - targets[known]).square().sum()
        return loss

    def feature_vectors(self, batch: Sequence[Example]) -> list[torch.Tensor]:
        columns = zip(*(example.features for example in batch), strict=True)
        return [
            self.joined([code.as_input(np.concatenate(arrays))])
            for code, arrays in zip(self.features, columns, strict=True)
        ]

    def joined(self, arrays: Sequence[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(arrays)).to(self.device)


def summed_cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits.float(), targets, ignore_index=MASKED, reduction="sum")


def tanh_head(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
