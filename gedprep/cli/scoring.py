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


def _number(flag: str, help: str, default: int, least: int = 0) -> Any:
    return click.option(flag, type=click.IntRange(least), metavar="N", default=default, show_default=True, help=help)


_SHARED = [
    options.pairs("--column", "columns", "ROLE=NAME", "The sheet's column for id, document, source or corrected."),
    click.option("--keep-unusable", is_flag=True, help="Score answers that seem no rewrite, not as unchanged."),
    click.option("--allow-missing", is_flag=True, help="Count sentences without an answer as unchanged, however many."),
    click.option("--labels-as-predictions", is_flag=True, help="Score a table's labels, as if a system had made them."),
    options.fold,
    options.part,
    click.option(
        "--group", metavar="COLUMN", help="Resample by this column.  [default: recording, document, audio or id]"
    ),
    _number("--seed", "Seed of the resampling.", default=1),
    click.option("--allow-training-rows", is_flag=True, help="Score rows that the model trained on."),
    click.option("--lang", metavar="XX", help="Language of rewritten text.  [default: the table's, or en]"),
    options.spacy_model,
    options.encoding,
    options.jobs,
    options.as_json,
]


def _shared(command: Any) -> Any:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command(short_help="Score a detector's or a corrector's output.")
@options.table
@_system_file("--predictions", "Take the predictions from this table, token TSV or M2 file.")
@_system_file("--corrected", "Score this rewritten text: a line for each sentence, a sheet, a chat file, or a folder.")
@click.option("--requests", metavar="FILE", help="The requests of the batch whose results are --corrected.")
@click.option("--by", metavar="COLUMN", multiple=True, help="Also score each value of this column. Repeats.")
@options.model_classes("Also score the types in this scheme.  [default: the model's]")
@_number("--bootstrap", "Resamples.", default=1000)
@_shared
def evaluate(table: str, as_json: bool, **arguments: Any) -> None:
    """Score predictions or rewritten text against the labels of a table, token TSV or M2 file."""
    from gedprep.scoring import evaluation

    result = gedprep.evaluate(table, **arguments)
    click.echo(json.dumps(result, indent=2) if as_json else evaluation.render(result))


@click.command(short_help="Score several systems, and test their differences.")
@options.table
@click.argument("systems", nargs=-1, required=True, metavar="[NAME=]SYSTEM...")
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
@click.option("--latex", is_flag=True, help="Print the tables as LaTeX.")
@_number("--examples", "Sentences shown each way.", default=3)
@_number("--bootstrap", "Resamples, and shuffles.", default=1000, least=1)
@_shared
def compare(table: str, systems: tuple[str, ...], as_json: bool, markdown: bool, latex: bool, **arguments: Any) -> None:
    """Score several systems, and test whether each differs from the first.

    A SYSTEM is a table with predictions, a token TSV, an M2 file or rewritten text.
    """
    from gedprep.scoring import comparison

    if as_json + markdown + latex > 1:
        raise click.UsageError("give one of --json, --markdown and --latex")
    result = gedprep.compare(table, comparison.named_on_command_line(systems), **arguments)
    if markdown or latex:
        click.echo(result["markdown" if markdown else "latex"], nl=False)
    else:
        click.echo(json.dumps(result, indent=2) if as_json else comparison.render(result))
