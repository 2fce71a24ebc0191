"""Optimisers, with the defaults of the TensorFlow ones that the papers used."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from gedprep.detect.settings import Settings

_RHO, _EPSILON = 0.95, 1e-8
# Updating this many weights at a time keeps a CPU's work inside its cache.
_CHUNK = 1 << 16
# Too small to move a weight.
_NEGLIGIBLE_MOMENTUM = 1e-25


class AdaDelta(torch.optim.Optimizer):
    """Zeiler (2012). Unlike PyTorch's it takes sparse gradients, and like TensorFlow's then updates only their rows."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._step(weights, weights.grad, group["lr"])

    def _step(self, weights: torch.Tensor, gradient: torch.Tensor, rate: float) -> None:
        state = self.state[weights]
        if not state:
            state.update(gradients=torch.zeros_like(weights), updates=torch.zeros_like(weights))
        whole = (weights, state["gradients"], state["updates"])
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows = gradient.indices()[0]
            parts = [tensor.index_select(0, rows) for tensor in whole]
            _update(rate, gradient.values(), *parts)
            for tensor, part in zip(whole, parts, strict=True):
                tensor.index_copy_(0, rows, part)
            return
        size = _CHUNK if weights.is_cpu else weights.numel()
        for chunks in zip(*(tensor.view(-1).split(size) for tensor in (gradient.contiguous(), *whole)), strict=True):
            _update(rate, *chunks)


def _update(
    rate: float, gradient: torch.Tensor, weights: torch.Tensor, gradients: torch.Tensor, updates: torch.Tensor
) -> None:
    """`gradients` and `updates` are running means of squares."""
    gradients.lerp_(gradient.square(), 1 - _RHO)
    change = (gradients + _EPSILON).div_(updates + _EPSILON).rsqrt_().mul_(gradient)
    weights.sub_(change, alpha=rate)
    updates.lerp_(change.square_(), 1 - _RHO)


def clip_gradients(optimizer: torch.optim.Optimizer, limit: float) -> None:
    """For the next step. A fused optimiser divides as it goes, as it does for `GradScaler`, which spares a pass."""
    trained = [weights for group in optimizer.param_groups for weights in group["params"] if weights.grad is not None]
    if optimizer.defaults.get("fused"):
        norm = torch.stack([(flat := weights.grad.reshape(-1)) @ flat for weights in trained]).sum().sqrt()
        optimizer.grad_scale = (norm / limit).clamp(min=1)  # type: ignore[attr-defined]
    else:
        nn.utils.clip_grad_norm_(trained, limit)


def flush_denormals(optimizer: torch.optim.Optimizer) -> None:
    """A rare word's momentum decays into denormal numbers, on which Intel's processors are six times slower."""
    for state in optimizer.state.values():
        if "exp_avg" in state:
            torch.hardshrink(state["exp_avg"], _NEGLIGIBLE_MOMENTUM, out=state["exp_avg"])


def make_optimizer(network: nn.Module, settings: Settings, *, dense: bool = False) -> torch.optim.Optimizer:
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    on_mps = trained[0].device.type == "mps"
    if settings.optimizer != "adadelta" or settings.max_gradient_norm or on_mps or dense:
        for module in network.modules():
            if isinstance(module, nn.Embedding):
                module.sparse = False
    if settings.optimizer == "adadelta":
        return AdaDelta(trained, settings.learning_rate)
    groups = [
        {"params": [weights for weights in trained if weights.dim() > 1], "weight_decay": settings.weight_decay},
        {"params": [weights for weights in trained if weights.dim() <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, settings.learning_rate, fused=not on_mps)
