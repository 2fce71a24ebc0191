import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from gedprep.detect.models.labeller import word_loss
from gedprep.detect.models.network import tanh_head
from gedprep.detect.models.recurrent import BiLSTM
from gedprep.detect.models.shapes import rounded


def pytorch_states(ours, inputs, lengths):
    """nn.LSTM with the same weights. It has the candidate third and the output gate last."""
    reference = torch.nn.LSTM(inputs.shape[1], ours.size, bidirectional=True).double()
    joined = torch.cat([ours.input_weights, ours.frozen_input_weights], 1)
    weights = {}
    for direction, suffix in enumerate(["l0", "l0_reverse"]):
        parts = {
            "weight_ih": joined.chunk(2)[direction],
            "weight_hh": ours.state_weights[direction].T,
            "bias_ih": ours.biases.chunk(2)[direction],
            "bias_hh": torch.zeros(4 * ours.size).double(),
        }
        weights |= {f"{name}_{suffix}": torch.cat([parts[name].chunk(4)[i] for i in (0, 1, 3, 2)]) for name in parts}
    packed = pack_sequence(inputs.split(lengths), enforce_sorted=False)
    return torch.cat(unpack_sequence(torch.func.functional_call(reference, weights, (packed,))[0]))


@settings(max_examples=20)
@given(st.lists(st.integers(1, 7), min_size=1, max_size=5))
@example([3] * 17 + [5] * 18 + [1] * 2)
def test_states_and_gradients_are_those_of_pytorchs_lstm(lengths):
    torch.manual_seed(0)
    ours = BiLSTM(3, 4, frozen_inputs=2).double()
    inputs = torch.randn(sum(lengths), 5, dtype=torch.float64, requires_grad=True)
    projected = ours.project(inputs[:, :3], inputs[:, 3:])
    states = torch.cat(ours(projected, np.arange(len(inputs)), np.array(lengths)), 1)
    expected = pytorch_states(ours, inputs, lengths)
    torch.testing.assert_close(states, expected)
    direction, leaves = torch.randn_like(states), [inputs, *ours.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(output, leaves, direction) for output in (states, expected)))


def test_any_number_of_rows_takes_one_of_few_shapes():
    rows = np.arange(1, 4097)
    assert (rows <= rounded(rows)).all() and (rounded(rows) <= 1.125 * rows).all()
    assert len(set(rounded(rows))) == 80


@pytest.mark.parametrize("padding", [False, True])
def test_the_language_model_loss_is_cross_entropy(padding):
    head, states = tanh_head(4, 5, 9).double(), torch.randn(66, 4, dtype=torch.float64, requires_grad=True)
    targets = torch.tensor([0, 8, 3, 3, 1, 2] * 11)
    # Autocast pads matrices, but leaves float64 as it is.
    with torch.autocast("cpu", enabled=padding):
        ours = word_loss(head, states, targets)
    expected = torch.nn.functional.cross_entropy(head(states), targets, reduction="sum").float()
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(0.1 * loss, [states, *head.parameters()]) for loss in (ours, expected))
    )
