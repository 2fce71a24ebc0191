"""`gedprep evaluate` and `compare`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command()
@options.table
@click.option("--predictions", metavar="FILE", help="Take the predictions from this table or token TSV.")
@options.fold
@options.part
@options.model_classes("Also score the types in this scheme.  [default: the model's]")
@click.option("--bootstrap", type=click.IntRange(min=0), default=1000, show_default=True, help="Resamples.")
@click.option("--group", metavar="COLUMN", help="Resample by this column.  [default: recording, document or id]")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Seed of the resampling.")
@click.option("--allow-training-rows", is_flag=True, help="Score rows that the model trained on.")
@options.encoding
@options.as_json
def evaluate(table: str, as_json: bool, **arguments: Any) -> None:
    """Score predictions against the labels of a table or token TSV."""
    from gedprep.scoring import evaluation

    result = gedprep.evaluate(table, **arguments)
    click.echo(json.dumps(result, indent=2) if as_json else evaluation.render(result))
