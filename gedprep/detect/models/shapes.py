"""Few shapes of matrix, since on a CPU oneDNN compiles a bfloat16 kernel for each, and keeps it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

_SIGNIFICANT_BITS = 4


def rounded(rows: Any) -> Any:
    """Up, by an eighth at most. It takes an array too."""
    step = 1 << np.maximum(np.frexp(rows)[1] - _SIGNIFICANT_BITS, 0)
    return -(-rows // step) * step


def padded(matrix: torch.Tensor) -> torch.Tensor:
    """With rows of zeros after its own, where that spares a kernel."""
    if not (matrix.is_cpu and torch.is_autocast_enabled("cpu")):
        return matrix
    return torch.nn.functional.pad(matrix, (0, 0, 0, rounded(len(matrix)) - len(matrix)))


def on_padded(layer: Callable[[torch.Tensor], torch.Tensor], matrix: torch.Tensor) -> torch.Tensor:
    return layer(padded(matrix))[: len(matrix)]
