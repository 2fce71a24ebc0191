"""`gedprep show`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command()
@options.table
@click.option("--type", multiple=True, metavar="TYPE", help="Rows with this type, such as R:DET, VERB or M. Repeats.")
@click.option("--id", multiple=True, metavar="ID", help="Rows with this id. Repeats.")
@click.option("--annotator", multiple=True, metavar="ID", help="Rows of this annotator. Repeats.")
@options.fold
@options.part
@click.option("--misses", is_flag=True, help="Rows with an incorrect token that the detector passed.")
@click.option("--false-alarms", is_flag=True, help="Rows with a correct token that the detector flagged.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=20, show_default=True, metavar="N", help="Rows to print; 0 for all."
)
@click.option("--info", is_flag=True, help="Print the table's columns and provenance instead.")
def show(table: str, **arguments: Any) -> None:
    """Print sentences with their errors marked and corrected.

    Beneath a token, ^ marks an error, ! an error that the detector missed, and ? a false alarm.
    """

    gedprep.show(table, **arguments)
