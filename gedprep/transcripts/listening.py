"""Letting the recogniser choose among transcribers' words (van Dalen et al. 2015)."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from gedprep.speech.readings import readings
from gedprep.speech.recogniser import Arc, Recogniser
from gedprep.text.transcript import HESITATION, MARKUP
from gedprep.transcripts.voting import Candidate

# A candidate's prior is its votes, relative to the leader's, to this power. Acoustic scores are overconfident, so
# it takes a steep prior to give a majority its due. Chosen with `benchmarks/merging.py --dev --copies 3`.
VOTE_POWER = 100
_SMALLEST_PRIOR = 1e-35
_LONGEST_INNER_SKIP = 8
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
    for candidate in ballot:
        prior = max((candidate.votes / ballot[0].votes) ** VOTE_POWER, _SMALLEST_PRIOR)
        for words in _spoken(candidate.key):
            # The audio cannot tell `20` from `twenty`, so the one with more votes stands.
            ways.setdefault(words, _Way(candidate, words, prior))
    return list(ways.values())


def _spoken(key: str) -> Sequence[tuple[str, ...]]:
    """Markup such as `<unclear>` has no words of its own, and is left to the recogniser's silence and noise."""
    if key == HESITATION:
        return _HESITATIONS
    return readings(MARKUP.sub(" ", key)) or [()]


def _arcs(slots: list[list[_Way]]) -> Iterator[Arc]:
    """State `n` lies before slot `n`. The states within a reading of several words come after all those."""
    inner_states = count(len(slots) + 1)
    for number, ways in enumerate(slots):
        for _, words, prior in ways:
            states = [number, *(next(inner_states) for _ in words[1:]), number + 1]
            for place, word in enumerate(words):
                yield Arc(states[place], states[place + 1], word, 1.0 if place else prior)
    yield from _skips([next((way.prior for way in ways if not way.words), 0) for ways in slots])


def _skips(priors: list[float]) -> Iterator[Arc]:
    """The recogniser cannot take wordless arcs one after another, so each stretch that may be left out gets its own.

    A long stretch must reach one end of its run of optional slots. Otherwise the arcs would grow with the run's square.
    """
    for optional, run in groupby(range(len(priors)), lambda slot: priors[slot] > 0):
        slots = list(run) if optional else []
        for start in slots:
            prior = 1.0
            for last in range(start, slots[-1] + 1):
                prior = max(prior * priors[last], _SMALLEST_PRIOR)
                if last - start < _LONGEST_INNER_SKIP or start == slots[0] or last == slots[-1]:
                    yield Arc(start, last + 1, None, prior)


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
