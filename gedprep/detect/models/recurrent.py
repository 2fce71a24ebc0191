"""A bi-LSTM over sequences that lie end to end in one matrix."""

import math
from typing import Any

import numpy as np
import torch
from torch import nn

from gedprep.detect.hardware import on_device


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
        gates = nn.functional.linear(inputs, self.input_weights, self.biases)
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
        rows = on_device(2 * items[orders] + [[0], [1]], projected.device)
        gates = projected.view(-1, 4 * self.size).index_select(0, rows.flatten()).unflatten(0, (2, -1))
        with torch.autocast(projected.device.type, enabled=False):
            states = _Recurrence.apply(gates, self.state_weights, np.bincount(positions).tolist())
        places = on_device(np.argsort(orders), projected.device)
        return tuple(own.index_select(0, at) for own, at in zip(states.unbind(), places, strict=True))


class _Recurrence(torch.autograd.Function):
    """The loop over time, for both directions at once. `running` is the number of sequences at each step.

    Its gradient is written out, so that all that does not depend on the next step is done once, outside the loop.
    Matrices are multiplied in the precision of `inputs`; the cell is kept in that of `weights`.
    """

    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, weights: torch.Tensor, running: list[int]) -> torch.Tensor:
        size = weights.shape[1]
        gates = inputs.to(weights.dtype, copy=True)
        weights = weights.to(inputs.dtype)
        cells, states, cells_before, states_before = (gates.new_zeros(2, gates.shape[1], size) for _ in range(4))
        start = before = 0
        for count in running:
            now = slice(start, start + count)
            if start:
                cells_before[:, now] = cells[:, before : before + count]
                states_before[:, now] = states[:, before : before + count]
                gates[:, now].add_(torch.bmm(states_before[:, now].to(weights.dtype), weights))
            admit, keep, show = gates[:, now, : 3 * size].sigmoid_().chunk(3, -1)
            candidate = gates[:, now, 3 * size :].tanh_()
            cells[:, now] = cell = (keep * cells_before[:, now]).addcmul_(admit, candidate)
            states[:, now] = cell.tanh_().mul_(show)
            before, start = start, start + count
        context.running = running
        context.save_for_backward(gates, cells, cells_before, states_before, weights)
        return states

    @staticmethod
    def backward(context: Any, *outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        gates, cells, cells_before, states_before, weights = context.saved_tensors
        admit, keep, show, candidate = gates.chunk(4, -1)
        squashed = cells.tanh()
        cell_per_state = show * (1 - squashed.square())
        # How the cell, or for the output gate the state, moves with each gate's input.
        sigmoid_slopes = ((admit, candidate), (keep, cells_before), (show, squashed))
        slopes = [*(gate * (1 - gate) * other for gate, other in sigmoid_slopes), admit * (1 - candidate.square())]
        by_state, by_cell = outputs[0].clone(), torch.zeros_like(cells)
        by_gates = torch.empty_like(gates, dtype=weights.dtype)
        transposed = weights.mT.contiguous()
        end = gates.shape[1]
        for step, count in reversed(list(enumerate(context.running))):
            now = slice(end - count, end)
            state = by_state[:, now]
            cell = by_cell[:, now].addcmul_(state, cell_per_state[:, now])
            parts = [slope[:, now] * own for slope, own in zip(slopes, (cell, cell, state, cell), strict=True)]
            by_gates[:, now] = own_gates = torch.cat(parts, -1).to(weights.dtype)
            end -= count
            if step:
                before = slice(end - context.running[step - 1], end - context.running[step - 1] + count)
                by_state[:, before].add_(torch.bmm(own_gates, transposed))
                by_cell[:, before] = cell * keep[:, now]
        return by_gates, torch.bmm(states_before.to(weights.dtype).mT, by_gates), None
