"""spaCy's attribute rules and lemmatiser, run once for each distinct word and tag."""

from typing import Any

import numpy as np
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler
from spacy.tokens import Doc

_INPUTS, _OUTPUTS = ["ORTH", "TAG", "DEP"], ["TAG", "POS", "LEMMA"]
_DETERMINED_BY_INPUTS = frozenset({"ORTH", "TEXT", "LOWER", "TAG", "DEP", "IS_SPACE"})
_MOST_PAIR_RULES = 64


class TokenRules:
    """A sentence in which a rule about two tokens applies goes through spaCy's own components instead."""

    def __init__(self, nlp: Any) -> None:
        self._vocab, self._ruler, self._lemmatizer = nlp.vocab, *map(nlp.get_pipe, ("attribute_ruler", "lemmatizer"))
        self._word_ruler, self._pair_halves = AttributeRuler(nlp.vocab), Matcher(nlp.vocab)
        pairs = 0
        for rule in self._ruler.patterns:
            if singles := [pattern for pattern in rule["patterns"] if len(pattern) == 1]:
                self._word_ruler.add(singles, rule["attrs"], rule["index"])
            for pattern in (pattern for pattern in rule["patterns"] if len(pattern) == 2):
                for half, token in enumerate(pattern):
                    self._pair_halves.add(f"{half} {pairs}", [[token]])
                pairs += 1
        # The rules cannot tell apart the relations that none of them names, so one stands for all.
        relations, written = nlp.get_pipe("parser").labels, repr(self._ruler.patterns)
        self._unnamed = np.array(
            [nlp.vocab.strings[name] for name in relations if repr(name) not in written], np.uint64
        )
        # The outputs; then, as bits, the pair rules whose first and second tokens this one could be.
        self._known: dict[tuple[int, ...], list[int]] = {}

    @staticmethod
    def fits(nlp: Any) -> bool:
        patterns = [pattern for rule in nlp.get_pipe("attribute_ruler").patterns for pattern in rule["patterns"]]
        return (
            nlp.get_pipe("lemmatizer").mode == "rule"
            and all(len(pattern) <= 2 and all(map(_DETERMINED_BY_INPUTS.issuperset, pattern)) for pattern in patterns)
            and sum(len(pattern) == 2 for pattern in patterns) <= _MOST_PAIR_RULES
        )

    def __call__(self, docs: list[Any]) -> None:
        inputs = np.concatenate([doc.to_array(_INPUTS) for doc in docs])
        inputs[np.isin(inputs[:, 2], self._unnamed), 2] = self._unnamed[:1]
        places: dict[tuple[int, ...], int] = {}
        rows = [places.setdefault(key, len(places)) for key in zip(*inputs.T.tolist(), strict=True)]
        self._learn([key for key in places if key not in self._known])
        results = np.array([self._known[key] for key in places], np.uint64)[rows]
        starts_pair = results[:-1, -2] & results[1:, -1]
        outputs = results[:, : len(_OUTPUTS)].copy()
        start = 0
        for doc in docs:
            end = start + len(doc)
            if starts_pair[start : end - 1].any():
                self._lemmatizer(self._ruler(doc))
            else:
                doc.from_array(_OUTPUTS, outputs[start:end])
            start = end

    def _learn(self, keys: list[tuple[int, ...]]) -> None:
        if not keys:
            return
        doc: Any = Doc(self._vocab, [self._vocab.strings[key[0]] for key in keys])
        doc.from_array(_INPUTS[1:], np.array(keys, np.uint64)[:, 1:].copy())
        halves = [[0, 0] for _ in keys]
        for name, token, _ in self._pair_halves(doc) if len(self._pair_halves) else ():
            half, pair = map(int, self._vocab.strings[name].split())
            halves[token][half] |= 1 << pair
        self._lemmatizer(self._word_ruler(doc))
        for key, outputs, bits in zip(keys, doc.to_array(_OUTPUTS).tolist(), halves, strict=True):
            self._known[key] = outputs + bits
