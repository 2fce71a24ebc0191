"""Reading `rules.txt`, whose opening explains the notation, and matching its patterns on a parsed sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

from gedprep.corpora.corrupting.english.lexicon import WORD_LISTS, is_countable

_ERROR = re.compile(r"(.*)\[(.*)\](.*) => (.+)")
# Before these, `an` is right. Words in `u`, `eu`, `one` and `h` go either way, so they are of neither kind.
_VOWEL = re.compile(r"(?!eu|on[ec])[aeio]")
_CONSONANT = re.compile(r"[b-df-gj-np-tv-z][a-z]")


@dataclass(eq=False, slots=True)
class Word:
    """A token, with all that a pattern may ask of it."""

    text: str = ""
    lemma: str = ""
    tag: str = ""
    dep: str = ""
    features: frozenset[str] = frozenset({"EDGE"})
    head: "Word | None" = None
    children: list["Word"] = field(default_factory=list)


EDGE = Word()


def words_of(tokens: Sequence[str], doc: Any) -> list[Word]:
    """From spaCy's analysis of `tokens`."""
    first = next((place for place, token in enumerate(tokens) if token[0].isalnum()), 0)
    words = []
    for place, (text, token) in enumerate(zip(tokens, doc, strict=True)):
        lemma, tag, dep = token.lemma_.lower(), token.tag_, token.dep_
        features = {"*", text.lower(), f"={lemma}", f":{dep}", token.pos_, tag if tag[:1].isalpha() else "*"}
        shapes = {
            "FIRST": place == first,
            "CAPITAL": text[0].isupper(),
            "LETTERS": text.isalpha(),
            "LONG": len(text) > 6,
            "VOWEL": _VOWEL.match(text.lower()),
            "CONSONANT": _CONSONANT.match(text.lower()),
            "COUNTABLE": tag == "NN" and text.isalpha() and is_countable(text.lower()),
        }
        words.append(Word(text, lemma, tag, dep, frozenset(features).union(filter(shapes.get, shapes))))
    for word, token in zip(words, doc, strict=True):
        if token.head.i != token.i:
            word.head = words[token.head.i]
            word.head.children.append(word)
    return words


class Test(NamedTuple):
    """Whether a word, or one that `path` leads to from it, has any of the features."""

    path: tuple[str, ...]
    features: frozenset[str]
    negated: bool

    def passes(self, word: Word) -> bool:
        reached = [word]
        for step in self.path:
            if step == "head":
                reached = [each.head for each in reached if each.head]
            else:
                reached = [child for each in reached for child in each.children if step in (child.dep, "child")]
        return all(self.features.isdisjoint(each.features) for each in reached) == self.negated


class Rule(NamedTuple):
    type: str
    chance: float
    # For each token: its place, counted from the first that is replaced, and its tests.
    pattern: list[tuple[int, list[Test]]]
    length: int
    wrongs: list[list[str]]

    def matches(self, words: Sequence[Word], start: int) -> bool:
        return start + self.length <= len(words) and all(
            test.passes(words[start + offset] if 0 <= start + offset < len(words) else EDGE)
            for offset, tests in self.pattern
            for test in tests
        )

    @property
    def key(self) -> frozenset[str]:
        """The token at `start` has one of these features."""
        tests = dict(self.pattern).get(0, [])
        return next((test.features for test in tests if not test.path and not test.negated), frozenset({"*"}))


def read_rules() -> Iterator[Rule]:
    kind = chance = ""
    for line in files(__package__).joinpath("rules.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            yield from (parse_rule(kind, float(chance), error) for error in re.split(" {3,}", line.strip()))
        elif line and not line.startswith("#"):
            kind, chance = line.split()


def parse_rule(kind: str, chance: float, error: str) -> Rule:
    if not (parts := _ERROR.fullmatch(error)):
        raise ValueError(f"not a rule: {error}")
    before, right, after = (part.split() for part in parts.groups()[:3])
    tests = [list(map(_test, token.split("&"))) for token in before + right + after]
    wrongs = [[word for word in wrong.split() if word != "_"] for wrong in parts[4].split(" / ")]
    return Rule(kind, chance, list(enumerate(tests, -len(before))), len(right), wrongs)


def _test(written: str) -> Test:
    *path, options = written.removeprefix("!").split(">")
    features = set()
    for option in options.split("|"):
        listed = WORD_LISTS[option[1:]] if option.startswith("@") else [option]
        features |= {*listed, *(f"={word}" for word in listed if word != option)}
    return Test(tuple(path), frozenset(features), written.startswith("!"))
