"""Letting the recogniser choose among transcribers' words (van Dalen et al. 2015)."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from gedprep.speech import Arc, Recogniser, readings
from gedprep.text.transcript import MARKUP
from gedprep.transcripts.voting import Candidate

# A candidate's prior is its votes, relative to the leader's, to this power.
VOTE_POWER = 60
# The prior of a word where some transcriber has none. The recogniser can squeeze a short word in almost anywhere.
EXTRA_WORD = 1.0
_SMALLEST_PRIOR = 1e-35
_HESITATIONS = [("uh",), ("um",), ("er",)]


class _Way(NamedTuple):
    """One way through a slot."""

    candidate: Candidate
    words: tuple[str, ...]
    prior: float


def choose(recogniser: Recogniser, samples: np.ndarray, ballots: list[list[Candidate]]) -> list[Candidate] | None:
    """A candidate from each ballot, such that together they fit the audio best. None if no choice fits."""
    slots = [_ways(ballot) for ballot in ballots]
    path = recogniser.search(samples, _arcs(slots), len(slots))
    return _candidates_along(slots, tuple(heard.word for heard in path if heard.word)) if path else None


def _ways(ballot: list[Candidate]) -> list[_Way]:
    ways: dict[tuple[str, ...], _Way] = {}
    optional = any(not candidate.key for candidate in ballot)
    for candidate in ballot:
        prior = (candidate.votes / ballot[0].votes) ** VOTE_POWER
        for words in _spoken(candidate.key):
            weight = prior * (EXTRA_WORD if optional and words else 1)
            # The audio cannot tell `20` from `twenty`, so the one with more votes stands.
            ways.setdefault(words, _Way(candidate, words, max(weight, _SMALLEST_PRIOR)))
    return list(ways.values())


def _spoken(key: str) -> Sequence[tuple[str, ...]]:
    """Markup such as `<unclear>` has no words of its own, and is left to the recogniser's silence and noise."""
    if key.strip("%") == "hesitation" and key.startswith("%"):
        return _HESITATIONS
    return readings(MARKUP.sub(" ", key)) or [()]


def _arcs(slots: list[list[_Way]]) -> Iterator[Arc]:
    """State `n` lies before slot `n`. The states within a reading of several words come after all those."""
    inner_states = count(len(slots) + 1)
    for number, ways in enumerate(slots):
        for _, words, prior in ways:
            states = [number, *(next(inner_states) for _ in words[1:]), number + 1]
            for place, word in enumerate(words or [None]):
                yield Arc(states[place], states[place + 1], word, 1.0 if place else prior)


def _candidates_along(slots: list[list[_Way]], heard: tuple[str, ...]) -> list[Candidate] | None:
    """The recogniser gives only words. These are the candidates with the most votes that are read as those words."""
    # After each slot, by the number of words used up: the votes so far, the number used before, and the candidate.
    trellis: list[dict[int, tuple[int, int, Candidate]]] = []
    votes_at = {0: 0}
    for ways in slots:
        reached: dict[int, tuple[int, int, Candidate]] = {}
        for used, votes in votes_at.items():
            for candidate, words, _ in ways:
                end, total = used + len(words), votes + candidate.votes
                if heard[used:end] == words and (end not in reached or total > reached[end][0]):
                    reached[end] = total, used, candidate
        trellis.append(reached)
        votes_at = {used: step[0] for used, step in reached.items()}
    if len(heard) not in votes_at:
        return None
    chosen, used = [], len(heard)
    for reached in reversed(trellis):
        _, used, candidate = reached[used]
        chosen.append(candidate)
    return chosen[::-1]
