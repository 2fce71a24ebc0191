"""Transcriptions aligned into a word network: a row of slots, each with one word or none from every transcription."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

MAX_WORDS = 3_000
MAX_TRANSCRIPTIONS = 100

# For each transcription, the position of its word in this slot.
Slot = list[int | None]

# As in word error rate, a substitution costs about as much as a gap. Words that are spelt alike pair up first.
_GAP = 100
_SUBSTITUTION = 80
_UNLIKE_SPELLING = 40


def align(transcriptions: Sequence[Sequence[str]]) -> list[Slot]:
    """Add the transcriptions to the network one by one, as ROVER does (Fiscus 1997). The best should come first."""
    slots: list[Slot] = []
    for number, words in enumerate(transcriptions):
        known = [{transcriptions[who][at] for who, at in enumerate(slot) if at is not None} for slot in slots]
        # Where an earlier transcription has no word, having none is nearly free.
        gaps = [_GAP // 2 if None in slot else _GAP for slot in slots]
        nothing: Slot = [None] * number
        slots = [[*(nothing if slot is None else slots[slot]), word] for slot, word in _pairs(known, gaps, words)]
    return slots


def _pairs(slots: list[set[str]], gaps: list[int], words: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """The cheapest alignment, as the positions of a slot and a word."""
    insertions = _GAP * np.arange(len(words) + 1, dtype=np.int32)
    totals = np.tile(insertions, (len(slots) + 1, 1))
    for row, slot in enumerate(slots):
        unlike = cdist(list(slot), words, scorer=Levenshtein.normalized_distance).min(axis=0)
        costs = np.where(unlike > 0, _SUBSTITUTION + _UNLIKE_SPELLING * unlike, 0).astype(np.int32)
        best = totals[row] + gaps[row]
        best[1:] = np.minimum(best[1:], totals[row, :-1] + costs)
        totals[row + 1] = np.minimum.accumulate(best - insertions) + insertions
    pairs: list[tuple[int | None, int | None]] = []
    row, column = len(slots), len(words)
    while row or column:
        if column and totals[row, column] == totals[row, column - 1] + _GAP:
            column -= 1
            pairs.append((None, column))
        elif totals[row, column] == totals[row - 1, column] + gaps[row - 1]:
            row -= 1
            pairs.append((row, None))
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs[::-1]
