"""A text with markup: what a model is to read of it, and where that stands in the original."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from gedprep.detect.essays import SPACING, Finding, placed

# Read in place of code or a formula, so that its sentence stays whole.
_PLACEHOLDER = "X"
_INLINE_TAGS = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image"})
_HIDDEN_TAGS = frozenset({"MetadataBlock", "CodeBlock", "Image"})
# Their text is also their address, or its key.
_ADDRESS_LINKS = ("Autolink", "Email", "Shortcut", "Collapsed", {"WikiLink": {"has_pothole": False}})
_BREAKS = {"SoftBreak": " ", "HardBreak": "\n"}


class Part(NamedTuple):
    original: str
    readable: str
    is_markup: bool


class MarkedUp:
    def __init__(self, parts: Iterable[Part]) -> None:
        parts = list(parts)
        self.original = "".join(part.original for part in parts)
        self.text = "".join(part.readable for part in parts)
        # Each part that is read, with its start in `text` and in `original`.
        self._placed: list[tuple[int, int, Part]] = []
        start = original_start = 0
        for part in parts:
            if part.readable:
                self._placed.append((start, original_start, part))
            start, original_start = start + len(part.readable), original_start + len(part.original)

    @property
    def placeholders(self) -> list[tuple[int, int]]:
        return [(at, at + 1) for at, _, part in self._placed if part.is_markup and part.readable == _PLACEHOLDER]

    def in_original(self, finding: Finding) -> Finding | None:
        """None if it lies within what markup stands for, or is about spacing that the markup may explain."""
        first, last = (
            self._placed[bisect_right(self._placed, at, key=lambda entry: entry[0]) - 1]
            for at in (finding.start, finding.end - 1)
        )
        if first is last and first[2].is_markup:
            return None
        start = first[1] + (0 if first[2].is_markup else finding.start - first[0])
        end = last[1] + (len(last[2].original) if last[2].is_markup else finding.end - last[0])
        if self.original[start:end] == finding.text:
            return placed(finding, self.original, start, end)
        # A suggestion would take the markup's place too.
        unsuggested = replace(
            finding, start=start, end=end, text=self.original[start:end], suggestions=[], confident=False
        )
        return None if finding.type == SPACING else unsuggested


def markdown_parts(text: str) -> Iterator[Part]:
    content, position = text.encode(), 0
    for start, end, readable in _markdown_prose(text):
        if start >= position:
            original = content[start:end].decode()
            yield Part(content[position:start].decode(), "", True)
            yield Part(original, readable, original != readable)
            position = end
    yield Part(content[position:].decode(), "", True)


def _markdown_prose(text: str) -> Iterator[tuple[int, int, str]]:
    """What is read, with its place in bytes."""
    import pyromark

    extensions = ("TABLES", "FOOTNOTES", "STRIKETHROUGH", "TASKLISTS", "HEADING_ATTRIBUTES", "MATH", "GFM", "WIKILINKS")
    front_matter = ("YAML_STYLE_METADATA_BLOCKS", "PLUSES_DELIMITED_METADATA_BLOCKS")
    options = pyromark.Options(sum(pyromark.Options[f"ENABLE_{name}"] for name in extensions + front_matter))
    hidden_until = read_until = 0
    in_html_code = False
    events: Any = pyromark.events_with_range(text, options=options)
    for event, place in events:
        (kind, value), start, end = _named(event), place["start"], place["end"]
        if start < hidden_until:
            continue
        readable = None
        if kind in ("Start", "End"):
            tag, details = _named(value)
            if kind == "Start" and tag in _HIDDEN_TAGS:
                hidden_until = end
            if kind == "Start" and tag == "Link" and details["link_type"] in _ADDRESS_LINKS:
                hidden_until, readable = end, _PLACEHOLDER
            elif tag not in _INLINE_TAGS:
                start, end, readable, in_html_code = read_until, read_until, "\n\n", False
        elif kind == "InlineHtml" and (element := re.match(r"<(/?)(?:code|kbd|samp)\b", value)):
            in_html_code = not element[1]
        elif kind == "InlineHtml" and re.match(r"<br\b", value):
            readable = "\n"
        elif kind in ("Code", "InlineMath", "DisplayMath") or (kind == "Text" and in_html_code):
            readable = _PLACEHOLDER
        else:
            readable = value if kind == "Text" else _BREAKS.get(kind)
        if readable:
            yield start, end, readable
            read_until = end


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a name with its details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
