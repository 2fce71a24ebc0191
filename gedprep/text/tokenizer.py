"""Raw text to tokens. Every stage that tokenises does it here, so that counts and labels meet on the same tokens."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from gedprep.core.errors import GedprepError
from gedprep.core.own_process import import_spacy
from gedprep.text import scripts
from gedprep.text.segmenters import segmented
from gedprep.text.transcript import MARKUP, blanked

Span = tuple[int, int]

_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛′´`ʼ", "'") | dict.fromkeys("“”„‟″", '"'))
# Zero-width spaces and stray byte-order marks are white space to a reader, though not to Python.
_SPACE = re.compile(r"[\s\u200b\ufeff]")
# Soft hyphens, word joiners and direction marks come with pasted text, and no reader sees them.
_INVISIBLE = re.compile(r"[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
# `<unclear>` and `[UNK]`. Among spaced words, other square brackets hold text, such as an acronym.
_MARKER = re.compile(r"</?[^\W\d][\w-]*/?>|\[(?:UNK|MASK|PAD|CLS|SEP|NAME)\]", re.ASCII)
# Brackets around Chinese characters mark a title, not markup.
_UNSPACED_MARKER = re.compile(MARKUP.pattern, re.ASCII)
# spaCy takes these for contractions that have lost their apostrophe.
_ORDINARY_WORDS = frozenset({"wed", "id", "whys", "hows", "whens"})


class Tokenized(NamedTuple):
    tokens: list[str]
    offsets: list[Span]


def fold(text: str) -> str:
    """The form in which raw text is compared: NFC, with straight quotes and without invisible marks."""
    if text.isascii() and "`" not in text:
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text) or text).translate(_QUOTES)


def sentence_key(tokens: Iterable[str]) -> str:
    """Equal for sentences that differ only in letter case, spacing, tokenisation or the style of their quotes."""
    return _SPACE.sub("", fold("".join(tokens))).replace("''", '"').casefold()


def plain_spaces(text: str) -> str:
    """The text with each white-space character as a space, and so with the same offsets."""
    return _SPACE.sub(" ", text)


def split_on_spaces(text: str) -> Tokenized:
    """The tokens of text that is already tokenised."""
    return _cut(text, [match.span() for match in re.finditer(r"\S+", text)])


def tokenize(text: str, lang: str = "en", segmenter: str | None = None) -> Tokenized:
    """spaCy's tokens, as they were typed. Texts that fold alike are cut alike, and white space is never a token.

    A script without spaces gets a token for each character, or for each word that `segmenter` finds.
    """
    spaced = plain_spaces(text)
    typed_offset = None
    if not unicodedata.is_normalized("NFC", spaced) or _INVISIBLE.search(spaced):
        spaced, typed_offset = _composed(spaced)
    fixed = list(_fixed_spans(spaced, lang, segmenter))
    tokens = blank_pipeline(lang).tokenizer((blanked(spaced, fixed) if fixed else spaced).translate(_QUOTES))
    found = tokens.to_array(["IDX", "LENGTH", "IS_SPACE"]).tolist()
    spans = sorted(fixed + [(start, start + length) for start, length, is_space in found if not is_space])
    if typed_offset:
        spans = [(typed_offset[start], typed_offset[end]) for start, end in spans]
    return _cut(text, [(start, end) for start, end in spans if text[start:end].strip()])


@cache
def blank_pipeline(lang: str) -> Any:
    """spaCy's rules for a language, which need no model."""
    spacy = import_spacy()
    try:
        # For these, spaCy's own choice is a segmenter from another package.
        if lang in scripts.UNSPACED_LANGUAGES or lang in ("ko", "vi"):
            return spacy.blank("xx")
        return _english(spacy) if lang == "en" else spacy.blank(lang)
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise GedprepError(f"spaCy cannot tokenise --lang {lang}; try --lang xx for general rules ({cause})") from None


def _english(spacy: Any) -> Any:
    usual = spacy.util.get_lang_class("en")
    rules = {
        word: cut for word, cut in usual.Defaults.tokenizer_exceptions.items() if word.lower() not in _ORDINARY_WORDS
    }
    defaults = type("Defaults", (usual.Defaults,), {"tokenizer_exceptions": rules})
    return type("English", (usual,), {"Defaults": defaults})()


def _fixed_spans(text: str, lang: str, segmenter: str | None) -> Iterator[Span]:
    """The tokens that are not spaCy's to find, in order. Each depends only on its own stretch between spaces."""
    if not ("<" in text or "[" in text or lang in scripts.UNSPACED_LANGUAGES or scripts.has_unspaced(text)):
        return
    for stretch in re.finditer(r"\S+", text):
        unspaced = lang in scripts.UNSPACED_LANGUAGES or scripts.has_unspaced(stretch[0])
        spans = [found.span() for found in (_UNSPACED_MARKER if unspaced else _MARKER).finditer(stretch[0])]
        if unspaced:
            rest = blanked(stretch[0], spans)
            spans += (
                segmented(rest, segmenter) if segmenter else (found.span() for found in scripts.UNSPACED.finditer(rest))
            )
            spans += (found.span() for found in scripts.WIDE_PUNCTUATION.finditer(rest))
        yield from ((stretch.start() + start, stretch.start() + end) for start, end in sorted(spans))


def _cut(text: str, spans: list[Span]) -> Tokenized:
    return Tokenized([text[start:end] for start, end in spans], spans)


def _composed(text: str) -> tuple[str, list[int]]:
    """The text in NFC without invisible marks, and for each offset in that the offset in `text`."""
    import regex

    pieces, typed_offset = [], []
    for cluster in regex.finditer(r" |\X", text):
        pieces.append(unicodedata.normalize("NFC", _INVISIBLE.sub("", cluster[0])))
        typed_offset += [cluster.start()] * len(pieces[-1])
    return "".join(pieces), [*typed_offset, len(text)]
