"""Chapters as one page that needs no other file."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from gedprep._version import VERSION
from gedprep.report.blocks import Chapter, Sentences
from gedprep.report.marking import FALSE_ALARM, FLAGGED, FOUND, INCORRECT, MISSED

_PAGE = files("gedprep.report") / "page"


def rendered(names: Sequence[str], chapters: Sequence[Chapter]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "base64": _base64,
        "kind": lambda block: type(block).__name__,
        "file_name": lambda caption: "-".join(re.findall(r"\w+", caption.lower())[:8]),
        "marks": _marks,
    }
    style, script = (_PAGE.joinpath(name).read_text("utf-8") for name in ("style.css", "page.js"))
    # Should any text ever escape its escaping, the browser would still run only our script, and fetch nothing.
    policy = f"default-src 'none'; img-src data:; style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    template = environment.from_string(_PAGE.joinpath("report.html").read_text("utf-8"))
    return template.render(names=names, chapters=chapters, version=VERSION, style=style, script=script, policy=policy)


def _marks(block: Sentences) -> list[str]:
    present = {token.mark for quoted in block.quoted for token in quoted.row.tokens}
    return [mark for mark in (INCORRECT, FOUND, MISSED, FALSE_ALARM, FLAGGED) if mark in present]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _hash(text: str) -> str:
    return f"sha256-{_base64(hashlib.sha256(text.encode()).digest())}"
