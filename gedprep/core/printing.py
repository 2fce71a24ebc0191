"""Text for people to read: users' text made safe to show, and counts with their nouns."""

# Persian and Indic words are spelt with these.
_JOINERS = "\u200c\u200d"


def printable(text: object) -> str:
    """Control characters as escapes, so that a corpus can neither steer a terminal nor break an SVG file."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in _JOINERS else repr(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable_lines(text: object) -> str:
    return "\n".join(map(printable, str(text).split("\n")))
