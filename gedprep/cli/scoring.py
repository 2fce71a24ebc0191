"""`gedprep evaluate` and `compare`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options


def _one_system(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.BadParameter("`evaluate` scores one system; for several, use `gedprep compare GOLD A B...`")
    return given[0] if given else None


def _system_file(flag: str, help: str) -> options.Decorator:
    return click.option(flag, metavar="FILE", multiple=True, callback=_one_system, help=help)


@click.command()
@options.table
@_system_file("--predictions", "Take the predictions from this table, token TSV or M2 file.")
@click.option("--labels-as-predictions", is_flag=True, help="Score that table's labels, as if a system had made them.")
@click.option("--by", metavar="COLUMN", multiple=True, help="Also score each value of this column. Repeatable.")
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
