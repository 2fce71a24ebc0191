"""The linguistically weighted Damerau-Levenshtein alignment of Felice et al. (2016), step for step as ERRANT finds it.

The speed comes from aligning only what lies between the shared ends and near the diagonal, pricing all substitutions in
one array, and finding the spans that hold the same words by their hashes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from gedprep.core.edits import shared_ends

# The operation (S, I, D, or T and a length), the span in the source, and the span in the correction.
Operation = tuple[str, int, int, int, int]

_OTHER_LEMMA, _OTHER_CONTENT_POS, _OTHER_POS = 0.499, 0.25, 0.5
_MATCH, _SUBSTITUTE, _INSERT, _DELETE = 0, -1, -2, -3
_STEPS = {_MATCH: ("M", 1, 1), _SUBSTITUTE: ("S", 1, 1), _INSERT: ("I", 0, 1), _DELETE: ("D", 1, 0)}
LOWER, LEMMA, POS, IS_CONTENT = range(4)


class Words(NamedTuple):
    texts: Sequence[str]
    # A uint64 row for each word: the hash of its lower case, its lemma, its part of speech, and 1 for a content word.
    features: np.ndarray

    def between(self, start: int, end: int) -> "Words":
        return Words(self.texts[start:end], self.features[start:end])


def align(source: Words, target: Words) -> list[Operation]:
    """The operations other than matches."""
    # The path is traced from the end, and takes every match that it meets; so the shared end comes off first.
    tail, head = shared_ends(source.texts[::-1], target.texts[::-1])
    i, j = len(source.texts) - tail, len(target.texts) - tail
    path: list[Operation] = []
    moves = _best_moves(source.between(head, i), target.between(head, j)) if min(i, j) > head else []
    while i != j or i > head:
        if i > head and j > head:
            move = moves[i - head - 1][j - head - 1]
        elif i and j and source.texts[i - 1] == target.texts[j - 1]:
            move = _MATCH
        elif i and j and source.features[i - 1, LOWER] == target.features[j - 1, LOWER]:
            move = _SUBSTITUTE
        else:
            # Beside the shared start, the cost is just the difference in length.
            move = _INSERT if j > i else _DELETE
        name, up, left = _STEPS.get(move) or (f"T{move}", move, move)
        if move != _MATCH:
            path.append((name, i - up, i, j - left, j))
        i, j = i - up, j - left
    return path[::-1]


def _best_moves(source: Words, target: Words) -> list[list[int]]:
    """The last move of the cheapest path to each cell that matters; a positive one transposes that many words."""
    if len(source.texts) == len(target.texts) == 1:
        # Any substitution costs less than a deletion and an insertion.
        return [[_SUBSTITUTE]]
    prices, same_words = _substitution_prices(source, target), _spans_of_same_words(source, target)
    most = Indel.distance(source.texts, target.texts)
    return _moves_within(most, prices, same_words) or _moves_within(None, prices, same_words)


def _moves_within(most: int | None, prices: np.ndarray, same_words: dict[int, dict[int, int]]) -> list[list[int]]:
    """With `most`, only for the band of cells that a path of that cost can reach, and without transpositions.

    Costs are then exact along the cheapest path, but may be too high beside it, where a transposition's test looks.
    So if one could lie on that path, the result is empty.
    """
    height, width = prices.shape
    slack = height + width if most is None else (most - abs(width - height)) // 2
    lowest, highest = min(width - height, 0) - slack, max(width - height, 0) + slack
    costs = [[float(j) for j in range(width + 1)]]
    moves = []
    for i, price_row in enumerate(prices.tolist()):
        above, row, move_row = costs[i], [i + 1.0] + [math.inf] * width, [_MATCH] * width
        first, transposable = max(i + lowest, 0), same_words.get(i + 1, ())
        left = row[first]
        for j, price in enumerate(price_row[first : i + highest + 1], first + 1):
            if price < 0:
                left = row[j] = above[j - 1]
                continue
            # Ties go to transposition, then substitution, insertion and deletion.
            cost, move = above[j - 1] + price, _SUBSTITUTE
            if left + 1 < cost:
                cost, move = left + 1, _INSERT
            if above[j] + 1 < cost:
                cost, move = above[j] + 1, _DELETE
            if j in transposable and (length := _transposable_length(same_words, i + 1, j)) > 1:
                transposed = costs[i + 1 - length][j - length] + (length - 1)
                if most is not None:
                    least_to_end = abs((width - j) - (height - i - 1))
                    if transposed <= cost and transposed + least_to_end <= most:
                        return []
                elif transposed <= cost and not _has_free_step(costs, i + 1, j, length):
                    cost, move = transposed, length
            left = row[j] = cost
            move_row[j - 1] = move
        costs.append(row)
        moves.append(move_row)
    return moves if most is None or costs[-1][-1] <= most else []


def _substitution_prices(source: Words, target: Words) -> np.ndarray:
    """Negative where the words are identical."""
    ours, theirs = source.features.T[:, :, None], target.features.T[:, None, :].copy()
    differs = np.not_equal(ours[:IS_CONTENT], theirs[:IS_CONTENT], order="C")
    spelling = cdist(source.texts, target.texts, scorer=Indel.normalized_distance, dtype=np.float64)
    other_pos = np.where(ours[IS_CONTENT] & theirs[IS_CONTENT], _OTHER_CONTENT_POS, _OTHER_POS)
    prices = (differs[LEMMA] * _OTHER_LEMMA + differs[POS] * other_pos + spelling) * differs[LOWER]
    prices[spelling == 0] = -1
    return prices


def _spans_of_same_words(source: Words, target: Words) -> dict[int, dict[int, int]]:
    """By row and column of its end, the length of the shortest span that holds the same words on both sides.

    Such a span leaves the difference between the two sides' running sums of hashes unchanged.
    """
    if min(len(source.texts), len(target.texts)) < 2:
        return {}
    ours, theirs = (np.zeros(len(words.texts) + 1, np.uint64) for words in (source, target))
    np.add.accumulate(source.features[:, LOWER], out=ours[1:])
    np.add.accumulate(target.features[:, LOWER], out=theirs[1:])
    differences = np.subtract.outer(ours, theirs).ravel()
    order = differences.argsort(kind="stable")
    ordered = differences[order]
    repeats = (ordered[1:] == ordered[:-1]).nonzero()[0]
    spans: dict[int, dict[int, int]] = {}
    for earlier, later in zip(order[repeats].tolist(), order[repeats + 1].tolist(), strict=True):
        i, j = divmod(later, len(theirs))
        spans.setdefault(i, {})[j] = i - earlier // len(theirs)
    return spans


def _transposable_length(same_words: dict[int, dict[int, int]], i: int, j: int) -> int:
    length = same_words[i][j]
    return length + same_words.get(i - 1, {}).get(j - 1, 0) if length == 1 else length


def _has_free_step(costs: list[list[float]], i: int, j: int, length: int) -> bool:
    """A transposition never reaches back over one."""
    return any(costs[i - back][j - back] == costs[i - back - 1][j - back - 1] for back in range(1, length))
