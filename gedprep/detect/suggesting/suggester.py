"""A small network that ranks a token's candidates, given the detector's states."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from gedprep.detect.suggesting.candidates import OTHER, Corrections, Proposer
from gedprep.detect.suggesting.changes import words_of
from gedprep.detect.suggesting.writing import in_learner_case

SUGGESTION_FILES = _LISTS, _ARRAYS = "suggestions.json", "suggestions.safetensors"
_LEAST_PROBABILITY = 0.03
_PLACES_AT_ONCE = 512


class Guess(NamedTuple):
    """That `length` tokens are to be `tokens`; or, if that is None, to be changed in some way that is not known."""

    length: int
    tokens: list[str] | None
    # If the first of them is an error.
    probability: float
    operation: str
    type: str | None


def is_unexplained(guesses: Sequence[Guess]) -> bool:
    return bool(guesses) and guesses[0].tokens is None


def neighbourhood(at: int, length: int) -> list[int]:
    """The tokens whose states are read."""
    return [max(at - 1, 0), at, min(at + 1, length - 1)]


def scores(weights: Mapping[str, Any], states: Any, candidates: Sequence[Any], dropout: Callable = lambda x: x) -> Any:
    """Each candidate's score, and each place's hidden layer. Training runs this on tensors, and `check` on arrays."""
    owners, tags, words, features = candidates
    hidden = dropout((states @ weights["states"] + weights["states_bias"]).clip(min=0))
    by_tags = (hidden @ weights["tags"] + weights["tags_bias"])[owners[:, None], tags].sum(1)
    by_word = (hidden @ weights["query"] @ weights["vectors"].T)[owners, words]
    mixed = features @ weights["features"] + weights["features_bias"] + (hidden @ weights["gate"])[owners]
    return by_tags + by_word + mixed.clip(min=0) @ weights["output"], hidden


def type_scores(weights: Mapping[str, Any], hidden: Any, tags: Any) -> Any:
    return hidden @ weights["types"] + weights["tag_types"][tags].sum(1)


@dataclass(eq=False)
class Suggester:
    corrections: Corrections
    weights: dict[str, np.ndarray]
    # Of the encoder.
    layers: Sequence[int]
    tags: Sequence[str]
    # Each is an operation, and a type if the corpus has them.
    types: Sequence[tuple[str, str | None]]
    # `--fix` makes a change that is at least this likely to be right.
    cutoff: float = 0.45

    def guesses(
        self, sentences: Sequence[tuple[Sequence[str], np.ndarray, np.ndarray]]
    ) -> list[dict[int, list[Guess]]]:
        """Given each sentence's tokens, their states and which are marked: the guesses at each marked one, best first.

        One that is unexplained may lie within a longer change, so the token before it gets guesses too.
        """
        results: list[dict[int, list[Guess]]] = [{} for _ in sentences]

        def add(wanted: Sequence[tuple[int, int]]) -> None:
            for share in (wanted[first : first + _PLACES_AT_ONCE] for first in range(0, len(wanted), _PLACES_AT_ONCE)):
                places = [(sentences[number][0], at) for number, at in share]
                states = [sentences[number][1][neighbourhood(at, len(sentences[number][0]))] for number, at in share]
                for (number, at), ranked in zip(share, self._ranked(places, np.stack(states)), strict=True):
                    results[number][at] = ranked

        marked = [(number, int(at)) for number, (*_, marks) in enumerate(sentences) for at in np.flatnonzero(marks)]
        # NumPy's other threads would go on spinning, and take cores from the encoder.
        with self._threads.limit(limits=1, user_api="blas"):
            add(marked)
            unexplained = ((number, at) for number, at in marked if at and is_unexplained(results[number][at]))
            add([(number, at - 1) for number, at in unexplained if at - 1 not in results[number]])
        return results

    def _ranked(self, places: Sequence[tuple[Sequence[str], int]], states: np.ndarray) -> list[list[Guess]]:
        candidates = self._proposer.candidates(places)
        proposed, words = np.unique(candidates.words, return_inverse=True)
        weights = self.weights | {"vectors": self.weights["vectors"][proposed]}
        logits, hidden = scores(weights, states.reshape(len(places), -1), candidates._replace(words=words)[1:])
        owners = candidates.owners
        firsts = np.searchsorted(owners, np.arange(len(places)))
        probabilities = np.exp(logits - np.logaddexp.reduceat(logits, firsts)[owners])
        kept = np.union1d(firsts, np.flatnonzero(probabilities >= _LEAST_PROBABILITY))
        kept = kept[np.argsort(-probabilities[kept], kind="stable")]
        by_type = type_scores(self.weights, hidden[owners[kept]], candidates.tags[kept])
        operations = np.array([operation for operation, _ in self.types])
        ranked: list[list[Guess]] = [[] for _ in places]
        for index, row in zip(kept, by_type, strict=True):
            probability, (sentence, at) = float(probabilities[index]), places[owners[index]]
            if (rule := candidates.rules[index]) != OTHER:
                change = rule.applied(words_of(sentence[at : at + len(rule.source)]))
                fits = operations == change.operation
                name = self.types[int(np.where(fits, row, -np.inf).argmax())][1] if fits.any() else None
                tokens = in_learner_case(sentence, at, change, self.corrections.usual_forms)
                guess = Guess(len(change.source), tokens, probability, change.operation, name)
            else:
                guess = Guess(1, None, probability, *self.types[row.argmax()])
            ranked[owners[index]].append(guess)
        return ranked

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self.corrections, self.tags, self.corrections.forms)

    @cached_property
    def _threads(self) -> ThreadpoolController:
        return ThreadpoolController()

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save_file

        corrections = {name: getattr(self.corrections, name) for name in ("languages", "rules", "endings", "forms")}
        lists = {name: getattr(self, name) for name in ("layers", "tags", "types", "cutoff")}
        (folder / _LISTS).write_text(json.dumps(lists | {"corrections": corrections}) + "\n")
        save_file(self.weights | {"keys": self.corrections.keys, "counts": self.corrections.counts}, folder / _ARRAYS)

    @classmethod
    def load(cls, folder: Path) -> "Suggester":
        from safetensors.numpy import load_file

        lists, arrays = json.loads((folder / _LISTS).read_bytes()), load_file(folder / _ARRAYS)
        corrections = Corrections(**lists.pop("corrections"), keys=arrays.pop("keys"), counts=arrays.pop("counts"))
        return cls(corrections, arrays, **lists)
