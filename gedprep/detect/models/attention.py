"""Attention for a CPU, where PyTorch's own multiplies in float32 and is four times slower than this in bfloat16."""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface

from gedprep.detect.models.dropout import dropout as drop

_NAME = "gedprep"
_SDPA = AttentionInterface()["sdpa"]


def use_cpu_attention(model: Any) -> None:
    """Another device, and a model with a special kind of attention, still get PyTorch's."""
    if model.config._attn_implementation == "sdpa":
        AttentionInterface.register(_NAME, _attention)
        AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
        model.set_attn_implementation(_NAME)


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    special = any(options.get(name) is not None for name in ("is_causal", "position_bias", "softcap"))
    plain = not (special or getattr(module, "is_causal", True)) and query.shape == key.shape
    if not (plain and query.is_cpu and (dropout or value.dtype == torch.bfloat16)):
        return _SDPA(module, query, key, value, attention_mask, dropout=dropout, scaling=scaling, **options)
    scores = (query * (scaling or query.shape[-1] ** -0.5)) @ key.contiguous().mT
    if attention_mask is not None:
        # A finite number, so that a row of padding alone gives no NaN.
        bias = torch.where(attention_mask, 0, -1e30) if attention_mask.dtype == torch.bool else attention_mask
        scores = scores + bias.to(scores.dtype)
    return (drop(scores.softmax(-1), dropout) @ value).transpose(1, 2).contiguous(), None
