"""`gedprep stats`."""

import json

import click

import gedprep
from gedprep.cli import options


@click.command()
@options.table
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of this column.")
@options.as_json
def stats(table: str, by: str | None, as_json: bool) -> None:
    """Describe a corpus: its size, edit rate and error types."""
    from gedprep.report import statistics

    result = gedprep.stats(table, by=by)
    click.echo(json.dumps(result, indent=2) if as_json else statistics.render(result))
