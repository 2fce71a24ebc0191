"""Sentences of the British National Corpus, XML edition.

An `s` element is a sentence. Its words (`w`) and punctuation (`c`) may lie inside `mw`, `hi`, `corr` or `trunc`, and
each holds the space that follows it.
"""

from collections.abc import Iterator
from xml.etree import ElementTree

from gedprep.core.errors import input_error
from gedprep.core.text_files import open_bytes
from gedprep.formats.corpus_files import CorpusFile

_ROOTS = ("bncDoc", "bnc")
# Words are missing here, so their neighbours do not form a gram.
_OMISSIONS = ("gap", "unclear")
_BETWEEN_WORDS = ("pause", "vocal", "event", "shift")


def read_bnc(file: CorpusFile, *, own_tokens: bool) -> Iterator[str]:
    """Each sentence as it was written or, with `own_tokens`, with a space between each of the BNC's tokens."""
    try:
        with file.open() as stored, open_bytes(file.name, stored) as stream:
            # Expat loads no external entities, and limits the expansion of internal ones.
            events = ElementTree.iterparse(stream)
            for _, element in events:
                if element.tag == "s":
                    yield from _stretches(element, " " if own_tokens else "")
                    element.clear()
    except ElementTree.ParseError as error:
        raise input_error(file.name, error.position[0], f"not well-formed XML: {error.msg.split(':')[0]}") from None
    except (LookupError, ValueError) as error:
        raise input_error(file.name, None, f"cannot be read: {error}") from None
    root = events.root.tag  # type: ignore[attr-defined]
    if root not in _ROOTS:
        raise input_error(file.name, None, f"not BNC XML (it holds <{root}>, not <bncDoc>); see --include")


def _stretches(sentence: ElementTree.Element, separator: str) -> Iterator[str]:
    stretches: list[list[str]] = [[]]
    for element in sentence.iter():
        if element.tag in ("w", "c"):
            stretches[-1].append(element.text or "")
        elif element.tag in _OMISSIONS:
            stretches.append([])
        elif element.tag in _BETWEEN_WORDS:
            stretches[-1].append(" ")
    return filter(str.strip, map(separator.join, stretches))
