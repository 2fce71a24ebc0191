"""`gedprep report`."""

import glob
from pathlib import Path
from typing import Any

import click

import gedprep
from gedprep.cli import options, stats
from gedprep.core import remote


@click.command(short_help="Write a web page of statistics and marked sentences.")
@click.argument("tables", nargs=-1, required=True, metavar="[NAME=]TABLE...")
@options.output("The HTML file to write.", "FILE")
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Compare the groups of this column. Repeats, to cross.  [default: columns with few values]",
)
@stats.predictions
@stats.group
@click.option(
    "--sentences",
    type=click.IntRange(min=0),
    default=50_000,
    show_default=True,
    metavar="N",
    help="The most rows to quote of each table. With 0, the report quotes no sentence anywhere.",
)
@click.option(
    "--curves",
    type=click.IntRange(min=0),
    default=200,
    show_default=True,
    metavar="N",
    help="The most spoken texts whose F0 and energy can be opened.",
)
@click.option("--note", metavar="TEXT", help="Shown at the top of the page.")
@click.option("--audio-root", metavar="DIR", help="The folder that holds the recordings now, if they have moved.")
def report(tables: tuple[str, ...], output: str, **arguments: Any) -> None:
    """Write an HTML file of statistics, charts and marked sentences.

    Tables under one NAME, such as the predictions for each fold, count as one. The first detector is the baseline.
    """
    from gedprep.report import sources

    named: dict[str, list[str]] = {}
    for argument, default in zip(tables, sources.default_names(tables), strict=True):
        name, _, path = argument.partition("=")
        if not (name and path) or Path(argument).exists() or remote.is_remote(argument):
            name, path = default, argument
        # A shell expands neither * nor ~ after NAME=.
        matches = [] if Path(path).exists() else sorted(glob.glob(str(Path(path).expanduser())))  # noqa: PTH207
        named.setdefault(name, []).extend(matches or [path])
    gedprep.write_report(named, output, **arguments)
