"""When two transcribers have written the same word."""

import regex

from gedprep.text.tokenizer import fold, plain_spaces
from gedprep.text.transcript import MARKUP

# Marks between digits, an apostrophe or hyphen within a word, and signs that are read aloud, all belong to the word.
_PART = regex.compile(r"(?:[\w\p{Sc}%&+@]|(?<=\w)['-](?=\w)|(?<=\d)[.,:](?=\d))+")


def plain_words(text: str) -> list[str]:
    """The words without letter case or punctuation. Markup such as `<unclear>` is a word, brackets and all."""
    text = plain_spaces(fold(text)).casefold()
    words, position = [], 0
    for markup in MARKUP.finditer(text):
        words += [*_PART.findall(text[position : markup.start()]), markup[0]]
        position = markup.end()
    return words + _PART.findall(text[position:])


def written_words(text: str) -> list[str]:
    """The words as typed. Punctuation that stands alone goes with the word before it, or with the first."""
    groups: list[list[str]] = [[]]
    has_word = False
    for piece in plain_spaces(text).split():
        if plain_words(piece):
            groups += [[]] if has_word else []
            has_word = True
        groups[-1].append(piece)
    return [" ".join(group) for group in groups] if has_word else []


def word_key(written: str) -> str:
    return " ".join(plain_words(written))
