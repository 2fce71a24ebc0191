"""What transcripts hold besides words: filled pauses, partial words and markup."""

import re
from collections.abc import Iterable
from functools import cache

ENGLISH_FILLERS = (
    *("%hesitation%", "%hesitation", "ah", "ahh", "eh", "ehm", "em", "er", "erm", "err", "hm", "hmm", "hmmm"),
    *("mm", "mmm", "uh", "uhh", "uhm", "um", "umm", "ummm"),
)
# In German, `er` and `um` are words.
NEUTRAL_FILLERS = ("%hesitation%", "%hesitation")

# `<unclear>`, `%partial%` and `[laughter]`.
MARKUP = re.compile(r"</?[^\W\d][\w-]*/?>|%[^\W\d][\w-]*%|\[[^\W\d][\w-]*\]")
# A word that the speaker broke off, such as `wen-`.
PARTIAL_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]++(?:['’][^\W\d_]*+)?[-~](?![\w-])")


def default_fillers(lang: str) -> tuple[str, ...]:
    return ENGLISH_FILLERS if lang == "en" else NEUTRAL_FILLERS


@cache
def _pattern(fillers: tuple[str, ...]) -> re.Pattern[str]:
    spellings = "|".join(map(re.escape, sorted(fillers, key=len, reverse=True))) or "(?!)"
    # Not a part of `uh-huh`, `'em` or `<um>`.
    return re.compile(rf"(?<![\w'’<%\[])(?<!\w-)(?:{spellings})(?![\w>%\]]|['’-]\w)", re.IGNORECASE)


def find_fillers(text: str, fillers: Iterable[str]) -> list[tuple[int, int]]:
    """The character span of each filled pause."""
    found = _pattern(tuple(fillers)).finditer(text)
    return [match.span() for match in found if not _is_a_word(match, text)]


def _is_a_word(match: re.Match[str], text: str) -> bool:
    """`5 mm`, `to err` and `the ER` only look like fillers."""
    before = text[max(match.start() - 8, 0) : match.start()].lower()
    if match[0] == "mm":
        return before.rstrip()[-1:].isdigit()
    if match[0] == "err":
        return before.split()[-1:] == ["to"]
    return match[0] == "ER" and not text.isupper()
