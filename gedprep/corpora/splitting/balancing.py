"""Dealing groups out to parts, so that each gets its share of rows and the corpus's error rate.

The deal looks at sizes alone, and a few swaps then even out the error rate. Choosing every group's part by its errors
would balance as well, but would fill a small test part with average sentences.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from gedprep.corpora.splitting.grouping import Groups

# Swapping stops once every part is this close, as a share, to its rows and its errors.
_TOLERANCE = 0.005
# Being 1% out in rows is as bad as being this many per cent out in errors.
_ROW_WEIGHT = 5
_SWAPPABLE, _SWAPPABLE_FROM_ONE_PART, _MOST_SWAPS = 2048, 128, 1000


def deal(groups: Groups, shares: Sequence[float]) -> np.ndarray:
    """Each group's part."""
    targets = np.array(shares) * groups.rows.sum()
    parts = _by_size(groups, targets.tolist())
    # How many more errors a group has than its length predicts, in rows' worth. A balanced part's add up to zero.
    expected = groups.tokens * groups.errors.sum() / max(groups.tokens.sum(), 1)
    excess = (groups.errors - expected) * groups.rows.sum() / max(groups.errors.sum(), 1)
    loads = np.stack([groups.rows * _ROW_WEIGHT, excess])
    imbalance = np.stack([np.bincount(parts, load, len(targets)) for load in loads])
    imbalance[0] -= targets * _ROW_WEIGHT
    # Groups stand in random order, so the first are a fair sample.
    _swap(parts[:_SWAPPABLE], loads[:, :_SWAPPABLE], imbalance, targets)
    return parts


def _by_size(groups: Groups, targets: list[float]) -> np.ndarray:
    """Large groups first, each to the part that is least full. Every part starts with one."""
    # The jitter lets the seed matter even where no two groups have the same size.
    order = np.argsort(-groups.rows * (1 + groups.keys / 2.0**65), kind="stable")
    parts = np.zeros(len(order), np.int32)
    queue = [(0.0, -target, part, 0) for part, target in enumerate(targets)]
    heapq.heapify(queue)
    for group in order:
        _, precedence, part, filled = queue[0]
        filled += int(groups.rows[group])
        parts[group] = part
        heapq.heapreplace(queue, (filled / targets[part], precedence, part, filled))
    return parts


def _swap(parts: np.ndarray, loads: np.ndarray, imbalance: np.ndarray, targets: np.ndarray) -> None:
    """Again and again, make the best swap for the worst part that has a good one."""
    settled = np.zeros(len(targets), bool)
    for _ in range(_MOST_SWAPS):
        badness = np.abs(imbalance / targets).max(axis=0) * ~settled
        if badness.max() <= _TOLERANCE:
            return
        part = badness.argmax()
        ours = np.flatnonzero(parts == part)[:_SWAPPABLE_FROM_ONE_PART]
        gained = loads[:, None, :] - loads[:, ours, None]
        change = (gained * (gained + 2 * imbalance[:, part, None, None])).sum(axis=0) / targets[part] ** 2
        change += (gained * (gained - 2 * imbalance[:, None, parts])).sum(axis=0) / targets[parts] ** 2
        if not len(ours) or change.min() > -1e-12:
            settled[part] = True
            continue
        row, other = np.unravel_index(change.argmin(), change.shape)
        imbalance[:, part] += gained[:, row, other]
        imbalance[:, parts[other]] -= gained[:, row, other]
        parts[ours[row]], parts[other] = parts[other], part
        settled[:] = False
