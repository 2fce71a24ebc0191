"""An essay as typed: its sentences, and the findings that their tokens' probabilities make."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from gedprep.core.classes import INCORRECT, type_operation
from gedprep.core.errors import GedprepError
from gedprep.core.languages import language_code
from gedprep.detect.suggesting.candidates import LONGEST
from gedprep.detect.suggesting.suggester import Guess, is_unexplained
from gedprep.detect.suggesting.writing import as_typed, is_removable, without
from gedprep.text.language import language_name, other_language
from gedprep.text.scripts import LONGEST_RUN, has_long_run
from gedprep.text.sentences import sentence_starts
from gedprep.text.spacing_errors import SpacingError, spacing_errors
from gedprep.text.spoken import spoken_tokens
from gedprep.text.tokenizer import Tokenized, tokenize
from gedprep.text.written_words import Span, WrittenWords, merged, overlapping

MAX_CHARACTERS = 5_000_000
# The type of what the spacing rules find, whatever the model.
SPACING = "SPACING"
_MOST_SUGGESTIONS = 3
# Characters enough to tell whether a line holds other words.
_NEARBY = 80
# JSON from a browser can hold half of an emoji, which no tokenizer can encode.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Finding:
    """An error at `text`, which is the characters `start` to `end` of what was checked."""

    start: int
    end: int
    text: str
    # Of its likeliest token; 1 from a spacing rule.
    probability: float
    # None if the model has learnt no types, and "SPACING" from a spacing rule.
    type: str | None = None
    # Whether words are missing just before it, or after it at a sentence's end. None if the model cannot tell.
    missing: bool | None = None
    # Replacements for `text`, best first.
    suggestions: list[str] = field(default_factory=list, hash=False)
    # Whether the first suggestion is likely enough for `--fix` to make it.
    confident: bool = False


class Prediction(NamedTuple):
    """For each token of a sentence: the probability of an error, and the likeliest class other than correct."""

    probabilities: np.ndarray
    types: np.ndarray
    # By the number of the token that they start at, best first.
    guesses: Mapping[int, Sequence[Guess]] = {}
    cutoff: float = 1.0


class Mark(NamedTuple):
    """A finding in tokens, from `first` up to `stop`. Its guesses all start at the first."""

    first: int
    stop: int
    probability: float
    type: str | None
    missing: bool | None
    guesses: Sequence[Guess] = ()


class Essay(NamedTuple):
    text: str
    # With offsets in the whole text.
    sentences: list[Tokenized]
    # What was measured in a recording: for each column, a value for each token of the whole text.
    columns: Mapping[str, Sequence[Any]] = {}
    spacing: Sequence[SpacingError] = ()
    # Where the model's marks are not wanted.
    ignored: Sequence[Span] = ()

    def ignoring(self, spans: Iterable[Span]) -> "Essay":
        return self._replace(ignored=merged([*self.ignored, *spans]))


class OtherLanguage(GedprepError):
    """A model would mark correct text in a language that it has not learnt."""


def model_languages(record: Mapping[str, Any]) -> list[str]:
    return record.get("languages") or [record["lang"]]


def essay_language(text: str, record: Mapping[str, Any], lang: str | None = None) -> str:
    """The language in which the model of this `record` is to read the text: `lang`, or else the text's own."""
    known = model_languages(record)
    if lang is None:
        return recognised_language(text, known)
    # Nothing says what a model that was trained elsewhere has learnt.
    may_know_more = "xx" in known or not record["preset"] or record.get("has_unknown_rows")
    if (code := language_code(lang)) not in (*known, "xx") and not may_know_more:
        raise OtherLanguage(f"the model learnt {_named(known)}, not {_named([code])}; --lang xx checks any text")
    return code


def recognised_language(text: str, known: Sequence[str]) -> str:
    """The first of `known`, unless the text is surely in another."""
    other = other_language([text], known[0]) if isinstance(text, str) else None
    if other and other not in known:
        advice = f"--lang {known[0]} checks it anyway"
        raise OtherLanguage(f"the text is in {_named([other])}, and the model is for {_named(known)}; {advice}")
    return other or known[0]


def _named(codes: Sequence[str]) -> str:
    return ", ".join(map(language_name, codes))


