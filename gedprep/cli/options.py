"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def name_value_pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """The callback of a repeated NAME=VALUE option."""
    pairs: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"expected {option.metavar}, not {pair!r}")
        if name.strip() in pairs:
            raise click.BadParameter(f"{name} is given twice")
        pairs[name.strip()] = value
    return pairs


def pairs(flag: str, name: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, name, multiple=True, metavar=metavar, callback=name_value_pairs, help=help)


def output(help: str, metavar: str = "PATH") -> Decorator:
    return click.option("-o", "--output", required=True, metavar=metavar, help=help)


table = click.argument("table")
table_output = output("The table to write: a .parquet file, or any other path for a folder of parts.", "TABLE")
jobs = click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes.  [default: all cores]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
encoding = click.option(
    "--encoding",
    multiple=True,
    metavar="[FILE=]NAME",
    callback=lambda context, option, given: ",".join(given) or None,
    help="Encoding of the input files, or of one. Repeats.  [default: utf-8]",
)
lang = click.option("--lang", default="en", show_default=True, metavar="XX", help="Language code.")
spacy_model = click.option("--spacy-model", metavar="DIR", help="Use the spaCy model in this folder; fetch nothing.")
fold = click.option("--fold", type=int, metavar="K", help="Run K: fold K is test, the next is dev, the rest train.")
part = click.option("--part", type=click.Choice(["train", "dev", "test"]), help="Only the rows of this part.")
classes = click.option(
    "--classes",
    type=click.Choice([2, 4, 25, 55]),
    default=2,
    show_default=True,
    help="Class scheme: binary, operation, category, or operation and category.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def model_classes(help: str) -> Decorator:
    return click.option("--classes", type=click.Choice([2, 4, 25, 55]), help=help)
