"""Telling a rewrite of a sentence from the other things that a system may answer."""

from collections.abc import Iterable, Iterator, Sequence

import regex
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.fuzz import partial_ratio

from gedprep.formats.remarks import is_missing, is_remark

MISSING, EMPTY, TOO_LONG, CUT_OFF = "missing", "empty", "too long", "cut off"
SHIFTED, UNRELATED, EXTRA_TEXT = "for a nearby sentence", "not a rewrite", "with a preamble or comment"

# Likeness is the Dice coefficient of letter trigrams. The limits spare nearly all the human corrections of CoNLL-2014
# and of the development sets of W&I, FCE and JFLEG.
_LEAST_LIKENESS = 0.25
_LEAD_OF_NEIGHBOUR = 0.3
_LEAST_SHARED_WORDS = 0.35
# `Good day,` may well become `Hello,`.
_WORDS_IN_A_PHRASE = 3
# An answer may have twice the letters of its source, and this many more.
_SPARE_LETTERS = 20
# How far from either end a preamble or a comment is looked for, in tokens.
_MARGIN = 60
_NOT_LETTERS = regex.compile(r"[\W_]+")
_STOPS = frozenset(".!?:。！？：")
# The letters that a cut-off answer lacks at least: if its source has a full stop, and if not.
_LOST_WITH_STOP, _LOST_WITHOUT_STOP = 3, 20
_ENDING = regex.compile(r"[.!?…。！？][^\w,;]*$")
_OPENERS, _CLOSERS = "\"'[«‹「", "\"']»›」"
_LIST_ITEM = regex.compile(r"[-•#]|\d+[.):]\D|[(\[]\d+[)\]]")
# These may begin a rewrite, so they count only before the source's own first word.
_LABEL = regex.compile(r"\W*\d+\W*|(sure|certainly|okay|correct(ion|ed)?|output|answer)\W+", regex.IGNORECASE)
_LONGEST_LABEL = 3
# Markdown, arrows, ticks, a model's special tokens, and escapes or word pieces that were never undone.
_MARKUP = regex.compile(r"[*<>|\\{}→⇒✓✔▁\p{Emoji_Presentation}]|~~|@@|&(quot|apos|amp|#\d+);|\[/?[A-Z]{3,}\]|-[LR]RB-")
# In letters alone, as `_letters` gives them.
_TASK_TALK = regex.compile(
    r"(corrected|revised|rewritten)(sentence|version|text|essay)|heres?(is)?thecorrection"
    r"|no(other|further)?(change|correction|edit)s?(is|are|was|were)?(needed|necessary|required)"
    r"|(cant|cannot|unableto)(help|assist)with(that|this)"
)


def fault(source: Sequence[str], rewrite: Sequence[str], neighbours: Iterable[Sequence[str]] = ()) -> str | None:
    """Why these tokens are no rewrite of the source's, if they are not."""
    if source == rewrite:
        return None
    if not rewrite:
        return EMPTY
    ours, theirs = _letters(source), _letters(rewrite)
    likeness = _likeness(ours, theirs)
    enough = likeness + _LEAD_OF_NEIGHBOUR
    if enough < 1 and any(_likeness(_letters(other), theirs) > max(enough, 0.5) for other in neighbours):
        return SHIFTED
    if is_remark(" ".join(source), " ".join(rewrite)) or is_missing(" ".join(source), "".join(rewrite)):
        return UNRELATED
    if likeness < _LEAST_LIKENESS and _shares_few_words(source, rewrite):
        return EXTRA_TEXT if ours and ours in theirs else UNRELATED
    extra = (
        len(theirs) > 2 * len(ours) + _SPARE_LETTERS
        or is_wrapped(source, rewrite)
        or _is_decorated(source, rewrite)
        or _has_label(source, rewrite)
        or _has_heading_or_aside(source, rewrite)
        or _talks_of_the_task(ours, theirs)
        or _has_extra_sentence(source, rewrite)
    )
    if extra:
        return EXTRA_TEXT
    return CUT_OFF if _is_cut_off(source, rewrite) else None


def essay_fault(source: Sequence[str], rewrite: Sequence[str]) -> str | None:
    """Long texts share many trigrams by chance, so here words count."""
    if source and not rewrite:
        return EMPTY
    return UNRELATED if _shares_few_words(source, rewrite) else None


