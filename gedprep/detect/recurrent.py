"""A bi-LSTM over sequences that lie end to end in one matrix."""

import math

import numpy as np
import torch
from torch import nn


class BiLSTM(nn.Module):
    """Computes what `nn.LSTM` does, with TensorFlow's initialisation.

    `nn.LSTM` is several times slower on a CPU: it cannot leave out the gradient of a wide frozen input, and its fast
    kernels do not take sequences of different lengths.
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
        """What each item adds to the gates."""
        gates = nn.functional.linear(inputs, self.input_weights, self.biases).float()
        if frozen is None or self.frozen_input_weights is None:
            return gates
        return gates + nn.functional.linear(frozen, self.frozen_input_weights)

    def forward(self, projected: torch.Tensor, items: np.ndarray, lengths: np.ndarray) -> tuple[torch.Tensor, ...]:
        """Each direction's state at each of `items`, which are rows of `projected`."""
        owners = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(items)) - (np.cumsum(lengths) - lengths)[owners]
        # By time, and then longest sequence first, so that those still running are always the first ones.
        times = (positions, lengths[owners] - 1 - positions)
        orders = np.stack([np.lexsort((owners, -lengths[owners], time)) for time in times])
        rows = torch.from_numpy(2 * items[orders] + [[0], [1]]).to(projected.device)
        gates = projected.view(-1, 4 * self.size).index_select(0, rows.flatten()).unflatten(0, (2, -1))
        with torch.autocast(projected.device.type, enabled=False):
            states = self._recur(gates.split(np.bincount(positions).tolist(), 1))
        places = torch.from_numpy(np.argsort(orders)).to(projected.device)
        return tuple(own.index_select(0, at) for own, at in zip(states.unbind(), places, strict=True))

    def _recur(self, steps: tuple[torch.Tensor, ...]) -> torch.Tensor:
        states: list[torch.Tensor] = []
        cell = steps[0].new_zeros(2, steps[0].shape[1], self.size)
        for gates in steps:
            running = gates.shape[1]
            if states:
                gates = torch.baddbmm(gates, states[-1][:, :running], self.state_weights)
            shares, candidate = gates.split([3 * self.size, self.size], -1)
            admit, keep, show = shares.sigmoid().chunk(3, -1)
            cell = keep * cell[:, :running] + admit * candidate.tanh()
            states.append(show * cell.tanh())
        return torch.cat(states, 1)
