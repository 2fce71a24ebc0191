"""The device, and the precision that it is fast in."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch

from gedprep.core.errors import GedprepError, check_choice

DEVICES = ("auto", "cpu", "cuda", "mps")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    # bfloat16 has the range of float32, so unlike float16 it needs no loss scaling.
    bf16: bool

    @classmethod
    def choose(cls, name: str) -> "Hardware":
        check_choice("--device", name, DEVICES)
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        if name == "auto":
            name = next(device for device in present if present[device])
        if not present[name]:
            raise GedprepError(f"PyTorch finds no {name} device here; use --device cpu or auto")
        if name == "cuda":
            return cls(torch.device(name), torch.cuda.is_bf16_supported(including_emulation=False))
        # oneDNN compiles a bfloat16 kernel for each shape of matrix, and by default forgets them too soon.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
        # Other processors emulate bfloat16, more slowly than they compute in float32.
        return cls(torch.device(name), name == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16")))

    def with_precision(self, precision: str) -> "Hardware":
        return Hardware(self.device, self.bf16 and precision != "fp32")

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp32"

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext()
