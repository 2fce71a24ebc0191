"""A bi-LSTM over sequences that lie end to end in one matrix."""

import math

import numpy as np
import torch
from torch import nn

from gedprep.detect.hardware import on_device
from gedprep.detect.models.shapes import padded, rounded


class BiLSTM(nn.Module):
    """Computes what `nn.LSTM` does, with TensorFlow's initialisation.

    `nn.LSTM` cannot leave out the gradient of a wide frozen input, which makes it slower on BERT's vectors in bfloat16.
    `benchmarks/lstm.py` compares the two.
    """

    def __init__(self, inputs: int, size: int, frozen_inputs: int = 0) -> None:
        super().__init__()
        bound = math.sqrt(6 / (inputs + frozen_inputs + 5 * size))

        def glorot(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))

        self.size = size
        # For each direction in turn: the input, forget and output gates, and the candidate.
        self.input_weights = glorot(8 * size, inputs)
        self.frozen_input_weights = glorot(8 * size, frozen_inputs) if frozen_inputs else None
        self.state_weights = glorot(2, size, 4 * size)
        self.biases = nn.Parameter(torch.tensor([0.0, 1.0, 0.0, 0.0]).repeat_interleave(size).repeat(2))

    def project(self, inputs: torch.Tensor, frozen: torch.Tensor | None = None) -> torch.Tensor:
        """What each item adds to the gates. Rows of padding may follow."""
        gates = nn.functional.linear(padded(inputs), self.input_weights, self.biases)
        if frozen is None or self.frozen_input_weights is None:
            return gates
        return gates + nn.functional.linear(padded(frozen), self.frozen_input_weights)

    def forward(self, projected: torch.Tensor, items: np.ndarray, lengths: np.ndarray) -> tuple[torch.Tensor, ...]:
        """Each direction's state at each of `items`, which are rows of `projected`."""
        owners = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(items)) - (np.cumsum(lengths) - lengths)[owners]
        # A few sequences run on past their ends, and those states go unused.
        running = rounded(np.bincount(positions))
        # By time, and then longest sequence first, so that those still running are always the first ones.
        times = np.stack([positions, lengths[owners] - 1 - positions])
        places = (np.cumsum(running) - running)[times] + np.argsort(np.argsort(-lengths, stable=True))[owners]
        rows = np.zeros((2, running.sum()), np.int64)
        np.put_along_axis(rows, places, 2 * items + [[0], [1]], 1)
        gates = projected.view(-1, 4 * self.size).index_select(0, on_device(rows.ravel(), projected.device))
        with torch.autocast(projected.device.type, enabled=False):
            states = _recurrence(gates.unflatten(0, (2, -1)), self.state_weights, running.tolist())
        wanted = on_device(places, projected.device)
        return tuple(direction.index_select(0, at) for direction, at in zip(states.unbind(), wanted, strict=True))


def _recurrence(inputs: torch.Tensor, weights: torch.Tensor, running: list[int]) -> torch.Tensor:
    """The loop over time, for both directions at once. `running` is the number of sequences at each step.

    Matrices are multiplied in the precision of `inputs`; the cell is kept in that of `weights`.
    """
    size, states = weights.shape[1], []
    state = cell = weights.new_zeros(2, running[0], size)
    weights = weights.to(inputs.dtype)
    for count, step_inputs in zip(running, inputs.split(running, 1), strict=True):
        summed = torch.baddbmm(step_inputs, state[:, :count].to(weights.dtype), weights).to(cell.dtype)
        gates, candidate = summed.split([3 * size, size], -1)
        input_gate, forget_gate, output_gate = gates.sigmoid().chunk(3, -1)
        cell = torch.addcmul(forget_gate * cell[:, :count], input_gate, candidate.tanh())
        states.append(state := output_gate * cell.tanh())
    return torch.cat(states, 1)
