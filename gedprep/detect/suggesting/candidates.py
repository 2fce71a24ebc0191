"""The changes that might correct a word, drawn from a corpus's edits, and what the corpus says for each."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, JaroWinkler

from gedprep.core.edits import shared_ends
from gedprep.text.tokenizer import fold
from gedprep.text.word_list import word_frequencies

# In lower case.
Words = tuple[str, ...]
# The words that a change removes, with None for each that it keeps; and what it writes, with a kept word's place.
Rule = tuple[tuple[str | None, ...], tuple[str | int, ...]]

LONGEST = 4
# How many rules are tried for any word (these insert), for given words, and for a phrase with any words in it.
_FOR_ANY_WORD, _FOR_GIVEN_WORDS, _FOR_A_PATTERN = 48, 24, 6
_ENDINGS, _LONGEST_ENDING = 200, 5
_MOST_WORDS = 20_000
_EDGE, _MIXER = 1 << 32, 0x2545F4914F6CDD1D


class Change(NamedTuple):
    """An edit that holds at least one token: an insertion takes in its neighbour. With equal sides, it changes case."""

    source: Words
    target: Words

    @property
    def operation(self) -> str:
        shared, sizes = sum(shared_ends(*self)), (len(self.source), len(self.target))
        return "R" if shared < min(sizes) or sizes[0] == sizes[1] else "M" if shared == sizes[0] else "U"

    @property
    def rule(self) -> Rule:
        source, target = self
        pattern = tuple(None if word in target else word for word in source)
        return pattern, tuple(source.index(word) if word in source else word for word in target)

    @property
    def new_words(self) -> list[str]:
        return [word for word in self.target if word not in self.source]

    @property
    def ending(self) -> tuple[str, str] | None:
        if len(self.source) == len(self.target) == 1 and (stem := shared_ends(*self.source, *self.target)[0]) > 1:
            old, new = self.source[0][stem:], self.target[0][stem:]
            return (old, new) if 0 < max(len(old), len(new)) <= _LONGEST_ENDING else None
        return None

    @property
    def tags(self) -> tuple[str, ...]:
        """What it has in common with other changes. The network learns a vector for each common tag."""
        rule, new, operation = self.rule, self.new_words or [""], self.operation
        if self.ending:
            shape = "-{}+{}".format(*self.ending)
        elif self.source != self.target and "".join(self.source) == "".join(self.target):
            shape = "spaces"
        else:
            shape = f"{len(self.source)}>{[part if isinstance(part, int) else '' for part in rule[1]]}"
        return shape, str(rule), f"{operation}<{new[0]}", f"{operation}>{new[-1]}"


class Sentence(NamedTuple):
    """A training sentence: its tokens, the changes that start at each place, and the corrected tokens."""

    tokens: Sequence[str]
    changes: Sequence[tuple[int, Change]]
    corrected: Sequence[str]


class Candidates(NamedTuple):
    """Those of several places, end to end. Each place's first is None, which stands for any other change."""

    changes: list[Change | None]
    # The number of each one's place.
    owners: np.ndarray
    tags: np.ndarray
    # The number of its last new word.
    words: np.ndarray
    features: np.ndarray


def words_of(tokens: Iterable[str]) -> Words:
    return tuple(fold(token).lower() for token in tokens)


