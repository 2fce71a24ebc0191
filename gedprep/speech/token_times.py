"""From the times of spoken words to the columns of tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gedprep.speech.spoken import SpokenWord

TOKEN_TIME_COLUMNS = ("start_s", "end_s", "pause_before_s", "pause_after_s", "after_filler")
# Enough for one sample, and hides the dust of adding floats.
DECIMALS = 6

Times = tuple[float, float]


class Placed(NamedTuple):
    """Where a row's words lie in its recording."""

    # For each spoken word; None if it was not found.
    times: list[Times | None]
    score: float
    # Speech that another aligner found and that is no word of the row, each with whether it is a filler.
    extras: Sequence[tuple[Times, bool]] = ()


def token_columns(words: Sequence[SpokenWord], placed: Placed, token_count: int) -> dict[str, list[Any]]:
    """A pause is the silence between a word and the speech next to it, which may be a filler."""
    columns: dict[str, list[Any]] = {name: [None] * token_count for name in TOKEN_TIME_COLUMNS}
    sounds = _in_order(words, placed)
    for place, (word, times) in enumerate(sounds):
        before = sounds[place - 1] if place else None
        after = sounds[place + 1][1] if place + 1 < len(sounds) else None
        for index in word.tokens:
            first, last = index == word.tokens[0], index == word.tokens[-1]
            columns["after_filler"][index] = first and before is not None and before[0].kind == "filler"
            if times:
                columns["start_s"][index], columns["end_s"][index] = (round(time, DECIMALS) for time in times)
                columns["pause_before_s"][index] = silence(before and before[1], times) if first else 0.0
                columns["pause_after_s"][index] = silence(times, after) if last else 0.0
    columns["after_filler"] = [bool(flag) for flag in columns["after_filler"]]
    return columns


def silence(earlier: Times | None, later: Times | None) -> float | None:
    return round(max(later[0] - earlier[1], 0.0), DECIMALS) if earlier and later else None


def _in_order(words: Sequence[SpokenWord], placed: Placed) -> list[tuple[SpokenWord, Times | None]]:
    extras = sorted(placed.extras, reverse=True)
    sounds: list[tuple[SpokenWord, Times | None]] = []

    def add_extras(before: float) -> None:
        while extras and extras[-1][0][0] < before:
            times, is_filler = extras.pop()
            sounds.append((SpokenWord("", "filler" if is_filler else "word"), times))

    for word, times in zip(words, placed.times, strict=True):
        if times:
            add_extras(times[0])
        sounds.append((word, times))
    add_extras(float("inf"))
    return sounds
