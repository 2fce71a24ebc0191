"""What the page is built from. The template has a macro for each kind of block, and escapes all text."""

from collections.abc import Sequence
from typing import NamedTuple

from gedprep.report.marking import Marked


class Note(NamedTuple):
    text: str


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # With this, the grid is folded away under these words.
    folded: str | None = None


class Chart(NamedTuple):
    caption: str
    svg: bytes
    pdf: bytes


class Quoted(NamedTuple):
    row: Marked
    remark: str = ""
    # The token that the remark is about.
    focus: int | None = None


class Sentences(NamedTuple):
    quoted: Sequence[Quoted]
    searchable: bool = False


class Verbatim(NamedTuple):
    text: str
    folded: str


Block = Note | Grid | Chart | Sentences | Verbatim


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Chapter(NamedTuple):
    title: str
    sections: Sequence[Section]


def number(value: float | None, decimals: int = 1) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
