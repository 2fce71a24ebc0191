"""Precision, recall and F0.5 from counts."""

from typing import Any

import numpy as np

from gedprep.scoring.results import Scores

THRESHOLDS = np.arange(1, 100) / 100
_SMOOTHED_OVER = 11


def precision_recall_f05(tp: Any, fp: Any, fn: Any) -> tuple[Any, Any, Any]:
    """Of numbers or arrays. 0/0 is 0."""
    return tp / np.maximum(tp + fp, 1), tp / np.maximum(tp + fn, 1), 5 * tp / np.maximum(5 * tp + 4 * fp + fn, 1)


def scores(tp: int, fp: int, fn: int) -> Scores:
    precision, recall, f05 = map(float, precision_recall_f05(tp, fp, fn))
    return {"precision": precision, "recall": recall, "f05": f05, "tp": int(tp), "fp": int(fp), "fn": int(fn)}


def scores_at(threshold: float, labels: np.ndarray, probabilities: np.ndarray) -> Scores:
    flagged, wrong = probabilities >= threshold, labels == 1
    return scores((flagged & wrong).sum(), (flagged & ~wrong).sum(), (~flagged & wrong).sum())


def best_threshold(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The peak of F0.5 as a running mean over thresholds, since the raw curve is flat and noisy on top.

    Among equals, the one nearest 0.5.
    """
    curve = np.array([scores_at(threshold, labels, probabilities)["f05"] for threshold in THRESHOLDS])
    padded = np.pad(curve, _SMOOTHED_OVER // 2, "edge")
    smooth = np.convolve(padded, np.ones(_SMOOTHED_OVER) / _SMOOTHED_OVER, "valid")
    # Beside a cliff the mean misleads, so only thresholds that are nearly the best in themselves compete.
    smooth[curve < curve.max() - 0.01] = -1
    best = THRESHOLDS[np.isclose(smooth, smooth.max())]
    return float(best[np.abs(best - 0.5).argmin()])


def lowest_threshold(labels: np.ndarray, probabilities: np.ndarray, false_alarm_rate: float) -> float:
    """The lowest that marks at most this share of the correct tokens; the highest, if none does."""
    correct = probabilities[labels == 0]
    allowed = (at for at in THRESHOLDS if (correct >= at).sum() <= false_alarm_rate * len(correct))
    return float(next(allowed, THRESHOLDS[-1]))
