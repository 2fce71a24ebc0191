"""Dropout that is cheap on a CPU, where PyTorch draws a whole random number for each value."""

import torch
from torch import nn


def dropout(values: torch.Tensor, p: float) -> torch.Tensor:
    if not (p and values.is_cpu):
        return nn.functional.dropout(values, p)
    draws = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    kept = draws[: values.numel()].view(values.shape) >= int(p * 2**16) - 2**15
    return (values * kept.view(torch.uint8).to(values.dtype)).mul_(1 / (1 - p))


class Dropout(nn.Module):
    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return dropout(values, self.p) if self.training else values


def replace_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p))
