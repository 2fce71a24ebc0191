"""Putting the rules' errors into sentences."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from gedprep.core.edits import shared_ends
from gedprep.corpora.corrupting.english import lexicon
from gedprep.corpora.corrupting.english.notation import EDGE, Rule, Word, read_rules, words_of
from gedprep.corpora.corrupting.patterns import ErrorSpan
from gedprep.text.tagging import Tagger

# The variance of a sentence's own error rate, relative to the mean.
_UNEVENNESS = 0.5
_PARSED_TOGETHER = 500
# Two of these on a word and its head may agree with each other, as in `the dog barks` for `the dogs bark`.
_AGREEING = frozenset({"DET", "NOUN:NUM", "PRON", "VERB:FORM", "VERB:SVA", "VERB:TENSE", "VERB"})
_CLITICS = frozenset({"n't", "'s", "'m", "'d", "'re", "'ve", "'ll", "'"})


class EnglishRules:
    def __init__(self, spacy_model: Path) -> None:
        self._spacy_model, self._rules = spacy_model, list(read_rules())
        self._by_feature = defaultdict(list)
        for number, rule in enumerate(self._rules):
            for feature in rule.key:
                self._by_feature[feature].append(number)
        self._tagger: Tagger | None = None

    def errors_in(
        self, sentences: Sequence[Sequence[str]], rng: random.Random, rate: float
    ) -> Iterator[list[ErrorSpan]]:
        """Errors for each sentence, in order. No two touch, as one might undo the other."""
        self._tagger = self._tagger or Tagger(self._spacy_model)
        for first in range(0, len(sentences), _PARSED_TOGETHER):
            batch = sentences[first : first + _PARSED_TOGETHER]
            # The parser would take words in capitals for names.
            cased = [[token.lower() for token in clean] if _is_upper(clean) else clean for clean in batch]
            for clean, tokens, doc in zip(batch, cased, self._tagger(cased), strict=True):
                own_rate = rate * rng.gammavariate(1 / _UNEVENNESS, _UNEVENNESS)
                errors = self._errors(words_of(tokens, doc), rng, own_rate)
                yield errors if tokens is clean else _in_capitals(errors)

    def _errors(self, words: list[Word], rng: random.Random, rate: float) -> list[ErrorSpan]:
        drawn = [
            (rule, start)
            for start, word in enumerate(words)
            for rule in self._rules_for(word)
            if rng.random() < rule.chance * rate and rule.matches(words, start)
        ]
        rng.shuffle(drawn)
        errors: list[ErrorSpan] = []
        for rule, start in drawn:
            error = make_error(rule, words, start, rng)
            if error and not any(_clash(error, other, words) for other in errors):
                errors.append(error)
        return sorted(errors)

    def _rules_for(self, word: Word) -> Iterator[Rule]:
        numbers = chain.from_iterable(self._by_feature.get(feature, ()) for feature in word.features)
        return (self._rules[number] for number in sorted(set(numbers)))


def make_error(rule: Rule, words: Sequence[Word], start: int, rng: random.Random) -> ErrorSpan | None:
    """The error of a rule that matches at `start`. None if a form does not exist, or a neighbour would go wrong too."""
    end = start + rule.length
    right, before, after = words[start:end], words[start - 1] if start else EDGE, [*words[end : end + 1], EDGE][0]
    if "-" in (before.text, after.text) or (after.text in _CLITICS and rule.type not in ("R:VERB:SVA", "R:ORTH")):
        return None
    forms = [_form(written, right, rng) for written in rng.choice(rule.wrongs)]
    if None in forms:
        return None
    wrong = [*filter(None, forms), _within_sentence(after)]
    if before.text.lower() in ("a", "an") and _opens_with_vowel(wrong[0]) != _opens_with_vowel(words[start].text):
        return None
    if {"FIRST", "CAPITAL"} <= words[start].features and "$1:lower" not in rule.wrongs[0]:
        wrong[0] = wrong[0][:1].upper() + wrong[0][1:]
    clean = [word.text for word in (*right, after)]
    if clean == wrong:
        return None
    # `after` stays in the edit only if it gained or lost the sentence's capital.
    tail = shared_ends(clean[::-1], wrong[::-1])[0]
    head = shared_ends(clean[: len(clean) - tail], wrong[: len(wrong) - tail])[0]
    return ErrorSpan(start + head, end + 1 - tail, tuple(wrong[head : len(wrong) - tail]), rule.type)


def _form(written: str, right: Sequence[Word], rng: random.Random) -> str | None:
    if written.endswith("~"):
        return lexicon.inflected(written[:-1], right[0].tag)
    if not written.startswith("$"):
        return written
    number, _, form = written[1:].partition(":")
    word = right[int(number) - 1]
    text = _within_sentence(word)
    if not form:
        return text
    if not text.isalpha():
        return None
    if form in ("lower", "title"):
        return getattr(text, form)()
    if form in lexicon.RESPELLINGS:
        made = lexicon.respelt(text.lower(), form, rng)
    elif form.startswith("-"):
        made = lexicon.with_ending(word.lemma, form[1:])
    else:
        made = lexicon.inflected(word.lemma, form)
    return made.capitalize() if made and text.istitle() else made


def _within_sentence(word: Word) -> str:
    """Without the capital that it has only for being first."""
    is_name = "PROPN" in word.features or word.text == "I" or word.lemma in lexicon.WORD_LISTS["nationality"]
    return word.text.lower() if "FIRST" in word.features and word.text.istitle() and not is_name else word.text


def _opens_with_vowel(text: str) -> bool:
    return text.lower().startswith(tuple("aeiou"))


def _clash(one: ErrorSpan, other: ErrorSpan, words: Sequence[Word]) -> bool:
    if one.start <= other.end and other.start <= one.end:
        return True
    if any(str(error.type)[2:] not in _AGREEING for error in (one, other)):
        return False
    these, those = (words[error.start : max(error.end, error.start + 1)] for error in (one, other))
    return any(this.head in (that, that.head) or that.head is this for this in these for that in those)


def _is_upper(tokens: Sequence[str]) -> bool:
    return " ".join(tokens).isupper()


def _in_capitals(errors: Sequence[ErrorSpan]) -> list[ErrorSpan]:
    return [error._replace(wrong=tuple(map(str.upper, error.wrong))) for error in errors if error.type != "R:ORTH"]
