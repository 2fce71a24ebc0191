"""Reading a Word file's text and its tracked changes.

The libraries for .docx lose inserted, deleted or moved words, so this walks the XML.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from gedprep.core.errors import input_error
from gedprep.core.files import check_file
from gedprep.formats.xml_files import part_elements, part_names

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_INSERTED, _DELETED = ("ins", "moveTo"), ("del", "moveFrom")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_COMMENT_MARKS = ("commentRangeStart", "commentRangeEnd", "commentReference")
# Formatting, text boxes, a second copy for older programs, and the readings above Japanese words.
_NOT_TEXT = ("pPr", "rPr", "drawing", "pict", "object", "Fallback", "rt")


class _Run(NamedTuple):
    text: str
    inserted_by: str | None = None
    deleted_by: str | None = None
    # The comment that starts or ends here, in a run without text.
    comment: str | None = None


def document_text(path: Path) -> str:
    """With all changes accepted, and a newline between paragraphs."""
    return "".join(run.text for run in _runs(path) if not run.deleted_by).removesuffix("\n")


def _main_part(path: Path) -> str | None:
    return next(filter(_MAIN_PART.fullmatch, part_names(path)), None)


def _runs(path: Path) -> Iterator[_Run]:
    check_file(path)
    if not (part := _main_part(path)):
        raise input_error(path, None, "not a Word file, or damaged or locked; save it as .docx, without a password")
    for element in part_elements(path, part, "p", *_COMMENT_MARKS):
        yield from _runs_in(element, _Run(""))


def _runs_in(element: Element, state: _Run) -> Iterator[_Run]:
    state = _changed_by(element, state)
    if element.tag in ("t", "delText"):
        yield state._replace(text=(element.text or "").replace("\n", " "))
    elif element.tag in _CHARACTERS:
        yield state._replace(text=_CHARACTERS[element.tag])
    elif element.tag in _COMMENT_MARKS:
        yield _Run("", comment=element.get("id"))
    elif element.tag not in _NOT_TEXT:
        for child in element:
            yield from _runs_in(child, state)
    if element.tag == "p":
        for change in element.findall("pPr/rPr/*"):
            state = _changed_by(change, state)
        yield state._replace(text="\n")


def _changed_by(element: Element, state: _Run) -> _Run:
    author = (element.get("author") or "").strip() or "unknown"
    if element.tag in _INSERTED:
        return state._replace(inserted_by=author)
    return state._replace(deleted_by=author) if element.tag in _DELETED else state
