"""The one training loop."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from gedprep.core.errors import GedprepError
from gedprep.core.fingerprints import digest
from gedprep.core.summary import log, progress
from gedprep.detect.batching import training_batches
from gedprep.detect.detector import Detector, error_probabilities
from gedprep.detect.models.network import Example
from gedprep.detect.training.checkpoint import RunState, load_checkpoint, save_checkpoint, trained_weights
from gedprep.detect.training.optimizers import make_optimizer
from gedprep.scoring.scores import best_threshold, scores_at
from gedprep.table import Row

_WARMUP_SHARE = 0.06
_STALE_EPOCHS_BEFORE_DECAY = 3
_DECAY = 0.9
_MIN_STEPS_FACTOR_WITHOUT_A_HIT = 10
_SECONDS_BETWEEN_LINES = 120


class Fitting:
    """Trains `detector` in place, and leaves it with the weights and the threshold of its best epoch on dev.

    Batches follow from the seed and the epoch, and dropout from the seed and the step, so a run that resumes ends
    where an unbroken one would.
    """

    def __init__(self, detector: Detector, train: Sequence[Row], dev: Sequence[Row], checkpoint: Path) -> None:
        begun = time.monotonic()
        self.detector, self.network, self.settings = detector, detector.network, detector.settings
        self.train = detector.examples(train, keep=True, targets=True)
        self.dev = detector.examples(dev, keep=True)
        self.dev_labels = np.array([label for row in dev for label in row["labels"]], float)
        self.costs = [self.network.cost(example) for example in self.train]
        self.tokens = sum(example.length for example in self.train)
        self.epoch_steps = math.ceil(len(train) / self.settings.batch_size)
        self.epochs = self.settings.epochs
        if self.settings.schedule == "linear":
            self.epochs = max(self.epochs, math.ceil(self.settings.min_steps / self.epoch_steps))
        self.optimizer = make_optimizer(self.network, self.settings)
        self.checkpoint = checkpoint
        self.run_state = RunState()
        self.best: dict[str, torch.Tensor] = {}
        if checkpoint.exists():
            self.run_state, self.best = load_checkpoint(checkpoint, self.network, self.optimizer)
            log.info(f"train: continuing in epoch {self.run_state.epoch + 1}, after {self.run_state.steps:,} steps")
        self._clock_zero = begun - self.run_state.seconds
        self._first_step = self.run_state.steps
        self._started = self._saved = self._reported = time.monotonic()

    def run(self) -> RunState:
        run_state = self.run_state
        while run_state.epoch < self.epochs and run_state.stale_epochs < self.settings.patience:
            self._train_epoch()
            self._judge_epoch()
        self.network.load_state_dict(self.best, strict=False)
        self.detector.threshold = run_state.history[run_state.best_epoch - 1]["threshold"]
        run_state.seconds = time.monotonic() - self._clock_zero
        return run_state

    def _train_epoch(self) -> None:
        run_state = self.run_state
        batches = training_batches(self.costs, self.settings.batch_size, (self.settings.seed, run_state.epoch))
        self.network.train()
        for batch in progress(f"epoch {run_state.epoch + 1}", batches[run_state.batch :], unit="batches"):
            run_state.loss += self._step([self.train[index] for index in batch])
            run_state.batch += 1
            run_state.steps += 1
            now = time.monotonic()
            if now - self._saved >= self.settings.checkpoint_seconds:
                run_state.seconds = now - self._clock_zero
                save_checkpoint(self.checkpoint, run_state, self.network, self.optimizer, self.best)
                self._saved = time.monotonic()
            if now - self._reported >= _SECONDS_BETWEEN_LINES:
                self._report(f"epoch {run_state.epoch + 1}: batch {run_state.batch:,} of {len(batches):,}")

    def _step(self, batch: Sequence[Example]) -> float:
        torch.manual_seed(digest(self.settings.seed, self.run_state.steps))
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * self._rate_factor()
        with self.detector.hardware.autocast():
            loss = self.network.loss(batch)
        if not loss.isfinite():
            raise GedprepError("the loss is no longer finite; lower learning_rate, or normalise the :raw columns")
        # AdaDelta takes the sum, as in the papers. Adam and its gradient limit expect a mean over tokens.
        (loss if self.settings.optimizer == "adadelta" else loss * self.epoch_steps / self.tokens).backward()
        if self.settings.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.max_gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item()

    def _rate_factor(self) -> float:
        if self.settings.schedule == "plateau":
            return self.run_state.rate_factor
        done = (self.run_state.steps + 0.5) / (self.epochs * self.epoch_steps)
        return min(done / _WARMUP_SHARE, (1 - done) / (1 - _WARMUP_SHARE))

    def _judge_epoch(self) -> None:
        run_state = self.run_state
        result = {"epoch": run_state.epoch + 1, "loss": run_state.loss / self.tokens, **self._dev_scores()}
        run_state.epoch, run_state.batch, run_state.loss = run_state.epoch + 1, 0, 0.0
        run_state.history.append(result)
        best_f05 = run_state.history[run_state.best_epoch - 1]["f05"] if run_state.best_epoch else -1
        if result["f05"] >= best_f05:
            run_state.best_epoch = run_state.epoch
            self.best = {name: weights.to("cpu", copy=True) for name, weights in trained_weights(self.network).items()}
        # A young model says "correct" everywhere, and on little data it stays young for many epochs.
        without_a_hit = best_f05 <= 0 and 1 in self.dev_labels
        young = run_state.steps <= self.settings.min_steps * (_MIN_STEPS_FACTOR_WITHOUT_A_HIT if without_a_hit else 1)
        run_state.stale_epochs = 0 if result["f05"] > best_f05 or young else run_state.stale_epochs + 1
        if run_state.stale_epochs > _STALE_EPOCHS_BEFORE_DECAY:
            run_state.rate_factor *= _DECAY
        self._report(
            f"epoch {run_state.epoch}: loss {result['loss']:.3f}, dev precision {result['precision']:.2%}, "
            f"recall {result['recall']:.2%}, F0.5 {result['f05']:.2%}"
        )

    def _dev_scores(self) -> dict[str, Any]:
        known = ~np.isnan(self.dev_labels)
        labels = self.dev_labels[known]
        probabilities = error_probabilities(np.concatenate(self.detector.class_probabilities(self.dev)))[known]
        threshold = self.settings.threshold
        if threshold == "dev":
            threshold = best_threshold(labels, probabilities)
        return {"threshold": threshold, **scores_at(threshold, labels, probabilities)}

    def _report(self, message: str) -> None:
        run_state = self.run_state
        self._reported = time.monotonic()
        last = min(self.epochs, run_state.epoch + self.settings.patience - run_state.stale_epochs)
        pace = (self._reported - self._started) / max(run_state.steps - self._first_step, 1)
        left = tqdm.format_interval(pace * ((last - run_state.epoch) * self.epoch_steps - run_state.batch))
        condition = "" if last in (self.epochs, run_state.epoch) else " unless dev improves"
        with tqdm.external_write_mode():
            log.info(f"{message}; {left} left{condition}")
