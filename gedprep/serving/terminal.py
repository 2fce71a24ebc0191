"""An essay with its findings underlined."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import click
from wcwidth import wcswidth

from gedprep.core.printing import printable
from gedprep.serving.checking import Checked

_LINE = re.compile(r"[^\r\n]+")
_WORD = re.compile(r"\s*\S+")


def marked_lines(checked: Checked, width: int) -> Iterator[str]:
    """Marks stand on a line of their own, so that they show without colour too."""
    count = len(checked.findings)
    yield click.style(printable(checked.file), bold=True) + f": {count or 'no'} finding{'s' * (count != 1)}"
    waiting = deque(checked.findings)
    for start, end in _wrapped(checked.text, width) if count else ():
        shown, marks, ended, position = "", "", [], start
        while waiting and (finding := waiting[0])["start"] < end:
            first, last = max(finding["start"], start), min(finding["end"], end)
            plain, wrong = _shown(checked.text[position:first]), _shown(checked.text[first:last])
            shown += plain + click.style(wrong, fg="red", underline=True)
            marks += " " * wcswidth(plain) + "^" * wcswidth(wrong)
            position = last
            if finding["end"] > end:
                break
            ended.append(waiting.popleft())
        yield shown + _shown(checked.text[position:end])
        if marks:
            yield click.style(f"{marks}  {'; '.join(map(_note, ended))}".rstrip(), fg="red")
        yield from map(_advice, ended)


def _wrapped(text: str, width: int) -> Iterator[tuple[int, int]]:
    for line in _LINE.finditer(text):
        start = end = line.start()
        used = 0
        for word in _WORD.finditer(text, line.start(), line.start() + len(line[0].rstrip())):
            if used and used + wcswidth(_shown(word[0])) > width:
                yield start, end
                start, used = word.end() - len(word[0].lstrip()), 0
            used, end = used + wcswidth(_shown(word[0])), word.end()
        if end > start:
            yield start, end


def _shown(text: str) -> str:
    return printable(re.sub(r"\s", " ", text))


def _advice(finding: dict[str, Any]) -> str:
    advice = ", or ".join(f'write "{new.strip()}"' if new.strip() else "remove it" for new in finding["suggestions"])
    return _shown(f'    "{finding["text"].strip()}": {finding["message"]}. {advice[:1].upper()}{advice[1:]}'.rstrip())


def _note(finding: dict[str, Any]) -> str:
    time = finding.get("start_s")
    parts = [finding["type"], f"{finding['probability']:.0%}", None if time is None else f"at {time:.1f} s"]
    return " ".join(filter(None, parts))
