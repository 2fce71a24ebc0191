"""The errors that a table's learners made, and how often, in which contexts.

After Rei, Felice, Yuan and Briscoe (2017), each edit is read backwards, from its correction to the error, with a token
of context on each side.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gedprep.corpora.corrupting import spelling
from gedprep.corpora.corrupting.contexts import Forms, contexts_of, forms_of

# Tokens on either side of an edit.
LONGEST_PHRASE = 5
# These stand for themselves in a context, and have enough errors of their own to need none carried over.
_COMMON_WORDS = 200
_LONGEST_WORD = 40
# A context that was seen this often counts for as much as all the wider ones.
_TRUSTED_AFTER = 20
# A context seen less often, and never with an error, changes little and is not kept.
_KEPT_FROM = 3
_CALIBRATED_ON = 5000


class ErrorSpan(NamedTuple):
    """A span of the clean tokens, and what stands there instead."""

    start: int
    end: int
    wrong: tuple[str, ...]
    type: str | None


class ErrorExample(NamedTuple):
    clean: Sequence[str]
    errors: Sequence[ErrorSpan]


# What can go wrong at a place: ("phrase", *tokens), ("ending", right, wrong) or ("typo", length).
# The empty phrase is the gap before a token, where an unnecessary word may go.
Target = tuple[str, ...]
_GAP: Target = ("phrase",)


class Patterns:
    def __init__(self, sentences: Sequence[ErrorExample]) -> None:
        self._words = Counter(token for sentence in sentences for token in sentence.clean)
        self._common = {word.lower() for word, _ in self._words.most_common(_COMMON_WORDS)}
        self._phrases: set[Target] = {_GAP}
        self._beginnings: set[Target] = set()
        self._endings: dict[str, dict[str, None]] = {}
        targets = self._find_targets(sentences)
        self._in_known_word = {word: tuple(self._in_word(word)) for word in self._words}
        # For each target and context: the times that it was met, and the errors that were made.
        self._seen: dict[Target, dict[str, tuple[int, list[ErrorSpan]]]] = {}
        self._count(sentences, targets)
        self._unevenness = _unevenness(sentences)
        self._scale = 1.0
        self._calibrate(sentences)

    def errors_in(
        self, sentences: Sequence[Sequence[str]], rng: random.Random, rate: float
    ) -> Iterator[list[ErrorSpan]]:
        return (self.errors(clean, rng, rate) for clean in sentences)

    def errors(self, clean: Sequence[str], rng: random.Random, rate: float) -> list[ErrorSpan]:
        """Errors for one sentence, in order. No two touch, as one might undo the other."""
        rate *= self._scale
        if self._unevenness:
            rate *= rng.gammavariate(1 / self._unevenness, self._unevenness)
        forms, chosen, start = forms_of(clean, self._common), [], 0
        while rate and start <= len(clean):
            error = self._error_at(clean, forms, start, rng.random() / rate, rng)
            chosen += [error] if error else []
            start = (error.end if error else start) + 1
        return chosen

    def _error_at(
        self, clean: Sequence[str], forms: Forms, start: int, draw: float, rng: random.Random
    ) -> ErrorSpan | None:
        """Each target takes its share of the one `draw`: its rate in the narrowest context, mixed with the wider."""
        side = rng.getrandbits(1)
        for target, end in self._targets(clean, start):
            if not (seen := self._seen.get(target)):
                continue
            both, left, left_class, right, right_class, anywhere = contexts_of(forms, start, end)
            weight = 1.0
            for context in (both, left, left_class, anywhere) if side else (both, right, right_class, anywhere):
                if context not in seen:
                    continue
                times, made = seen[context]
                doubt = _TRUSTED_AFTER if context else 1
                draw -= weight * len(made) / (times + doubt)
                if draw < 0:
                    return self._made_again(target, rng.choice(made)._replace(start=start, end=end), clean, rng)
                weight *= doubt / (times + doubt)
        return None

    def _made_again(
        self, target: Target, error: ErrorSpan, clean: Sequence[str], rng: random.Random
    ) -> ErrorSpan | None:
        if target[0] == "ending":
            return error._replace(wrong=(clean[error.start].removesuffix(target[1]) + target[2],))
        if target[0] == "typo":
            made = self._typos.misspell(clean[error.start], self._words, rng)
            return error._replace(wrong=made[:1], type=made[1]) if made else None
        return error

    def _targets(self, clean: Sequence[str], start: int) -> Iterator[tuple[Target, int]]:
        """Those that begin at `start`, each with its end."""
        yield _GAP, start
        phrase = _GAP
        for end, token in enumerate(clean[start : start + LONGEST_PHRASE], start + 1):
            phrase += (token,)
            if phrase in self._phrases:
                yield phrase, end
            if phrase not in self._beginnings:
                break
        for word in clean[start : start + 1]:
            for target in self._in_known_word[word] if word in self._words else self._in_word(word):
                yield target, start + 1

    def _in_word(self, word: str) -> Iterator[Target]:
        if self._is_open(word):
            yield _typo_target(word)
            for stem in range(max(spelling.SHORTEST_STEM, len(word) - spelling.LONGEST_ENDING), len(word) + 1):
                for ending in self._endings.get(word[stem:], ()):
                    if word[:stem] + ending in self._words:
                        yield "ending", word[stem:], ending

    def _is_open(self, word: str) -> bool:
        """Whether other words' errors may be carried over to it. Nobody could tell a misspelt unknown name."""
        if not spelling.SHORTEST_STEM <= len(word) <= _LONGEST_WORD or word.lower() in self._common:
            return False
        return spelling.is_word(word) and (word in self._words or word == word.lower())

    def _find_targets(self, sentences: Sequence[ErrorExample]) -> list[list[Target]]:
        """What was seen once foretells what is yet to be seen, so that is what we carry over to other words."""
        made = Counter((*clean[e.start : e.end], e.wrong) for clean, errors in sentences for e in errors)
        typos: list[spelling.Typo] = []

        def target(right: Sequence[str], error: ErrorSpan) -> Target:
            if len(right) == len(error.wrong) == made[*right, error.wrong] == 1 and self._is_open(right[0]):
                if error.wrong[0] not in self._words:
                    if typo := spelling.typo_between(right[0], error.wrong[0], error.type):
                        typos.append(typo)
                        return _typo_target(right[0])
                elif endings := spelling.endings_between(right[0], error.wrong[0]):
                    self._endings.setdefault(endings[0], {})[endings[1]] = None
                    return ("ending", *endings)
            self._phrases.add(phrase := (*_GAP, *right))
            self._beginnings.update(phrase[:size] for size in range(2, len(phrase)))
            return phrase

        targets = [[target(clean[e.start : e.end], e) for e in errors] for clean, errors in sentences]
        self._typos = spelling.Typos(typos, {word: n for word, n in self._words.items() if self._is_open(word)})
        return targets

    def _count(self, sentences: Sequence[ErrorExample], targets: list[list[Target]]) -> None:
        met: dict[Target, Counter[str]] = {
            target: Counter() for sentence_targets in targets for target in sentence_targets
        }
        made: dict[tuple[Target, str], list[ErrorSpan]] = {}
        for (clean, errors), own_targets in zip(sentences, targets, strict=True):
            forms = forms_of(clean, self._common)
            # `errors` would not stop at these places either.
            passed = {place for error in errors for place in range(error.start + 1, error.end + 1)}
            for start in set(range(len(clean) + 1)).difference(passed).union(error.start for error in errors):
                for target, end in self._targets(clean, start):
                    if target in met:
                        met[target].update(contexts_of(forms, start, end))
            for error, target in zip(errors, own_targets, strict=True):
                for context in contexts_of(forms, error.start, error.end):
                    made.setdefault((target, context), []).append(error)
        none: list[ErrorSpan] = []
        for target, contexts in met.items():
            self._seen[target] = {
                context: (times, made.get((target, context), none))
                for context, times in contexts.items()
                if times >= _KEPT_FROM or (target, context) in made
            }

    def _calibrate(self, sentences: Sequence[ErrorExample]) -> None:
        """Smoothing and crowding cost some errors, so all rates rise until the table's own text gets its due."""
        rng = random.Random(0)
        sample = rng.choices(sentences, k=min(_CALIBRATED_ON, 20 * len(sentences)))
        due = sum(len(errors) for _, errors in sentences) * len(sample) / len(sentences)
        self._scale = min(due / max(sum(len(self.errors(clean, rng, 1)) for clean, _ in sample), 1), 2)


def _typo_target(word: str) -> Target:
    return "typo", str(min(len(word), 12))


def _unevenness(sentences: Sequence[ErrorExample]) -> float:
    """The variance of a sentence's own error rate, relative to the mean: errors come in clusters."""
    rate = sum(len(errors) for _, errors in sentences) / sum(len(clean) + 1 for clean, _ in sentences)
    pairs = [(len(errors), rate * (len(clean) + 1)) for clean, errors in sentences]
    excess = sum(((made - expected) ** 2 - made) / expected for made, expected in pairs if expected)
    return min(excess / sum(expected for _, expected in pairs), 1) if excess > 0 else 0
