"""`gedprep train`, `predict` and `experiment`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options
from gedprep.core import remote

device = click.option(
    "--device", default="auto", show_default=True, metavar="NAME", help="Run here: auto, cpu, cuda, cuda:N or mps."
)
threshold = click.option(
    "--threshold", type=float, metavar="P", help="Mark tokens from this probability on.  [default: the model's]"
)
labels = click.option(
    "--labels", metavar="CLASSES", help="What a Hugging Face classifier's labels mean, such as c,i or LABEL_0=c."
)
text_lang = click.option("--lang", metavar="XX", help="The text's language; xx for any.  [default: recognised]")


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
@options.model_classes("Class scheme: binary, operation, category, both, or the tables' own types.  [default: 2]")
@click.option("--encoder", metavar="NAME", help="A Hugging Face model or folder; elmo:DIR, flair:A,B or column:NAME.")
@options.pairs("--set", "settings", "KEY=VALUE", "Change a setting of the preset. Repeats.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Random seed.  [default: 1]")
@click.option("--start-from", metavar="MODEL", help="Fine-tune this model.")
@click.option("--lang", metavar="XX", help="The language, which chooses the encoder.  [default: the tables']")
@device
def train(tables: tuple[str, ...], output: str, **arguments: Any) -> None:
    """Train a detector. Run again after a kill, it carries on."""

    gedprep.train(tables, output, **arguments)


@click.command()
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.argument("input")
@options.table_output
@options.fold
@options.part
@options.model_classes("Stop unless the model has this class scheme.")
@click.option("--tokenize/--no-tokenize", default=True, help="Whether plain text is raw.  [default: raw]")
@click.option(
    "--split-sentences/--no-split-sentences",
    default=None,
    help="Read plain text in sentences, or a line a row.  [default: in sentences if it holds paragraphs]",
)
@click.option("--context/--no-context", default=True, help="Whether adjacent rows belong together.  [default: they do]")
@options.encoding
@threshold
@labels
@text_lang
@device
def predict(models: tuple[str, ...], input: str, output: str, **arguments: Any) -> None:
    """Mark errors in a table, plain text or a folder of essays. Several models are an ensemble."""

    gedprep.predict(models, input, output, **arguments)


@click.command()
@click.argument("config")
@options.output("The folder for results. Finished runs in it are not repeated.", "DIR")
@options.pairs("--set", "settings", "KEY=VALUE", "Set a variable, or as train.KEY a trainer setting. Repeats.")
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="Run only this variant. Repeats.")
@device
@click.option("--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Runs at once.  [default: 1]")
@options.scheduler
def experiment(config: str, output: str, **arguments: Any) -> None:
    """Train and score a TOML file's variants over folds and seeds."""

    folder = remote.located(gedprep.experiment(config, output, **arguments))
    click.echo((folder / "results.md").read_text("utf-8"), nl=False)
