"""`gedprep split`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command()
@options.table
@options.table_output
@click.option("--folds", type=int, metavar="K", help="Add `fold`, from 0 to K - 1.")
@click.option("--ratios", metavar="80,10,10", help="Add `split`: train, dev and test, or with two numbers no dev.")
@click.option("--from", "from_file", metavar="FILE", help="A sheet of published folds: a key, and `fold` or `split`.")
@click.option(
    "--group", metavar="COLUMN", help="Rows that share this never part.  [default: recording, document, audio or id]"
)
@click.option("--seed", default=0, show_default=True, metavar="N", help="Another seed gives another split.")
@options.encoding
def split(table: str, output: str, **settings: Any) -> None:
    """Make folds, or train, dev and test parts, that do not leak."""

    gedprep.split(table, output, **settings)
