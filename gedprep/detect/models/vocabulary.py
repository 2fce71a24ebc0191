"""The words and characters that the sequence labeller knows: those of its training rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

UNKNOWN = 0
MAX_CHARACTERS = 40
_DIGIT = re.compile(r"\d")


def word_form(token: str) -> str:
    return _DIGIT.sub("0", token.lower())


@dataclass
class Vocabulary:
    """Ids count from 1, commonest first."""

    words: list[str]
    characters: list[str]
    # Words from this id on were seen once.
    first_singleton: int

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Vocabulary":
        tokens = Counter(token for sentence in sentences for token in sentence)
        words: Counter[str] = Counter()
        for token, count in tokens.items():
            words[word_form(token)] += count
        repeated = sum(count > 1 for count in words.values())
        return cls(sorted(words, key=lambda word: (-words[word], word)), sorted(set("".join(tokens))), repeated + 1)

    def word_ids(self, tokens: Sequence[str]) -> np.ndarray:
        return np.array([self._word_id.get(word_form(token), UNKNOWN) for token in tokens], np.int64)

    def character_ids(self, token: str) -> list[int]:
        if len(token) > MAX_CHARACTERS:
            token = token[: MAX_CHARACTERS // 2] + token[-MAX_CHARACTERS // 2 :]
        return [self._character_id.get(character, UNKNOWN) for character in token] or [UNKNOWN]

    @cached_property
    def _word_id(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, 1)}

    @cached_property
    def _character_id(self) -> dict[str, int]:
        return {character: number for number, character in enumerate(self.characters, 1)}
