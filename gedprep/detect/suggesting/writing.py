"""A change as the learner would have typed it, in their case and spacing."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from gedprep.detect.suggesting.changes import Change
from gedprep.text.spacing import detokenize
from gedprep.text.tokenizer import Tokenized

# Enough to tell whether a quotation is open, and whether the learner writes in capitals.
_REACH = 20
_ENDS_SENTENCE = re.compile(r"[.!?]+")
_LINE_BREAK = re.compile(r"[\r\n]\s*")
_SENTENCE_START = re.compile(r"(^|\n|[.!?]\s)\W*$")
_SPACE = re.compile(r"[^\S\r\n]")
_ELIDED = re.compile(r"\w+['’]")


def in_learner_case(tokens: Sequence[str], at: int, change: Change, usual: Mapping[str, str]) -> list[str]:
    """The tokens to write from this place on. `usual` has words as they are written within a sentence."""
    old = tokens[at : at + len(change.source)]
    if change.source == change.target:
        return [_other_case(token, usual.get(word, word)) for token, word in zip(old, change.source, strict=True)]
    nearby = "".join(tokens[max(at - _REACH, 0) : at + _REACH])
    # The capitals that are there only because a sentence starts.
    opening = {
        place
        for place, token in enumerate(old)
        if token.istitle() and (at + place == 0 or _ENDS_SENTENCE.fullmatch(tokens[at + place - 1]))
    }
    new: list[str] = []
    for word in change.target:
        if word in change.source:
            place = change.source.index(word)
            token = usual.get(word, old[place]) if place in opening else old[place]
        else:
            token = usual.get(word, word).replace("'", "’" if "’" in nearby else "'")
            if change.operation == "R" and old[0].isupper() and len(old[0]) > 1:
                token = token.upper()
            elif change.operation == "R" and old[0].istitle() and not new and usual.get(change.source[0]) != old[0]:
                token = _capitalised(token)
        starts_sentence = _ENDS_SENTENCE.fullmatch(new[-1]) if new else 0 in opening
        new.append(token.upper() if nearby.isupper() else _capitalised(token) if starts_sentence else token)
    return new


def _capitalised(token: str) -> str:
    return token[:1].title() + token[1:] if token.islower() else token


def _other_case(token: str, usual: str) -> str:
    return usual if usual != token else _capitalised(token) if token.islower() else token.lower()


def as_typed(text: str, sentence: Tokenized, at: int, length: int, new: Sequence[str]) -> tuple[int, int, str] | None:
    """The characters to replace, and by what. They take in a space only if it has to go.

    None if lines would join, or a sentence would start with a comma or the like.
    """
    tokens, offsets = sentence
    left, right = tokens[max(at - _REACH, 0) : at], tokens[at + length : at + length + _REACH]
    if not left and new and not _gaps("a", *new)[1]:
        return None
    was = _gaps(*left, *tokens[at : at + length], *right)[len(left) :]
    gaps = _gaps(*left, *new, *right)[len(left) :]
    start, end = offsets[at][0], offsets[at + length - 1][1]
    previous, following = offsets[at - 1][1] if left else start, offsets[at + length][0] if right else end
    if not new:
        replacement = gaps[0] if (previous, following) == (start, end) else ""
    else:
        replacement = "".join(gap + token for gap, token in zip(["", *gaps[1:]], new, strict=False))
        # On either side the learner's spacing stays, unless the new token is spaced otherwise or would touch a word.
        if previous == start and (gaps[0] != was[0] or (text[start - 1 : start] + new[0][0]).isalnum()):
            replacement = gaps[0] + replacement
        elif was[0] and not gaps[0] and text[previous:start].isspace():
            start = previous
        if following == end and (gaps[len(new)] != was[length] or (new[-1][-1] + text[end : end + 1]).isalnum()):
            replacement += gaps[len(new)]
        elif was[length] and not gaps[len(new)] and text[end:following].isspace():
            end = following
    if line_breaks := _LINE_BREAK.findall(text, start, end):
        if len(line_breaks) > 1 or " " not in replacement:
            return None
        replacement = replacement.replace(" ", line_breaks[0], 1)
    return start, end, replacement


def is_removable(before: str, words: str, after: str) -> bool:
    """Not if they are all that their line, quotes, brackets or markup hold."""
    rest_of_line = before.rpartition("\n")[2] + after.partition("\n")[0]
    is_spaced = _SPACE.search(before[-1:] + words[:1] + after[:1]) or not words[0].isalnum()
    return bool(is_spaced and re.search(r"\w", rest_of_line))


def without(before: str, words: str, after: str) -> tuple[int, str]:
    """How many characters before them go too, and what then follows.

    They take a space with them, and at a sentence's start they leave their capital to the next word.
    """
    if _SENTENCE_START.search(before[-8:]) and words[0].isupper():
        after = after.lstrip(" \xa0")
        return 0, after[:1].title() + after[1:]
    if _SPACE.match(after) and (words[0].isalnum() or not before[-1:].strip()):
        return 0, after[1:]
    return int(not after[:1].isalnum() and bool(_SPACE.match(before[-1:]))), after


@lru_cache(8)
def _gaps(*tokens: str) -> list[str]:
    """What comes before each token, and after the last."""
    text, spans = detokenize(tokens)
    inner = (text[end:start] for (_, end), (start, _) in pairwise(spans))
    return ["", *("" if _ELIDED.fullmatch(token) else gap for token, gap in zip(tokens, inner, strict=False)), ""]
