"""spaCy's attribute rules and lemmatiser, run once for each distinct word and tag."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import DEP, LEMMA, MORPH, ORTH, POS, TAG
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler
from spacy.tokens import Doc

_INPUTS, _OUTPUTS = [ORTH, TAG, DEP], [TAG, POS, LEMMA]
_DETERMINED_BY_INPUTS = frozenset({"ORTH", "TEXT", "LOWER", "TAG", "DEP", "IS_SPACE"})
_SPELLINGS = frozenset({"ORTH", "TEXT", "LOWER"})
_RULED = [*_OUTPUTS, MORPH]
_MOST_PAIR_RULES = 64
# A token's inputs.
_Key = tuple[int, ...]


class TokenRules:
    """Tokens that a rule about two of them joins go through spaCy's own components together."""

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
        self._tags = np.array([nlp.vocab.strings.add(name) for name in nlp.get_pipe("tagger").labels], np.uint64)
        # The rules cannot tell apart the relations that none of them names, so one stands for all.
        relations, written = nlp.get_pipe("parser").labels, repr(self._ruler.patterns)
        self._unnamed = np.array(
            [nlp.vocab.strings[name] for name in relations if repr(name) not in written], np.uint64
        )
        # Likewise for words.
        conditions = list(_spelling_conditions(self._ruler))
        self._named = {word.lower() for kind, words in conditions if kind != "REGEX" for word in words}
        self._shapes = [re.compile(shape) for kind, shape in conditions if kind == "REGEX"]
        self._plain_word = 0
        # The attributes; then, as bits, the pair rules whose first and second tokens this one could be.
        self._ruled: dict[_Key, list[int]] = {}
        self._known: dict[_Key, list[int]] = {}
        self._runs: dict[tuple[_Key, ...], np.ndarray] = {}
        # The lemmatiser would search each of these lists from end to end.
        index = self._lemmatizer.lookups.get_table("lemma_index", {})
        index.update({part: frozenset(words) for part, words in index.items()})

    @staticmethod
    def fits(nlp: Any) -> bool:
        ruler = nlp.get_pipe("attribute_ruler")
        patterns = [pattern for rule in ruler.patterns for pattern in rule["patterns"]]
        return (
            nlp.get_pipe("lemmatizer").mode == "rule"
            and all(len(pattern) <= 2 and all(map(_DETERMINED_BY_INPUTS.issuperset, pattern)) for pattern in patterns)
            and sum(len(pattern) == 2 for pattern in patterns) <= _MOST_PAIR_RULES
            and all(kind in ("IN", "NOT_IN", "REGEX") for kind, _ in _spelling_conditions(ruler))
        )

    def __call__(self, docs: list[Any], tags: np.ndarray) -> None:
        """Sets tags, parts of speech and lemmas on parsed Docs, given the number of each token's predicted tag."""
        inputs = np.concatenate([doc.to_array(_INPUTS) for doc in docs])
        inputs[:, 1] = self._tags[tags]
        inputs[np.isin(inputs[:, 2], self._unnamed), 2] = self._unnamed[:1]
        numbers = [np.unique(column, return_inverse=True)[1] for column in (inputs[:, 0], inputs[:, 2])]
        kinds = np.ravel_multi_index((tags, *numbers), (len(self._tags), len(inputs), len(inputs)))
        _, firsts, rows = np.unique(kinds, return_index=True, return_inverse=True)
        keys = list(zip(*inputs[firsts].T.tolist(), strict=True))
        self._learn([key for key in keys if key not in self._known])
        results = np.array([self._known[key] for key in keys], np.uint64)[rows]
        outputs = results[:, : len(_OUTPUTS)].copy()
        ends = np.cumsum([len(doc) for doc in docs])
        starts_pair = (results[:, -2] & np.roll(results[:, -1], -1)) > 0
        starts_pair[ends - 1] = False
        for start, last in np.flatnonzero(np.diff(starts_pair, prepend=False)).reshape(-1, 2):
            outputs[start : last + 1] = self._together(tuple(map(tuple, inputs[start : last + 1].tolist())))
        for doc, end in zip(docs, ends.tolist(), strict=True):
            doc.from_array(_OUTPUTS, outputs[end - len(doc) : end])

    def _together(self, keys: tuple[_Key, ...]) -> np.ndarray:
        if keys not in self._runs:
            self._runs[keys] = self._lemmatizer(self._ruler(self._doc(keys))).to_array(_OUTPUTS)
        return self._runs[keys]

    def _doc(self, keys: Sequence[_Key]) -> Any:
        doc: Any = Doc(self._vocab, [self._vocab.strings[key[0]] for key in keys])
        return doc.from_array(_INPUTS[1:], np.array(keys, np.uint64)[:, 1:].copy())

    def _learn(self, keys: list[_Key]) -> None:
        if not keys:
            return
        words = [self._vocab.strings[key[0]] for key in keys]
        kinds = [(self._stand_in(word, key[0]), *key[1:]) for word, key in zip(words, keys, strict=True)]
        self._learn_rules([kind for kind in dict.fromkeys(kinds) if kind not in self._ruled])
        results = np.array([self._ruled[kind] for kind in kinds], np.uint64)
        doc: Any = Doc(self._vocab, words)
        self._lemmatizer(doc.from_array(_RULED, results[:, : len(_RULED)].copy()))
        self._known.update(zip(keys, np.hstack([doc.to_array(_OUTPUTS), results[:, -2:]]).tolist(), strict=True))

    def _stand_in(self, word: str, number: int) -> int:
        lower = word.lower()
        if lower in self._named or word.isspace() or any(s.search(word) or s.search(lower) for s in self._shapes):
            return number
        self._plain_word = self._plain_word or number
        return self._plain_word

    def _learn_rules(self, keys: list[_Key]) -> None:
        if not keys:
            return
        doc = self._doc(keys)
        halves = [[0, 0] for _ in keys]
        for name, token, _ in self._pair_halves(doc) if len(self._pair_halves) else ():
            half, pair = map(int, self._vocab.strings[name].split())
            halves[token][half] |= 1 << pair
        for key, outputs, bits in zip(keys, self._word_ruler(doc).to_array(_RULED).tolist(), halves, strict=True):
            self._ruled[key] = outputs + bits


def _spelling_conditions(ruler: Any) -> Iterator[tuple[str, Any]]:
    """Each operator that a rule applies to a word's spelling, with its argument."""
    for token in (token for rule in ruler.patterns for pattern in rule["patterns"] for token in pattern):
        for condition in (token[name] for name in _SPELLINGS.intersection(token)):
            for kind, argument in condition.items() if isinstance(condition, dict) else [("IN", [condition])]:
                yield kind if isinstance(argument, str if kind == "REGEX" else list) else "nested", argument
