"""`gedprep combine` and `gedprep corrupt`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command(short_help="Join tables, and drop repeats and test sentences.")
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@options.table_output
@click.option("--dedupe", is_flag=True, help="Keep only the first row with the same tokens and labels.")
@click.option("--without", multiple=True, metavar="TABLE", help="Drop the sentences that this table has. Repeats.")
@click.option("--where", metavar="EXPRESSION", help="Keep the rows of which this DuckDB expression is true.")
@click.option("--allow-mixed", is_flag=True, help="Accept tables of different languages or label settings.")
@click.option(
    "--shared",
    multiple=True,
    type=click.Choice(["document", "recording", "speaker"]),
    help="Equal values in this column mean the same in every table. Repeats.",
)
@click.option("--join", metavar="SHEET", help="Add this sheet's columns, such as each document's student and date.")
@click.option("--on", metavar="COLUMN[=HEADING]", help="What --join matches.  [default: the one column that both have]")
@options.encoding
def combine(**arguments: Any) -> None:
    """Put the rows of one or more tables into one, with all their columns and `corpus`.

    --without ignores letter case, spacing and tokenisation. --where sees one row at a time, as in
    "len(tokens) < 80 and corpus != 'wi'".
    """
    gedprep.combine(**arguments)


@click.command(short_help="Put learners' errors into clean text.")
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@click.option("--like", metavar="TABLE", help="Learn from this table's edits.  [default: built-in English errors]")
@options.table_output
@click.option("--seed", default=0, show_default=True, metavar="N", help="Another seed gives other errors.")
@click.option("--copies", default=1, show_default=True, metavar="N", help="Use the text N times, with other errors.")
@click.option("--rate", default=1.0, show_default=True, metavar="X", help="Multiply the error rates by this.")
@options.fold
@click.option("--whole", is_flag=True, help="Read all of a table with folds, for a model that is tested elsewhere.")
@click.option("--tokenize/--no-tokenize", default=True, help="Cut sentences and tokens (default), or only at spaces.")
@click.option("--rejoin", is_flag=True, help="First undo Moses-style cuts, such as don 't and 3 @.@ 5.")
@click.option("--include", multiple=True, metavar="PATTERN", help="In folders and zip files, read only such files.")
@options.encoding
@options.jobs
@options.scheduler
def corrupt(**arguments: Any) -> None:
    """Make a labelled table of synthetic errors.

    TEXT has a sentence or paragraph on each line, and may be compressed, or be a folder or a zip file. It may also be a
    table, whose corrected sentences are taken. Of a table that has been split, only the train part is read.
    """
    gedprep.corrupt(**arguments)
