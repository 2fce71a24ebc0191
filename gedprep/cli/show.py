"""`gedprep show`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command()
@options.table
@click.option("--word", default="", metavar="WORDS", help="Rows with these whole words, in the text or a correction.")
@click.option("--type", multiple=True, metavar="TYPE", help="Rows with this type, such as R:DET, VERB or M. Repeats.")
@click.option("--operation", multiple=True, metavar="M|R|U", help="Missing, replaced or unnecessary words. Repeats.")
@click.option("--id", multiple=True, metavar="ID", help="Rows with this id. Repeats.")
@click.option("--annotator", multiple=True, metavar="ID", help="Rows of this annotator. Repeats.")
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Rows with this value, such as level=B. Repeats.")
@options.fold
@options.part
@click.option("--found", is_flag=True, help="Rows with an incorrect token that the detector flagged.")
@click.option("--misses", is_flag=True, help="Rows with an incorrect token that the detector passed.")
@click.option("--false-alarms", is_flag=True, help="Rows with a correct token that the detector flagged.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=20, show_default=True, metavar="N", help="Rows to print; 0 for all."
)
@click.option("--info", is_flag=True, help="Print the table's columns and provenance instead.")
def show(table: str, where: tuple[str, ...], **arguments: Any) -> None:
    """Print sentences with their errors marked and corrected.

    Beneath a token, ^ marks an error, ! an error that the detector missed, and ? a false alarm. --word, --type,
    --operation, --found, --misses and --false-alarms must hold of the same token.
    """
    values: dict[str, list[str]] = {}
    for pair in where:
        column, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"expected COLUMN=VALUE, not {pair!r}", param_hint="--where")
        values.setdefault(column, []).append(value.strip())
    gedprep.show(table, where=values, **arguments)
