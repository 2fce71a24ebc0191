"""spaCy's dependency parser, with its moves scored by NumPy, which is several times as fast as its own loop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc

# Sentences whose features fit in the processor's cache.
_PARSED_AT_ONCE = 256


def linear(layer: Any) -> Callable[[np.ndarray], np.ndarray]:
    """A thinc layer's product and bias, without its checks."""
    weights, bias = np.ascontiguousarray(layer.get_param("W").T), layer.get_param("b")
    return lambda inputs: inputs @ weights + bias


class GreedyParser:
    def __init__(self, nlp: Any) -> None:
        self._parser = nlp.get_pipe("parser")
        project, lower, upper = map(self._parser.model.get_ref, ("tok2vec", "lower", "upper"))
        self._project, self._upper = linear(project.layers[-1]), linear(upper)
        weights = lower.get_param("W")
        slots, self._width, pieces, _ = weights.shape
        # A last input of 1 stands for an empty slot, and its weights are what spaCy adds for one.
        weights = np.concatenate([weights, lower.get_param("pad")[0, ..., None]], axis=-1)
        self._weights = np.ascontiguousarray(weights.transpose(0, 3, 2, 1).reshape(-1, pieces * self._width))
        self._bias = lower.get_param("b").T.ravel()
        self._empty = np.eye(len(self._weights) // slots, dtype=np.float32)[-1]
        any_doc = nlp.get_pipe("tok2vec")(Doc(nlp.vocab, ["a"]))
        self._tokens_in_slots = self._parser.model.predict([any_doc]).get_token_ids

    @staticmethod
    def fits(nlp: Any) -> bool:
        parser, model = nlp.get_pipe("parser"), nlp.config["components"]["parser"]["model"]
        built = (model["@architectures"], model["tok2vec"]["@architectures"], model.get("maxout_pieces"))
        return (
            built == ("spacy.TransitionBasedParser.v2", "spacy.Tok2VecListener.v1", 2)
            and model["use_upper"]
            and parser.cfg["beam_width"] == 1
            and not parser.model.attrs["unseen_classes"]
        )

    def __call__(self, docs: list[Any], vectors: np.ndarray, rows: list[np.ndarray]) -> None:
        """Sets heads and relations. `rows` says, for each Doc, which of the `vectors` its tokens have."""
        inputs = np.zeros((len(vectors) + 1, len(self._empty)), np.float32)
        inputs[:-1, :-1], inputs[-1] = self._project(vectors), self._empty
        # Sentences of like length end together.
        order = sorted(range(len(docs)), key=lambda number: len(docs[number]))
        for start in range(0, len(order), _PARSED_AT_ONCE):
            numbers = order[start : start + _PARSED_AT_ONCE]
            some = [docs[number] for number in numbers]
            # spaCy numbers the tokens through all the Docs, and gives -1 for an empty slot.
            theirs = inputs[np.concatenate([*(rows[number] for number in numbers), [-1]])]
            states = unfinished = self._parser.moves.init_batch(some)
            while unfinished:
                scores = self._scores(theirs.take(self._tokens_in_slots(unfinished), axis=0))
                unfinished = self._parser.transition_states(unfinished, scores)
            self._parser.set_annotations(some, states)

    def _scores(self, slots: np.ndarray) -> np.ndarray:
        pieces = slots.reshape(len(slots), -1) @ self._weights
        pieces += self._bias
        return self._upper(np.maximum(pieces[:, : self._width], pieces[:, self._width :]))