def is_wrapped(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """Whether both its ends have gained quotes or brackets."""
    ours, theirs = ("".join(tokens).replace("''", '"') for tokens in (source, rewrite))
    opened = len(theirs) - len(theirs.lstrip(_OPENERS)) > len(ours) - len(ours.lstrip(_OPENERS))
    return opened and len(theirs) - len(theirs.rstrip(_CLOSERS)) > len(ours) - len(ours.rstrip(_CLOSERS))


def _shares_few_words(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    ours, theirs = _words(source), _words(rewrite)
    is_phrase = max(len(ours), len(theirs)) <= _WORDS_IN_A_PHRASE
    return not is_phrase and Indel.normalized_similarity(ours, theirs) < _LEAST_SHARED_WORDS


def _letters(tokens: Sequence[str]) -> str:
    return _NOT_LETTERS.sub("", "".join(tokens)).lower()


def _words(tokens: Sequence[str]) -> list[str]:
    return [token.lower() for token in tokens if token[:1].isalnum()]


def _likeness(first: str, second: str) -> float:
    if first == second:
        return 1
    ours, theirs = (set(zip(f" {text}", f"{text} ", f"{text[1:]} ", strict=False)) for text in (first, second))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _is_decorated(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """As a list item, or with markup."""
    ours, theirs = "".join(source), "".join(rewrite)
    listed = _LIST_ITEM.match(theirs) and (ours[:1].isalpha() or ours[:1] in _OPENERS) and not _LIST_ITEM.match(ours)
    return bool(listed) or any(mark[0] not in ours for mark in _MARKUP.finditer(theirs))


def _has_label(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """A number or a word such as `Sure,` before the sentence."""
    start = [token.lower() for token in rewrite[: _LONGEST_LABEL + 1]]
    if not source or source[0].lower() not in start:
        return False
    return _LABEL.fullmatch("".join(start[: start.index(source[0].lower())])) is not None


def _is_cut_off(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """Whether it stops without a full stop, and answers only to the start of its source."""
    if _ENDING.search("".join(rewrite[-3:])):
        return False
    ours, theirs = _letters(source), _letters(rewrite)
    lost = len(ours) - len(theirs)
    if lost < (_LOST_WITH_STOP if _ENDING.search("".join(source[-3:])) else _LOST_WITHOUT_STOP):
        return False
    return Levenshtein.distance(ours, theirs) - Levenshtein.distance(ours[: len(theirs)], theirs) >= lost / 2


def _has_heading_or_aside(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """New words before a new colon at the start, or in new brackets at the end."""
    parts = []
    if ":" in rewrite[1:-1] and ":" not in source:
        parts.append(rewrite[: rewrite.index(":")])
    if rewrite[-1] == ")" and "(" in rewrite[1:] and "(" not in source:
        parts.append(rewrite[rewrite.index("(") :])
    ours = _letters(source)
    return any(len(part) > 3 and partial_ratio(part, ours) < 60 for part in map(_letters, parts))


def _has_extra_sentence(source: Sequence[str], rewrite: Sequence[str]) -> bool:
    """Whether a first or last sentence answers to nothing in the source: without it, the two are that much closer."""
    for units in (_letters, _words):
        ours, theirs = units(source), units(rewrite)
        distance = Levenshtein.distance(ours, theirs)
        for rest in map(units, _without_an_end(rewrite)) if distance else ():
            dropped = len(theirs) - len(rest)
            if dropped and rest and distance - Levenshtein.distance(ours, rest) >= 0.7 * dropped:
                return True
    return False


def _talks_of_the_task(ours: str, theirs: str) -> bool:
    found = _TASK_TALK.search(theirs)
    return found is not None and (len(ours) < len(found[0]) // 2 or partial_ratio(found[0], ours) < 75)


def _without_an_end(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    for place in range(1, len(tokens)):
        stops = tokens[place - 1][-1:] in _STOPS
        if place <= _MARGIN and stops:
            yield tokens[place:]
        if len(tokens) - place <= _MARGIN and ((stops and tokens[place - 1] != ":") or tokens[place] in ("(", "[")):
            yield tokens[:place]
