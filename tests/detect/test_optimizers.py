import pytest
import torch

from gedprep.detect.training.optimizers import AdaDelta, clip_gradients, flush_denormals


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


def test_flushing_denormals_leaves_no_subnormal_number_and_changes_no_weight():
    start = torch.randn(50)
    cleared, plain = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.clone())
    optimizers = [torch.optim.AdamW([weights], 0.01, fused=True) for weights in (cleared, plain)]
    for step in range(1000):
        cleared.grad = plain.grad = start * (step == 0)
        for optimizer in optimizers:
            optimizer.step()
        if step % 100 == 0:
            flush_denormals(optimizers[0])
    assert torch.equal(cleared, plain)
    assert not optimizers[0].state[cleared]["exp_avg"].any()
    assert optimizers[1].state[plain]["exp_avg"].any()


@pytest.mark.parametrize("fused", [False, True])
def test_clipping_is_pytorchs(fused):
    start = [torch.randn(30, 20), torch.randn(7)]
    ours, theirs = ([torch.nn.Parameter(weights.clone()) for weights in start] for _ in range(2))
    optimizers = torch.optim.AdamW(ours, 0.1, fused=fused), torch.optim.AdamW(theirs, 0.1)
    for size in (5, 0.001, 1, 0.01):
        for our, their in zip(ours, theirs, strict=True):
            our.grad = size * torch.randn_like(our)
            their.grad = our.grad.clone()
        clip_gradients(optimizers[0], 1.0)
        torch.nn.utils.clip_grad_norm_(theirs, 1.0)
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs)
