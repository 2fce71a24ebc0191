import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from gedprep.detect.models.dropout import Dropout
from gedprep.detect.models.labeller import _WordLoss
from gedprep.detect.models.recurrent import BiLSTM
from gedprep.detect.training.optimizers import AdaDelta, clear_spent_momentum


def pytorch_states(ours, inputs, lengths):
    """nn.LSTM with the same weights. It has the candidate third and the output gate last."""
    reference = torch.nn.LSTM(inputs.shape[1], ours.size, bidirectional=True).double()
    joined = torch.cat([ours.input_weights, ours.frozen_input_weights], 1)
    weights = {}
    for direction, suffix in enumerate(["l0", "l0_reverse"]):
        own = {
            "weight_ih": joined.chunk(2)[direction],
            "weight_hh": ours.state_weights[direction].T,
            "bias_ih": ours.biases.chunk(2)[direction],
            "bias_hh": torch.zeros(4 * ours.size).double(),
        }
        weights |= {f"{name}_{suffix}": torch.cat([own[name].chunk(4)[i] for i in (0, 1, 3, 2)]) for name in own}
    packed = pack_sequence(inputs.split(lengths), enforce_sorted=False)
    return torch.cat(unpack_sequence(torch.func.functional_call(reference, weights, (packed,))[0]))


@settings(max_examples=20)
@given(st.lists(st.integers(1, 7), min_size=1, max_size=5))
def test_states_and_gradients_are_those_of_pytorchs_lstm(lengths):
    torch.manual_seed(0)
    ours = BiLSTM(3, 4, frozen_inputs=2).double()
    inputs = torch.randn(sum(lengths), 5, dtype=torch.float64, requires_grad=True)
    projected = ours.project(inputs[:, :3], inputs[:, 3:])
    states = torch.cat(ours(projected, np.arange(len(inputs)), np.array(lengths)), 1)
    expected = pytorch_states(ours, inputs, lengths)
    torch.testing.assert_close(states, expected)
    direction, leaves = torch.randn_like(states), [inputs, *ours.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(own, leaves, direction) for own in (states, expected)))


def test_the_language_model_loss_is_cross_entropy():
    logits, targets = torch.randn(6, 9, requires_grad=True), torch.tensor([0, 8, 3, 3, 1, 2])
    ours, expected = (
        _WordLoss.apply(logits, targets),
        torch.nn.functional.cross_entropy(logits, targets, reduction="sum"),
    )
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(0.1 * loss, logits) for loss in (ours, expected)))


def test_adadelta_is_pytorchs_with_tensorflows_constants():
    start = torch.randn(300, 300)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.clone())
    optimizers = AdaDelta([ours], 0.7), torch.optim.Adadelta([theirs], 0.7, rho=0.95, eps=1e-8)
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(300, 300)
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours - start, theirs - start, atol=1e-6, rtol=1e-3)


def test_sparse_adadelta_moves_the_rows_that_were_used_as_dense_would():
    tables = [torch.nn.Embedding.from_pretrained(torch.ones(4, 2), freeze=False, sparse=s) for s in (True, False)]
    for table in tables:
        optimizer = AdaDelta(table.parameters(), 1.0)
        for _ in range(3):
            table(torch.tensor([1, 3, 1])).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    torch.testing.assert_close(tables[0].weight, tables[1].weight, atol=0, rtol=0)
    assert (tables[0].weight[:, 0] < 1).tolist() == [False, True, False, True]


def test_clearing_spent_momentum_leaves_no_subnormal_number_and_changes_no_weight():
    start = torch.randn(50)
    cleared, plain = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.clone())
    optimizers = [torch.optim.AdamW([weights], 0.01, fused=True) for weights in (cleared, plain)]
    for step in range(1000):
        cleared.grad = plain.grad = start * (step == 0)
        for optimizer in optimizers:
            optimizer.step()
        if step % 100 == 0:
            clear_spent_momentum(optimizers[0])
    assert torch.equal(cleared, plain)
    assert not optimizers[0].state[cleared]["exp_avg"].any()
    assert optimizers[1].state[plain]["exp_avg"].any()


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_at_every_position_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropped = Dropout(share)(torch.ones(20_000, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([share] * 4, abs=0.015)
    assert dropped.mean().item() == pytest.approx(1, abs=0.015)
    assert Dropout(share).eval()(torch.ones(9)).tolist() == [1] * 9
