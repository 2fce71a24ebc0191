"""A training run's state on disk, so that it can carry on after a kill."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from gedprep.core.files import atomic_output


@dataclass
class RunState:
    """How far a run has come. `epoch` and `batch` count what is finished."""

    epoch: int = 0
    batch: int = 0
    steps: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    rate_factor: float = 1.0
    stale_epochs: int = 0
    best_epoch: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)


def trained_weights(network: nn.Module) -> dict[str, torch.Tensor]:
    return {name: weights.detach() for name, weights in network.named_parameters() if weights.requires_grad}


def save_checkpoint(
    path: Path, run_state: RunState, network: nn.Module, optimizer: torch.optim.Optimizer, best: dict[str, torch.Tensor]
) -> None:
    sections = {"weights": trained_weights(network), "best": best, **optimizer.state_dict()["state"]}
    tensors = {f"{section}/{name}": own[name].contiguous() for section, own in sections.items() for name in own}
    with atomic_output(path) as draft:
        save_file(tensors, draft, {"standing": json.dumps(asdict(run_state))})


def load_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[RunState, dict[str, torch.Tensor]]:
    """Restore the network and the optimiser, and return the run_state and the best weights so far."""
    sections: dict[str, dict[str, torch.Tensor]] = {"best": {}}
    with safe_open(path, "pt") as file:
        run_state = RunState(**json.loads(file.metadata()["standing"]))
        for key in file.keys():  # noqa: SIM118 - not a dict
            section, _, name = key.partition("/")
            sections.setdefault(section, {})[name] = file.get_tensor(key).clone()
    network.load_state_dict(sections.pop("weights"), strict=False)
    best = sections.pop("best")
    state = {int(number): tensors for number, tensors in sections.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    return run_state, best
