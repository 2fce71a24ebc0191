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
_COMMENTS_PART = re.compile(r"word/comments\d*\.xml")
_INSERTED, _DELETED = ("ins", "moveTo"), ("del", "moveFrom")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_COMMENT_MARKS = ("commentRangeStart", "commentRangeEnd", "commentReference")
# Formatting, text boxes, a second copy for older programs, and the readings above Japanese words.
_NOT_TEXT = ("pPr", "rPr", "drawing", "pict", "object", "Fallback", "rt")


class Run(NamedTuple):
    text: str
    inserted_by: str | None = None
    deleted_by: str | None = None
    # The comment that starts or ends here, in a run without text.
    comment: str | None = None


def document_text(path: Path) -> str:
    """With all changes accepted, and a newline between paragraphs."""
    return "".join(run.text for run in document_runs(path) if not run.deleted_by).removesuffix("\n")


def comment_texts(path: Path) -> dict[str, str]:
    """By id, each behind its author's name."""
    part = next(filter(_COMMENTS_PART.fullmatch, part_names(path)), None)
    return {
        comment.get("id", ""): " ".join(
            [
                f"{_author(comment)}:",
                *"".join(run.text for run in _runs_in(comment, Run("")) if not run.deleted_by).split(),
            ]
        )
        for comment in (part_elements(path, part, "comment") if part else ())
    }


def main_part(path: Path) -> str | None:
    return next(filter(_MAIN_PART.fullmatch, part_names(path)), None)


def document_runs(path: Path) -> Iterator[Run]:
    check_file(path)
    if not (part := main_part(path)):
        raise input_error(path, None, "not a Word file, or damaged or locked; save it as .docx, without a password")
    for element in part_elements(path, part, "p", *_COMMENT_MARKS):
        yield from _runs_in(element, Run(""))


def _runs_in(element: Element, state: Run) -> Iterator[Run]:
    state = _changed_by(element, state)
    if element.tag in ("t", "delText"):
        yield state._replace(text=(element.text or "").replace("\n", " "))
    elif element.tag in _CHARACTERS:
        yield state._replace(text=_CHARACTERS[element.tag])
    elif element.tag in _COMMENT_MARKS:
        yield Run("", comment=element.get("id"))
    elif element.tag not in _NOT_TEXT:
        for child in element:
            yield from _runs_in(child, state)
    if element.tag == "p":
        for change in element.findall("pPr/rPr/*"):
            state = _changed_by(change, state)
        yield state._replace(text="\n")


def _changed_by(element: Element, state: Run) -> Run:
    if element.tag in _INSERTED:
        return state._replace(inserted_by=_author(element))
    return state._replace(deleted_by=_author(element)) if element.tag in _DELETED else state


def _author(element: Element) -> str:
    return " ".join(element.get("author", "").split()) or "unknown"
