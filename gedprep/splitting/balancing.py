"""Dealing groups out to parts, so that each gets its share of rows and the corpus's error rate."""

import math
from collections.abc import Sequence

import numpy as np

from gedprep.splitting.grouping import Groups

_CHUNK = 8192


def deal(groups: Groups, shares: Sequence[float]) -> np.ndarray:
    """Each group's part. Large groups go first, each to the part where it does least harm to both balances."""
    total = int(groups.rows.sum())
    targets = [share * total for share in shares]
    # How many more errors a group has than its length predicts. These sum to zero in a part with the corpus's rate.
    excess = groups.errors - groups.tokens * groups.errors.sum() / max(groups.tokens.sum(), 1)
    excess *= np.sqrt(np.mean(groups.rows**2.0) / max(np.mean(excess**2), 1e-9))
    # The jitter lets the seed matter even where no two groups have the same size.
    order = np.argsort(-groups.rows * (1 + groups.keys / 2.0**65), kind="stable")
    filled, surplus = [0] * len(shares), [0.0] * len(shares)
    room = [math.ceil(target) for target in targets]
    parts = np.zeros(len(order), np.int32)
    left, empty, everyone = len(order), len(shares), range(len(shares))
    for chunk in np.array_split(order, len(order) // _CHUNK + 1):
        chosen = []
        for rows, extra in zip(groups.rows[chunk].tolist(), excess[chunk].tolist(), strict=True):
            if left <= empty:
                open_parts = [part for part in everyone if not filled[part]]
            else:
                open_parts = [part for part in everyone if filled[part] + rows <= room[part]]
            # The growth of both squared imbalances.
            _, part = min(
                [
                    ((rows * (2 * filled[part] + rows) + extra * (2 * surplus[part] + extra)) / targets[part], part)
                    for part in open_parts
                ]
                or [(filled[part] - targets[part], part) for part in everyone]
            )
            left, empty = left - 1, empty - (not filled[part])
            filled[part] += rows
            surplus[part] += extra
            chosen.append(part)
        parts[chunk] = chosen
    return parts
