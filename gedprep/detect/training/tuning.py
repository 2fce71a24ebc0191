"""What dev rows decide: the threshold, and the calibration of probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gedprep.detect.detector import error_probabilities, softmax
from gedprep.detect.models.network import Example
from gedprep.detect.runtimes.own_network import NetworkDetector
from gedprep.detect.training.processes import Processes
from gedprep.detect.training.spool import Spool
from gedprep.scoring.scores import THRESHOLDS, best_threshold, lowest_threshold, scores_at

# Keeps the fit finite where a few dev tokens are told apart perfectly. It weighs as much as a token or two.
_PULL_TO_IDENTITY = 2.0
# A precision from fewer marks than this is too uncertain to promise.
_FEWEST_MARKS = 10


class DevSet:
    def __init__(self, detector: NetworkDetector, rows: Spool, processes: Processes) -> None:
        self._detector, self._processes, self._pools = detector, processes, rows.pools()
        labels = np.concatenate([np.array(row["labels"], np.float32) for row in rows.rows("labels")])
        self._known = ~np.isnan(labels)
        self.labels = labels[self._known]
        self._held = list(self._examples()) if len(self._pools) == 1 else None

    def logits(self) -> np.ndarray:
        """Of the labelled tokens. Each process computes a share."""
        matrices = []
        for examples in self._held or self._examples():
            shares = np.array_split(np.arange(len(examples)), self._processes.count)
            computed = self._detector.logits([examples[index] for index in shares[self._processes.rank]])
            matrices.append(
                np.concatenate([matrix for share in self._processes.gathered(computed) for matrix in share])
            )
        return np.concatenate(matrices)[self._known]

    def scores(self, logits: np.ndarray) -> dict[str, Any]:
        probabilities = error_probabilities(softmax(logits))
        threshold = self._detector.settings.threshold
        if false_alarm_rate := self._detector.settings.false_alarm_rate:
            threshold = lowest_threshold(self.labels, probabilities, false_alarm_rate)
        elif threshold == "dev":
            threshold = best_threshold(self.labels, probabilities)
        return {"threshold": threshold, **scores_at(threshold, self.labels, probabilities)}

    def conclusions(self, logits: np.ndarray) -> dict[str, Any]:
        """The calibration; and after it, the scores and each threshold's precision."""
        # A shift would move a threshold that the user fixed, such as the papers' 0.5.
        scale, shift = calibration(logits, self.labels, shifts=self._detector.settings.threshold == "dev")
        logits = _calibrated(logits, scale, shift)
        probabilities = error_probabilities(softmax(logits))
        curve = {f"{at:.2f}": scores_at(at, self.labels, probabilities) for at in THRESHOLDS}
        fewest = max(min(_FEWEST_MARKS, self.labels.sum()), 1)
        return {
            "calibration": {"scale": scale, "shift": shift},
            "dev_scores": self.scores(logits),
            "dev_precisions": {
                at: point["precision"] for at, point in curve.items() if point["tp"] + point["fp"] >= fewest
            },
        }

    def _examples(self) -> Iterator[list[Example]]:
        return (self._detector.examples(list(pool), keep=True) for pool in self._pools)


def calibration(logits: np.ndarray, labels: np.ndarray, *, shifts: bool) -> tuple[float, float]:
    """Platt's scaling: the scale of all logits, and the shift of the correct class's, that make `labels` likeliest."""
    from scipy.optimize import minimize

    if len(np.unique(labels)) < 2:
        return 1.0, 0.0
    exact, signs = logits.astype(np.float64), np.where(labels == 1, -1, 1)

    def loss(values: np.ndarray) -> float:
        scaled = _calibrated(exact, *values)
        log_odds = np.logaddexp.reduce(scaled[:, 1:], 1) - scaled[:, 0]
        pull = _PULL_TO_IDENTITY * (np.log(values[0]) ** 2 + values[1] ** 2)
        return (np.logaddexp(0, signs * log_odds).sum() + pull) / len(labels)

    bounds = [(0.2, 5), (-5, 5) if shifts else (0, 0)]
    scale, shift = minimize(loss, [1.0, 0.0], method="L-BFGS-B", bounds=bounds).x
    return round(float(scale), 4), round(float(shift), 4)


def _calibrated(logits: np.ndarray, scale: float, shift: float) -> np.ndarray:
    scaled = logits * scale
    scaled[:, 0] += shift
    return scaled
