"""The changes that might correct a word, drawn from a corpus's edits, and what the corpus says for each."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, JaroWinkler, Postfix, Prefix

from gedprep.detect.suggesting.changes import LONGEST_ENDING, Change, Words, wildcard, wildcard_place, words_of
from gedprep.text.tokenizer import fold
from gedprep.text.word_list import word_frequencies

LONGEST = 4
# How many rules are tried for any word (these insert), for given words, and for a phrase with any words in it.
_FOR_ANY_WORD, _FOR_GIVEN_WORDS, _FOR_A_PATTERN = 56, 24, 6
_MOST_ENDINGS, _MOST_WORDS, _MOST_WITH_THE_STEM = 200, 20_000, 8
# The candidate that stands for any change which is not a candidate.
OTHER = Change((), ())
_EDGE, _MIXER = 1 << 32, 0x2545F4914F6CDD1D


class Sentence(NamedTuple):
    """A training sentence: its tokens, the changes that start at each place, and the corrected tokens."""

    tokens: Sequence[str]
    changes: Sequence[tuple[int, Change]]
    corrected: Sequence[str]


class Candidates(NamedTuple):
    """Those of several places, end to end. Each place's first is `OTHER`."""

    rules: list[Change]
    # The number of each one's place.
    owners: np.ndarray
    tags: np.ndarray
    # The number of its last new word.
    words: np.ndarray
    features: np.ndarray


@dataclass(eq=False)
class Corrections:
    """What a corpus's annotators wrote."""

    languages: Sequence[str]
    rules: Sequence[Change]
    endings: Sequence[tuple[str, str]]
    # The words of the corrected text, each in its usual case, commonest first.
    forms: Sequence[str]
    # Sorted hashes of the corrected text's n-grams and of changes with their neighbours, and how often each occurs.
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sentence], languages: Sequence[str]) -> "Corrections":
        words = [words_of(sentence.corrected) for sentence in sentences]
        known = dict.fromkeys(word for word, count in Counter(chain(*words)).most_common(_MOST_WORDS) if count > 1)
        inside = Counter(fold(token) for sentence in sentences for token in sentence.corrected[1:])
        usual = {form.lower(): form for form, _ in reversed(inside.most_common())}
        counted = Counter(change.rule for sentence in sentences for _, change in sentence.changes)
        rules: defaultdict[Words, list[Change]] = defaultdict(list)
        for rule, count in counted.most_common():
            is_general = any(word in rule.target for word in rule.source)
            most = _FOR_GIVEN_WORDS if not is_general else _FOR_A_PATTERN if rule.source[1:] else _FOR_ANY_WORD
            if len(rule.source) <= LONGEST and len(rules[rule.source]) < most and count > is_general:
                rules[rule.source].append(rule)
        # A misspelling's ending says nothing about other words.
        endings = Counter(filter(None, (rule.ending for rule in counted if rule.source[0] in known)))
        keys, counts = np.unique(_corpus_keys(sentences, words), return_counts=True)
        return cls(
            languages,
            list(chain.from_iterable(rules.values())),
            [ending for ending, _ in endings.most_common(_MOST_ENDINGS)],
            [usual.get(word, word) for word in known],
            keys,
            counts.astype(np.int32),
        )

    @cached_property
    def usual_forms(self) -> dict[str, str]:
        return {form.lower(): form for form in self.forms}

    def count(self, keys: np.ndarray) -> np.ndarray:
        # In order, they are found several times faster.
        distinct, numbers = np.unique(keys, return_inverse=True)
        places = np.searchsorted(self.keys, distinct).clip(max=len(self.keys) - 1)
        return (self.counts[places] * (self.keys[places] == distinct))[numbers]


