"""`gedprep train`, `predict`, `evaluate` and `experiment`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options

device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda", "mps"]), default="auto", show_default=True, help="Run here."
)


def classes(help: str) -> options.Decorator:
    return click.option("--classes", type=click.Choice([2, 4, 25, 55]), help=help)


@click.command()
@click.argument("tables", nargs=-1, required=True)
@options.output("The model folder to write.", "MODEL")
@click.option(
    "--preset",
    type=click.Choice(["rei2017", "bell2019", "caines2020", "transformer"]),
    help="The kind of detector.  [default: transformer]",
)
@click.option("--dev", metavar="TABLE", help="Tune on this table.  [default: the dev part, or rows held out]")
@options.fold
@options.part
@classes("Class scheme: binary, operation, category, or operation and category.  [default: 2]")
@click.option("--encoder", metavar="NAME", help="A Hugging Face model or folder; elmo:DIR, flair:A,B or column:NAME.")
@options.pairs("--set", "settings", "KEY=VALUE", "Change a setting of the preset.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Random seed.  [default: 1]")
@click.option("--start-from", metavar="MODEL", help="Fine-tune this model.")
@device
def train(tables: tuple[str, ...], output: str, **arguments: Any) -> None:
    """Train a detector. Run again after a kill, it carries on."""

    gedprep.train(tables, output, **arguments)


@click.command()
@click.argument("model")
@click.argument("input")
@options.table_output
@options.fold
@options.part
@classes("Stop unless the model has this class scheme.")
@click.option("--tokenize/--no-tokenize", default=True, help="Whether plain text is raw.  [default: raw]")
@options.encoding
@device
def predict(model: str, input: str, output: str, **arguments: Any) -> None:
    """Mark errors in a table or in plain text, a sentence a line."""

    gedprep.predict(model, input, output, **arguments)


@click.command()
@options.table
@click.option("--predictions", metavar="FILE", help="Take the predictions from this table or token TSV.")
@options.fold
@options.part
@classes("Also score the types in this scheme.  [default: the model's]")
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


@click.command()
@click.argument("config")
@options.output("The folder for results. Finished runs in it are not repeated.", "DIR")
@options.pairs("--set", "settings", "KEY=VALUE", "Change a variable of the file's [settings].")
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="Run only this variant; may be repeated.")
@device
@click.option("--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Runs at once.  [default: 1]")
@options.scheduler
def experiment(config: str, output: str, **arguments: Any) -> None:
    """Train and score a TOML file's variants over folds and seeds."""

    click.echo(gedprep.experiment(config, output, **arguments).joinpath("results.md").read_text("utf-8"), nl=False)
