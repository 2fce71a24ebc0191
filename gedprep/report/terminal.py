"""`show`: sentences in the terminal, with their errors marked."""

import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice

import click
from wcwidth import wcswidth

from gedprep.core.errors import GedprepError
from gedprep.core.summary import log
from gedprep.report.description import description
from gedprep.report.filtering import matching_rows
from gedprep.report.marking import FALSE_ALARM, FLAGGED, FOUND, INCORRECT, MISSED, Marked, Token
from gedprep.table import Selection, TableSource, open_table

# The sign beneath a token, which also serves where there is no colour, and its colour.
_LOOKS = {
    INCORRECT: ("^", "red"),
    FOUND: ("^", "green"),
    MISSED: ("!", "red"),
    FALSE_ALARM: ("?", "yellow"),
    FLAGGED: ("?", "yellow"),
}


def show(
    table: TableSource,
    *,
    type: str | Sequence[str] = (),
    id: str | Sequence[str] = (),
    annotator: str | Sequence[str] = (),
    fold: int | None = None,
    part: str | None = None,
    misses: bool = False,
    false_alarms: bool = False,
    limit: int = 20,
    info: bool = False,
) -> None:
    """Print the first `limit` rows that pass every filter (0: all), or with `info` the columns and provenance."""
    table = open_table(table)
    if limit < 0:
        raise GedprepError("--limit cannot be negative")
    if info:
        click.echo(description(table))
        return
    values = {column: listed for column, given in (("id", id), ("annotator", annotator)) if (listed := _listed(given))}
    marks = {mark for mark, wanted in ((MISSED, misses), (FALSE_ALARM, false_alarms)) if wanted}
    rows = matching_rows(Selection(table, fold, part), _listed(type), values, marks)
    width, shown = shutil.get_terminal_size().columns, 0
    for row in islice(rows, limit or None):
        click.echo("\n".join(_lines(row, width)) + "\n", color=False if os.environ.get("NO_COLOR") else None)
        shown += 1
    more = "; more match, and --limit 0 shows them all" if next(rows, None) else ""
    log.info(f"show: {shown:,} of {len(table):,} rows{more}")


def _listed(given: str | Sequence[str]) -> Sequence[str]:
    return [str(given)] if isinstance(given, str | int) else [str(value) for value in given or ()]


def _lines(row: Marked, width: int) -> Iterator[str]:
    yield click.style(row.id, bold=True) + click.style(f"  {', '.join(row.facts)}", dim=True)
    for line in _wrapped(row.tokens, width):
        yield " ".join(_coloured(token.text, token) for token in line)
        signs = (_coloured((_LOOKS[token.mark][0] if token.mark else " ") * _width(token), token) for token in line)
        if beneath := " ".join(signs).rstrip():
            yield beneath
    notes = [(correction.type, correction.change) for correction in row.corrections]
    for token in row.tokens:
        if token.mark and token.mark != INCORRECT:
            notes.append(
                (token.mark, token.text + ("" if token.probability is None else f" ({token.probability:.2f})"))
            )
    name_width = max((len(name) for name, _ in notes), default=0)
    for name, text in notes:
        yield f"  {click.style(name.ljust(name_width), fg='cyan')}  {text}"


def _wrapped(tokens: list[Token], width: int) -> Iterator[list[Token]]:
    line: list[Token] = []
    used = 0
    for token in tokens:
        if line and used + _width(token) > width:
            yield line
            line, used = [], 0
        line.append(token)
        used += _width(token) + 1
    yield line


def _width(token: Token) -> int:
    return wcswidth(token.text)


def _coloured(text: str, token: Token) -> str:
    return click.style(text, fg=_LOOKS[token.mark][1], bold=True) if token.mark else text