def split_essay(text: str, lang: str, fillers: Sequence[str] | None = None, segmenter: str | None = None) -> Essay:
    """With `fillers`, as the speech policy does it."""
    if not isinstance(text, str):
        raise GedprepError(f"`check` takes a text or a list of texts, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise GedprepError(f"the text has {len(text):,} characters, where the limit is {MAX_CHARACTERS:,}")
    if has_long_run(text):
        raise GedprepError(f"the text has more than {LONGEST_RUN:,} characters without a space")
    # A lone CR ends a line too, as it does in a file that `label` reads.
    readable = _SURROGATE.sub("\ufffd", text).replace("\r\n", " \n").replace("\r", "\n")
    whole = (
        tokenize(readable, lang, segmenter) if fillers is None else spoken_tokens(readable, lang, fillers, segmenter)
    )
    sentences = sentences_of(readable, whole).sentences
    spans = ((offsets[0][0], offsets[-1][1]) for _, offsets in sentences)
    return Essay(text, sentences, spacing=spacing_errors(readable, spans, lang) if fillers is None else ())


def sentences_of(text: str, whole: Tokenized) -> Essay:
    cuts = [0, *sentence_starts(text, whole), len(whole.tokens)] if whole.tokens else []
    return Essay(text, [Tokenized(whole.tokens[start:end], whole.offsets[start:end]) for start, end in pairwise(cuts)])


def essay_findings(
    essay: Essay, predictions: Iterable[Prediction], threshold: float, classes: Sequence[str]
) -> list[Finding]:
    """The model's and the spacing rules', in order and apart. `predictions` has one for each sentence."""
    text, words = essay.text, WrittenWords(essay.text)
    spacing = [error for error in essay.spacing if not overlapping(essay.ignored, error.start, error.end)]
    ruled = [(error.start, error.end) for error in spacing]
    findings: list[Finding] = []
    for sentence, prediction in zip(essay.sentences, predictions, strict=True):
        wanted = _wanted(prediction, sentence, ruled, essay.ignored, classes)
        for mark in marks_in(wanted, threshold, classes):
            finding = _finding(text, sentence, mark, words, ruled, prediction.cutoff)
            if findings and finding.start < findings[-1].end:
                both = findings.pop(), finding
                likelier = max(both, key=lambda each: each.probability)
                finding = _widened(text, likelier, both[0].start, finding.end)
            findings.append(finding)
    taken = merged([*ruled, *((finding.start, finding.end) for finding in findings)])
    return sorted([*findings, *_spacing_findings(text, spacing, words, taken)], key=lambda finding: finding.start)


def _spacing_findings(
    text: str, errors: Iterable[SpacingError], words: WrittenWords, taken: Sequence[Span]
) -> Iterator[Finding]:
    """Each takes in the words that touch it, unless another finding has them."""
    end = 0
    for first, last, correction in errors:
        before, after = words.around(first - 1, first)[0], words.around(last, last + 1)[1]
        takes_before = text[first - 1 : first].isalnum() and before >= end and not overlapping(taken, before, first)
        takes_after = text[last : last + 1].isalnum() and not overlapping(taken, last, after)
        start, end = before if takes_before else first, after if takes_after else last
        yield Finding(
            start, end, text[start:end], 1.0, SPACING, False, [text[start:first] + correction + text[last:end]], True
        )


def _wanted(
    prediction: Prediction,
    sentence: Tokenized,
    ruled: Sequence[Span],
    ignored: Sequence[Span],
    classes: Sequence[str],
) -> Prediction:
    """Without marks on what a rule has found, or on ignored words. A word may still be missing before one."""
    probabilities, guesses = prediction.probabilities.copy(), dict(prediction.guesses)
    for at, (token, span) in enumerate(zip(*sentence, strict=True)):
        if overlapping(ruled, *span):
            probabilities[at], guesses[at] = -1, []
        elif overlapping(ignored, *span):
            guessed = guesses[at][0].operation if at in guesses else None
            if (type_operation(classes[prediction.types[at]]) or guessed) != "M":
                probabilities[at] = -1
            insertions = (guess for guess in guesses.get(at, ()) if guess.operation == "M" and guess.length == 1)
            guesses[at] = [guess for guess in insertions if token in (guess.tokens or [token])]
        else:
            continue
        for first in guesses.keys() & range(at - LONGEST, at):
            guesses[first] = [guess for guess in guesses[first] if first + guess.length <= at]
    return prediction._replace(probabilities=probabilities, guesses=guesses)


def marks_in(prediction: Prediction, threshold: float, classes: Sequence[str]) -> Iterator[Mark]:
    """Marked neighbours of one type are one mark, but for each that has a guess of its own or lacks a word before it.

    The detector's own type, if it has one, stands, and rules out guesses of another operation. A guess may take in
    tokens that are not marked, as when only one word of `every day` is.
    """
    probabilities, taken = prediction.probabilities, 0
    names = [None if classes[number] == INCORRECT else classes[number] for number in prediction.types]
    for (marked, name), run in groupby(range(len(names)), lambda at: (probabilities[at] >= threshold, names[at])):
        places, operation = list(run), type_operation(name or "")
        marks: list[Mark] = []
        while marked and (first := max(taken, places[0])) <= places[-1]:
            guesses, earlier = (
                [guess for guess in prediction.guesses.get(at, ()) if operation in (None, guess.operation)]
                for at in (first, first - 1)
            )
            known = [guess for guess in guesses if guess.tokens is not None]
            if first > taken and is_unexplained(prediction.guesses.get(first, ())):
                longer = [guess for guess in earlier if guess.length > 1]
                if longer and all(longer[0].probability > guess.probability for guess in known):
                    first, known = first - 1, longer
            best = next(iter(known or guesses), None)
            taken = first + (known[0].length if known else 1)
            kind, its_operation = name or (best and best.type), operation or (best and best.operation)
            missing = its_operation == "M" if its_operation else None
            if marks and not (known or missing or marks[-1].guesses or marks[-1].missing):
                first, _, _, kind, missing, _ = marks.pop()
            fitting = [guess for guess in known if first + guess.length <= taken]
            marks.append(Mark(first, taken, float(probabilities[first:taken].max()), kind, missing, fitting))
        yield from marks


def _finding(
    text: str, sentence: Tokenized, mark: Mark, words: WrittenWords, ruled: Sequence[Span], cutoff: float
) -> Finding:
    start, end = words.around(sentence.offsets[mark.first][0], sentence.offsets[mark.stop - 1][1])
    suggestions: dict[str, float] = {}
    for guess in takewhile(lambda _: len(suggestions) < _MOST_SUGGESTIONS, mark.guesses):
        typed = as_typed(text, sentence, mark.first, guess.length, guess.tokens or ())
        # The message is for the first guess, even if that cannot be written here.
        if typed is None or overlapping(ruled, *typed[:2]) or not (suggestions or guess.type == mark.guesses[0].type):
            continue
        first, last, replacement = typed
        if not suggestions:
            # A comma that is missing before a word takes the place of the space there.
            start, end = min(start, first), max(end, last)
        suggestion = text[start:first] + replacement + text[last:end]
        leaves_a_gap = not replacement and suggestion != suggestion.strip()
        if start <= first and last <= end and suggestion != text[start:end] and not leaves_a_gap:
            suggestions.setdefault(suggestion, guess.probability)
    confident = mark.probability * next(iter(suggestions.values()), 0) >= cutoff
    finding = Finding(start, end, text[start:end], mark.probability, mark.type, mark.missing, [*suggestions], confident)
    return placed(finding, text, start, end)


def placed(finding: Finding, text: str, start: int, end: int) -> Finding:
    """The finding at this place in `text`, without a removal that would leave a hole there."""
    finding = replace(finding, start=start, end=end)
    before, after = text[max(start - _NEARBY, 0) : start], text[end : end + _NEARBY]
    if "" not in finding.suggestions or is_removable(before, finding.text, after):
        return finding
    # The others would not fit the message of a removal.
    others = [each for each in finding.suggestions if each] if finding.suggestions[0] else []
    return replace(finding, suggestions=others, confident=finding.confident and bool(others))


def _widened(text: str, finding: Finding, start: int, end: int) -> Finding:
    suggestions = [text[start : finding.start] + each + text[finding.end : end] for each in finding.suggestions]
    return replace(finding, start=start, end=end, text=text[start:end], suggestions=suggestions)


def corrected(text: str, findings: Iterable[Finding]) -> str:
    """The text with each confident finding's first suggestion."""
    parts, done = [""], len(text)
    # From the end, so that a removed word's capital goes to what really follows it.
    for finding in reversed([finding for finding in findings if finding.confident]):
        before, after = text[max(finding.start - _NEARBY, 0) : finding.start], text[finding.end : done] + parts.pop()
        done = finding.start
        if new := finding.suggestions[0]:
            parts += [after, new]
        elif is_removable(before, finding.text, after + "".join(parts[-1:])):
            taken, rest = without(before, finding.text, after)
            done -= taken
            parts.append(rest)
        else:
            parts += [after, finding.text]
    return text[:done] + "".join(reversed(parts))
