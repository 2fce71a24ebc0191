"""The tokens around an error, as words and as classes.

Parts of speech would need a tagger. A class here is a common word itself, or else a word's shape or last letters,
which serves any language.
"""

from collections.abc import Container, Sequence

Forms = list[tuple[str, str]]


def forms_of(tokens: Sequence[str], common: Container[str]) -> Forms:
    """Each token's word and class, between those of the sentence's edges."""
    return [("", ""), *((token.lower(), _class_of(token, common)) for token in tokens), ("", "")]


def contexts_of(forms: Forms, start: int, end: int) -> tuple[str, ...]:
    """Of a span: both classes, the left word, its class, the right word, its class, and no context at all."""
    (left, left_class), (right, right_class) = forms[start], forms[end + 1]
    return f"B{left_class} {right_class}", f"L{left}", f"l{left_class}", f"R{right}", f"r{right_class}", ""


def _class_of(token: str, common: Container[str]) -> str:
    word = token.lower()
    if word in common:
        return word
    return "NUMBER" if word[:1].isdigit() else "CAPITAL" if word != token else f"*{word[-2:]}"
