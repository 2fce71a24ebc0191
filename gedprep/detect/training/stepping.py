"""One update of the weights, from a batch that processes and passes may share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import numpy as np
import torch

from gedprep.core.fingerprints import digest
from gedprep.detect.models.network import Example
from gedprep.detect.runtimes.own_network import NetworkDetector
from gedprep.detect.training.checkpoint import Weights, copied, trained_weights
from gedprep.detect.training.optimizers import clip_gradients, flush_denormals, make_optimizer
from gedprep.detect.training.processes import Processes

_STEPS_BETWEEN_FLUSHES = 100


class Stepper:
    def __init__(self, detector: NetworkDetector, processes: Processes) -> None:
        self._network, self._settings, self._hardware = detector.network, detector.settings, detector.hardware
        self._processes = processes
        self.optimizer = make_optimizer(self._network, self._settings, dense=processes.count > 1)
        self._shared = processes.shared(self._network)
        self._weights = trained_weights(self._network)
        self.average: Weights = copied(self._weights, detector.hardware.device) if self._settings.averaging else {}
        # It stays on the device, since reading it would wait for all the work that is queued there.
        self._loss = torch.zeros((), device=self._hardware.device)

    def step(self, batch: Sequence[Example], number: int, rate: float, mean_tokens: float) -> None:
        settings, processes = self._settings, self._processes
        rank = () if processes.leads else (processes.rank,)
        torch.manual_seed(digest(settings.seed, number, *rank))
        share = _shares(batch, processes.count)[processes.rank]
        # AdaDelta takes the sum, as in the papers. Adam and its gradient limit expect a mean over tokens.
        scale = processes.count / (1 if settings.optimizer == "adadelta" else mean_tokens)
        # A process with no share must still join the exchange of gradients.
        parts = [part for part in _shares(share, settings.accumulation) if part] or [batch[:1]]
        for part in parts:
            with nullcontext() if part is parts[-1] else processes.holding_gradients(self._shared):
                with self._hardware.autocast():
                    loss = self._shared(part) * (1 if share else 0)
                (loss * scale).backward()
            self._loss += loss.detach()
        if settings.max_gradient_norm:
            clip_gradients(self.optimizer, settings.max_gradient_norm)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        if number % _STEPS_BETWEEN_FLUSHES == 0:
            flush_denormals(self.optimizer)
        # Early on the average is short, so that the untrained weights soon leave it.
        decay = min(settings.averaging, (1 + number) / (10 + number))
        for name, average in self.average.items():
            average.lerp_(self._weights[name], 1 - decay)

    def take_loss(self) -> float:
        """Of all processes, since the last call."""
        loss = self._loss.item()
        self._loss.zero_()
        return float(np.sum(self._processes.gathered(loss)))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within the block, the network has the weights that would be saved."""
        latest = copied(self._weights) if self.average else {}
        self._network.load_state_dict(self.average, strict=False)
        yield
        self._network.load_state_dict(latest, strict=False)


def _shares(batch: Sequence[Example], count: int) -> list[Sequence[Example]]:
    """Runs of neighbours, so that few passages are read twice."""
    return [batch[len(batch) * at // count : len(batch) * (at + 1) // count] for at in range(count)]