class Proposer:
    """Candidates from `corrections`, with their tags and words numbered from 1 by their places in these lists."""

    def __init__(self, corrections: Corrections, tags: Sequence[str], forms: Sequence[str]) -> None:
        self._corrections, self._known = corrections, corrections.usual_forms
        self._tags = {tag: number for number, tag in enumerate(tags, 1)}
        self._words = {form.lower(): number for number, form in enumerate(forms, 1) if form.lower() in self._known}
        self._rules = _grouped((tuple(source), tuple(target)) for source, target in corrections.rules)
        self._endings = _grouped(corrections.endings)
        self._frequencies = dict(chain.from_iterable(map(word_frequencies, corrections.languages)))
        # A misspelling nearly always keeps its word's start or its end, so only such words are compared with it.
        self._lexicon = dict.fromkeys(filter(str.isalpha, chain(self._known, self._frequencies)))
        self._by_start = _grouped((word[0], word) for word in self._lexicon)
        self._by_end = _grouped((word[-3:], word) for word in self._lexicon)
        self._by_stem = _grouped((word[:3], word) for word in self._lexicon)
        self._described = lru_cache(1 << 14)(self._describe)

    def candidates(self, places: Sequence[tuple[Sequence[str], int]]) -> Candidates:
        """For these tokens, each given as its sentence and its number."""
        proposed, contexts, sources, about = [], [], [], []
        for tokens, at in places:
            words, here = words_of(tokens[max(at - 2, 0) : at + LONGEST + 3]), min(at, 2)
            proposed.append(list(self._proposals(words[here : here + LONGEST])))
            contexts.append(_around(words, here))
            sources.append(_hashes(" ".join(words[here : here + length]) for length in range(LONGEST + 1)))
            token, word, usual = tokens[at], words[here], self._known.get(words[here], "")
            case = token.islower(), usual.islower(), usual == token
            about.append((at == 0, at == len(tokens) - 1, len(word), self._frequencies.get(word, 0), *case))
        rules, rows = zip(*chain.from_iterable(proposed), strict=True)
        owners = np.repeat(np.arange(len(places)), [sum(len(its) for its, _ in place) for place in proposed])
        tags, vector, rule, opening, features = np.split(np.concatenate(rows), [4, 5, 6, 9], 1)
        context, removed = np.array(contexts), features[:, 0]
        # The words as they are once the change is made, up to the third from its place.
        copied = context[owners[:, None], (1 - opening).clip(min=0)]
        changed = np.hstack([context[owners, :2], np.where(opening < 0, copied, opening)])
        neighbours = context[owners, 1], context[owners, 2 + removed]
        keys = [*_edit_keys(np.array(sources)[owners, removed], rule[:, 0], *neighbours), *_ngram_keys(changed)]
        after, before = (self._corrections.count(np.stack(each, 1)) for each in (keys, _ngram_keys(context)))
        features = np.log1p(np.hstack([features, after, np.hstack([before, about])[owners]]), dtype=np.float32)
        return Candidates(list(chain.from_iterable(rules)), owners, tags, vector[:, 0], features)

    def _proposals(self, words: Words) -> Iterator[tuple[list[Change], np.ndarray]]:
        for length in range(len(words) + 1):
            for source in product(*((word, wildcard(place)) for place, word in enumerate(words[:length]))):
                if source in self._rules or source == words[:length]:
                    yield self._described(source)

    def _describe(self, source: Words) -> tuple[list[Change], np.ndarray]:
        """The rules for these words or wildcards, and all about them that does not depend on the sentence."""
        targets = list(self._rules.get(source, ()))
        if all(wildcard_place(word) is None for word in source):
            joined = [("".join(source),)] if "".join(source) in self._lexicon else []
            targets += [(), *(self._similar(source[0]) if len(source) == 1 and source[0][:1].isalpha() else joined)]
        rules = [Change(source, target) for target in dict.fromkeys(targets)]
        return rules, np.array(list(map(self._row, rules)), np.int64)

    def _row(self, rule: Change) -> tuple[int, ...]:
        source, target = rule
        old, new, word = " ".join(source), " ".join(target), "".join(rule.new_words[-1:])
        shared = Prefix.similarity(old, new)
        # A word that stays is given by its place, counted down from -1.
        opening = [-1 - source.index(each) if each in source else _hashes([each])[0] for each in target[:3]]
        return (
            *(self._tags.get(tag, 0) for tag in rule.tags),
            self._words.get(word, 0),
            *_hashes([repr(tuple(rule))]),
            *[*opening, *(-1 - len(source) - step for step in range(3))][:3],
            *(len(source), len(target), len(rule.new_words), len(word), self._frequencies.get(word, 0)),
            *(OSA.distance(old, new), Indel.distance(old, new), round(50 * JaroWinkler.distance(old, new))),
            *(shared, len(old) - shared, len(new) - shared, Postfix.similarity(old, new)),
            *(old[:1] == new[:1], old[-1:] == new[-1:], len(set(old) ^ set(new))),
        )

    def _similar(self, word: str) -> Iterator[Words]:
        """Words with another ending or the same start, near spellings, and the two words that an unknown one may be."""
        for cut in range(max(len(word) - LONGEST_ENDING, 2), len(word) + 1):
            forms = (word[:cut] + ending for ending in self._endings.get(word[cut:], ()))
            yield from ((form,) for form in forms if form in self._lexicon and form != word)
        is_known, stem = word in self._known, word[: max(len(word) - 4, 3)]
        kin = (other for other in self._by_stem.get(stem[:3], ()) if other.startswith(stem) and other != word)
        yield from ((other,) for other in islice(kin, _MOST_WITH_THE_STEM))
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


def _edit_keys(source: np.ndarray, rule: np.ndarray, before: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    kinds = [(source,), (rule,), (source, rule), (before, source, rule), (source, rule, after), (before, rule)]
    return [_key(-number, *parts) for number, parts in enumerate(kinds, 2)]


def _corpus_keys(sentences: Sequence[Sentence], corrected: Sequence[Words]) -> np.ndarray:
    text = np.array([number for words in corrected for number in (*_hashes(words), _EDGE, _EDGE)], np.int64)
    ngrams = [_key(text), _key(np.roll(text, 1), text), _key(np.roll(text, 2), np.roll(text, 1), text)]
    edits = []
    for tokens, changes, _ in sentences:
        padded = [_EDGE, *_hashes(words_of(tokens)), _EDGE] if changes else []
        for at, change in changes:
            hashes = _hashes([" ".join(change.source), repr(tuple(change.rule))])
            edits.append((*hashes, padded[at], padded[at + len(change.source) + 1]))
    return np.concatenate([*ngrams, *_edit_keys(*np.array(edits, np.int64).reshape(-1, 4).T)])
