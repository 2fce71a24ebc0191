"""`gedprep stats`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options

predictions = click.option("--predictions", is_flag=True, help="Count a detector's findings in place of the edits.")
group = click.option(
    "--group",
    metavar="COLUMN",
    help="The unit of the intervals.  [default: student or speaker, else recording, document, audio or id]",
)


@click.command()
@options.table
@click.option("--by", multiple=True, metavar="COLUMN", help="Also for each value of this column. Repeats, to cross.")
@predictions
@group
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with a row for every group and type.")
@options.as_json
def stats(as_csv: bool, as_json: bool, **arguments: Any) -> None:
    """Describe a corpus: its size, and each error type's rate."""
    from gedprep.report import statistics, terms

    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    result = gedprep.stats(**arguments)
    if not as_csv:
        click.echo(json.dumps(result, indent=2) if as_json else statistics.render(result))
        return
    click.echo(statistics.as_csv(result), nl=False)
    if result.model:
        click.echo(terms.model_marks(result.model), err=True)