@dataclass(eq=False)
class Corrections:
    """What a corpus's annotators wrote."""

    languages: Sequence[str]
    rules: Sequence[Rule]
    endings: Sequence[tuple[str, str]]
    # The words of the corrected text, each in its usual case, commonest first.
    forms: Sequence[str]
    # Sorted hashes of the corrected text's n-grams and of changes with their neighbours, and how often each occurs.
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sentence], languages: Sequence[str]) -> "Corrections":
        changes = [change for sentence in sentences for _, change in sentence.changes]
        rules: defaultdict[tuple[str | None, ...], list[Rule]] = defaultdict(list)
        for rule, count in Counter(change.rule for change in changes).most_common():
            pattern = rule[0]
            most = _FOR_ANY_WORD if pattern == (None,) else _FOR_A_PATTERN if None in pattern else _FOR_GIVEN_WORDS
            if len(pattern) <= LONGEST and len(rules[pattern]) < most and (count > 1 or None not in pattern):
                rules[pattern].append(rule)
        endings = Counter(filter(None, (change.ending for change in changes)))
        words = [words_of(sentence.corrected) for sentence in sentences]
        inside = Counter(fold(token) for sentence in sentences for token in sentence.corrected[1:])
        usual = {form.lower(): form for form, _ in reversed(inside.most_common())}
        text = np.array([number for line in words for number in (*_hashes(line), _EDGE, _EDGE)], np.int64)
        edits = [
            (*_change_hashes(change), *_around(words_of(sentence.tokens), at)[[1, 2 + min(len(change[0]), LONGEST)]])
            for sentence in sentences
            for at, change in sentence.changes
        ]
        ngrams = [_key(text), _key(np.roll(text, 1), text), _key(np.roll(text, 2), np.roll(text, 1), text)]
        keys, counts = np.unique(np.concatenate([*ngrams, *_edit_keys(*np.array(edits).T)]), return_counts=True)
        return cls(
            languages,
            list(chain.from_iterable(rules.values())),
            [ending for ending, _ in endings.most_common(_ENDINGS)],
            [usual.get(word, word) for word, count in Counter(chain(*words)).most_common(_MOST_WORDS) if count > 1],
            keys,
            counts.astype(np.int32),
        )

    @cached_property
    def usual_forms(self) -> dict[str, str]:
        return {form.lower(): form for form in self.forms}

    def count(self, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.counts[places] * (self.keys[places] == keys)


class Proposer:
    """Candidates from `corrections`, with their tags and words numbered from 1 by their places in these lists."""

    def __init__(self, corrections: Corrections, tags: Sequence[str], forms: Sequence[str]) -> None:
        self._corrections, self._known = corrections, corrections.usual_forms
        self._tags = {tag: number for number, tag in enumerate(tags, 1)}
        self._words = {form.lower(): number for number, form in enumerate(forms, 1) if form.lower() in self._known}
        self._rules = _grouped((tuple(pattern), target) for pattern, target in corrections.rules)
        self._endings = _grouped(corrections.endings)
        self._frequencies = dict(chain.from_iterable(map(word_frequencies, corrections.languages)))
        # A misspelling nearly always keeps its word's start or its end, so only such words are compared with it.
        self._lexicon = dict.fromkeys(filter(str.isalpha, chain(self._known, self._frequencies)))
        self._by_start = _grouped((word[0], word) for word in self._lexicon)
        self._by_end = _grouped((word[-3:], word) for word in self._lexicon)
        self._described = lru_cache(4096)(self._describe)

    def candidates(self, places: Sequence[tuple[Sequence[str], int]]) -> Candidates:
        """For these tokens, each given as its sentence and its number."""
        changes: list[Change | None] = []
        matrices: list[np.ndarray] = []
        sizes, contexts, cases = [], [], []
        for tokens, at in places:
            words, here = words_of(tokens[max(at - 2, 0) : at + LONGEST + 3]), min(at, 2)
            sources = [words[here : here + length] for length in range(min(LONGEST, len(tokens) - at) + 1)]
            proposed, rows = zip(*map(self._described, sources), strict=True)
            changes += chain.from_iterable(proposed)
            matrices += rows
            sizes.append(sum(map(len, rows)))
            contexts.append(_around(words, here))
            usual = self._known.get(words[here], "")
            cases.append((at == 0, at == len(tokens) - 1, tokens[at].islower(), usual.islower(), usual == tokens[at]))
        owners = np.repeat(np.arange(len(places)), sizes)
        tags, word, hashes, opening, features = np.split(np.concatenate(matrices), [4, 5, 8, 11], 1)
        context, (removed, written) = np.array(contexts), features[:, :2].T
        around, rows = context[owners], np.arange(len(owners))[:, None]
        # The first three words from the place on, once the change is made.
        following = around[rows, (2 + removed - written)[:, None].clip(min=-2) + np.arange(3)]
        changed = np.hstack([around[:, :2], np.where(np.arange(3) < written[:, None], opening, following)])
        keys = [*_edit_keys(*hashes.T, around[:, 1], around[rows[:, 0], 2 + removed]), *_ngram_keys(changed)]
        counts = [self._corrections.count(np.stack(each, 1)) for each in (keys, _ngram_keys(context))]
        features = np.hstack([features, counts[0], counts[1][owners], np.array(cases)[owners]])
        return Candidates(changes, owners, tags, word[:, 0], np.log1p(features, dtype=np.float32))

    def _describe(self, source: Words) -> tuple[list[Change | None], np.ndarray]:
        """All that does not depend on the sentence. No words give the candidate None."""
        changes = [Change(source, target) for target in dict.fromkeys(self._targets(source))]
        rows = [self._row(change) for change in changes or [Change((), ())]]
        return [*changes] if source else [None], np.array(rows, np.int64)

    def _row(self, change: Change) -> tuple[int, ...]:
        old, new, word = " ".join(change.source), " ".join(change.target), "".join(change.new_words[-1:])
        return (
            *(self._tags.get(tag, 0) for tag in change.tags),
            self._words.get(word, 0),
            *_change_hashes(change),
            *(*_hashes(change.target), 0, 0, 0)[:3],
            *(len(change.source), len(change.target), len(change.new_words), len(old), len(new)),
            *(self._frequencies.get(old, 0), self._frequencies.get(word, 0), old[:1] == new[:1], old[-1:] == new[-1:]),
            *(OSA.distance(old, new), Indel.distance(old, new), round(50 * JaroWinkler.distance(old, new))),
            len(set(old) ^ set(new)),
        )

    def _targets(self, source: Words) -> Iterator[Words]:
        yield ()
        for pattern in product(*((word, None) for word in source)):
            for target in self._rules.get(pattern, ()):
                yield tuple(source[part] if isinstance(part, int) else part for part in target)
        if len(source) == 1 and source[0][:1].isalpha():
            yield from self._similar(source[0])
        elif "".join(source) in self._lexicon:
            yield ("".join(source),)

    def _similar(self, word: str) -> Iterator[Words]:
        """Words with another ending, near spellings, and the two words that an unknown one may be."""
        for cut in range(max(len(word) - _LONGEST_ENDING, 2), len(word) + 1):
            forms = (word[:cut] + ending for ending in self._endings.get(word[cut:], ()))
            yield from ((form,) for form in forms if form in self._lexicon)
        is_known = word in self._known
        for alike, most in (
            (self._by_start.get(word[0], []), 4 if is_known else 12),
            (self._by_end.get(word[-3:], []), 3),
        ):
            near = process.extract(word, alike, scorer=OSA.distance, limit=most, score_cutoff=1 + len(word) // 3)
            yield from ((other,) for other, distance, _ in near if distance)
        halves = () if is_known else ((word[:cut], word[cut:]) for cut in range(1, min(len(word), 20)))
        yield from (pair for pair in halves if pair[0] in self._known and pair[1] in self._known)


def _grouped(pairs: Iterable[tuple]) -> dict:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _hashes(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode()) for text in texts]


def _change_hashes(change: Change) -> list[int]:
    return _hashes([" ".join(change.source), " ".join(change.target), str(change.rule)])


def _around(words: Words, at: int) -> np.ndarray:
    """The hashes of the two words before this place, and of those from it on."""
    return np.array([_EDGE, _EDGE, *_hashes(words), *[_EDGE] * (LONGEST + 3)][at : at + LONGEST + 5])


def _key(*parts: np.ndarray | int) -> np.ndarray:
    key = np.ones(1, np.int64)
    for part in parts:
        key = (key + part) * _MIXER
    return key


def _ngram_keys(window: np.ndarray) -> list[np.ndarray]:
    """Of the n-grams that end in the last three of each row's first five words."""
    return [_key(*window.T[end - size : end]) for end in (3, 4, 5) for size in (1, 2, 3)]


def _edit_keys(*hashes: np.ndarray) -> list[np.ndarray]:
    source, target, rule, before, after = hashes
    kinds = [(source,), (rule,), (source, target), (before, source, target), (source, target, after), (before, rule)]
    return [_key(-number, *parts) for number, parts in enumerate(kinds, 2)]
