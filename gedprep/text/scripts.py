"""Scripts that are written without spaces: the one rule for labels, merged transcripts and error rates."""

from collections.abc import Iterable, Sequence

import regex

_LETTER = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Bopomofo}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]--\p{Nd}]"
# One character, with its combining marks.
UNSPACED = regex.compile(rf"{_LETTER}[\p{{M}}\uff9e\uff9f]*", regex.VERSION1)
UNSPACED_RUN = regex.compile(rf"(?:{UNSPACED.pattern})+", regex.VERSION1)
# Their punctuation, which spaCy's rules would leave between two Latin words. In `３．５` it is part of a number.
WIDE_PUNCTUATION = regex.compile(
    r"(?<!\d)[．，：]|[．，：](?!\d)|[[\u3001-\u303f\u30fb\uff01-\uff65]&&\p{P}--[．，：]]", regex.VERSION1
)
UNSPACED_LANGUAGES = frozenset({"zh", "yue", "ja", "th", "lo", "km", "my", "bo"})
# Of characters without a space, on which spaCy's tokeniser takes quadratic time.
LONGEST_RUN = 2000

# The mean length of a word, in characters, is well below this; in Thai and its kin, below twice this.
_LONGEST_MEAN_WORD = 3
_LONGEST_WORD = 20
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def has_unspaced(text: str) -> bool:
    return not text.isascii() and UNSPACED.search(text) is not None


def is_mostly_unspaced(tokens: Sequence[str]) -> bool:
    if "".join(tokens).isascii():
        return False
    words = [token for token in tokens if token[:1].isalpha()]
    return bool(words) and 2 * sum(map(has_unspaced, words)) >= len(words)


def is_unsegmented(lines: Iterable[str]) -> bool:
    """Whether most of these are sentences in such a script that nobody has cut into words."""
    verdicts = [_is_unsegmented(line) for line in lines if line.strip()]
    return 2 * sum(verdicts) > len(verdicts)


def is_unspaced_sentence(text: str) -> bool:
    """As against one word."""
    return has_unspaced(text) and (len(text) > _LONGEST_WORD or WIDE_PUNCTUATION.search(text) is not None)


def _is_unsegmented(line: str) -> bool:
    letters, pieces = len(UNSPACED.findall(line)), line.split()
    if letters < 2 or 2 * sum(map(has_unspaced, pieces)) < len(pieces):
        return False
    if len(pieces) > 1 and WIDE_PUNCTUATION.fullmatch(pieces[-1]):
        return False
    return len(pieces) < 3 or letters >= _LONGEST_MEAN_WORD * len(pieces) * (1 if _IDEOGRAPH.search(line) else 2)


def has_long_run(text: str, limit: int = LONGEST_RUN) -> bool:
    """Whether more than `limit` characters stand together with nothing to cut them at."""
    if len(text) <= limit:
        return False
    return max(map(len, (text if text.isascii() else UNSPACED_RUN.sub(" ", text)).split()), default=0) > limit
