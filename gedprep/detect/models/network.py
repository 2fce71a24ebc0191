"""What the trainer needs of a network, and the output layers that all networks share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gedprep.detect.hardware import on_device
from gedprep.detect.models.columns import MASKED, ColumnCode
from gedprep.detect.models.shapes import on_padded
from gedprep.table import Row


@dataclass
class Example:
    """A row, ready for a network. Each array has one value per token."""

    length: int
    # Whatever the network's `prepare` made.
    inputs: Any
    features: list[np.ndarray]
    # Each class's share, all 0 for a masked token; and then each auxiliary objective. Empty outside training.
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

    def passages(self, examples: Sequence[Example]) -> list[list[int]]:
        """The places of examples that are read together, and so belong in one batch."""
        return [[place] for place in range(len(examples))]

    def batches(self, examples: Sequence[Example], plan: Callable[[list[int]], list[list[int]]]) -> list[list[int]]:
        """The places of each batch's examples. `plan` makes batches of passages, given their costs."""
        passages = self.passages(examples)
        planned = plan([self.cost(examples[places[0]]) for places in passages])
        return [[place for number in batch for place in passages[number]] for batch in planned]

    def save_files(self, folder: Path) -> None:
        """Write what, beside its weights, is needed to build this network again."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Sequence[Example]) -> torch.Tensor:
        """The loss, summed over tokens."""
        states, own_loss = self.states(batch)
        shares, *others = (self.joined(arrays) for arrays in zip(*(e.targets for e in batch), strict=True))
        logits, *outputs = (on_padded(head, states) for head in self.heads)
        loss = own_loss - (shares * logits.float().log_softmax(-1)).sum()
        for code, output, targets in zip(self.objectives, outputs, others, strict=True):
            if code.kind == "onehot":
                loss = loss + code.weight * summed_cross_entropy(output, targets)
            else:
                misses = (output[:, 0].float() - targets.nan_to_num()).masked_fill(targets.isnan(), 0)
                loss = loss + code.weight * misses.square().sum()
        return loss

    def logits(self, batch: Sequence[Example], layers: Sequence[int] = ()) -> torch.Tensor:
        """And in further columns, the states of `layers`."""
        states, inner = self.states_and_layers(batch, layers)
        # In bfloat16, calibration would not carry over into the weights exactly, and probabilities would tie.
        with torch.autocast(states.device.type, enabled=False):
            return torch.cat([self.heads[0](states.float()), inner.float()], -1)

    def states_and_layers(self, batch: Sequence[Example], layers: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """Unless a network says otherwise, its states are its only layer."""
        states = self.states(batch)[0]
        return states, states if layers else states[:, :0]

    @property
    def suggestion_layers(self) -> list[int]:
        """Those from which suggestions are learnt."""
        return [-1]

    def word_vectors(self, words: Sequence[str]) -> torch.Tensor:
        """A row for each word, with no columns unless the network has pretrained vectors for any word."""
        return torch.zeros(len(words), 0)

    @torch.no_grad()
    def calibrate(self, scale: float, shift: float) -> None:
        """Scale the logits, and shift that of the correct class. In the weights, this goes wherever the model does."""
        layer = _output_layer(self.heads[0])
        layer.weight.mul_(scale)
        layer.bias.mul_(scale)[0].add_(shift)

    def new_head(self, outputs: int) -> nn.Module:
        """Like the head for the classes, but with an untrained output layer."""
        head = deepcopy(self.heads[0])
        layer = nn.Linear(_output_layer(head).in_features, outputs, device=self.device)
        return nn.Sequential(*list(head)[:-1], layer) if isinstance(head, nn.Sequential) else layer

    def feature_vectors(self, batch: Sequence[Example]) -> list[torch.Tensor]:
        columns = zip(*(example.features for example in batch), strict=True)
        return [
            self.joined([code.as_input(np.concatenate(arrays))])
            for code, arrays in zip(self.features, columns, strict=True)
        ]

    def joined(self, arrays: Sequence[np.ndarray]) -> torch.Tensor:
        return on_device(np.concatenate(arrays), self.device)


def _output_layer(head: Any) -> Any:
    return head[-1] if isinstance(head, nn.Sequential) else head


def summed_cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits.float(), targets, ignore_index=MASKED, reduction="sum")


def tanh_head(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
