"""`gedprep combine` and `gedprep corrupt`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command(short_help="Join tables, and drop repeats and test sentences.")
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@options.table_output
@click.option("--dedupe", is_flag=True, help="Keep only the first row with the same tokens and labels.")
@click.option("--without", multiple=True, metavar="TABLE", help="Drop the sentences that this table has. Repeatable.")
@click.option("--where", metavar="EXPRESSION", help="Keep the rows of which this DuckDB expression is true.")
@click.option("--allow-mixed", is_flag=True, help="Accept tables of different languages or label policies.")
@click.option(
    "--shared",
    multiple=True,
    type=click.Choice(["document", "recording", "speaker"]),
    help="Equal values in this column mean the same in every table. Repeatable.",
)
def combine(**arguments: Any) -> None:
    """Put the rows of one or more tables into one, with all their columns and `corpus`.

    --without ignores letter case, spacing and tokenisation. --where sees one row at a time, as in
    "len(tokens) < 80 and corpus != 'wi'".
    """
    gedprep.combine(**arguments)
