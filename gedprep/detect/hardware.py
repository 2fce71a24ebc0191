"""The device, and the precision that it is fast in."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gedprep.core.errors import GedprepError
from gedprep.detect.batching import GPU_INFERENCE_TOKENS, INFERENCE_TOKENS


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    # bfloat16 has the range of float32, so unlike float16 it needs no loss scaling.
    bf16: bool

    @classmethod
    def choose(cls, name: str) -> "Hardware":
        if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", name):
            raise GedprepError(f"--device must be one of auto, cpu, cuda, cuda:N, mps, not {name!r}")
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        if name == "auto":
            name = next(device for device in present if present[device])
        kind, _, number = name.partition(":")
        if not present[kind] or (number and int(number) >= torch.cuda.device_count()):
            raise GedprepError(f"PyTorch finds no {name} device here; use --device cpu or auto")
        if kind == "cuda":
            device = torch.device(f"{kind}:{int(number)}" if number else kind)
            with torch.cuda.device(device):
                return cls(device, torch.cuda.is_bf16_supported(including_emulation=False))
        # oneDNN compiles a bfloat16 kernel for each shape of matrix, and by default forgets them too soon.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
        # Other processors emulate bfloat16, more slowly than they compute in float32.
        return cls(torch.device(name), name == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16")))

    def with_precision(self, precision: str) -> "Hardware":
        return Hardware(self.device, self.bf16 and precision != "fp32")

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp32"

    @property
    def batch_tokens(self) -> int:
        """The positions in a batch for prediction."""
        return INFERENCE_TOKENS if self.device.type == "cpu" else GPU_INFERENCE_TOKENS

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext()


def on_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, a copy to a GPU does not wait for the work before it."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
