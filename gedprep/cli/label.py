"""`gedprep label` and `gedprep inspect`."""

import json
from functools import reduce
from typing import Any

import click

import gedprep
from gedprep.cli import options

_READING_OPTIONS = (
    click.option(
        "--source", metavar="PATH", help="Parallel text: the learners' sentences, one a line; or a folder of essays."
    ),
    click.option(
        "--corrected", multiple=True, metavar="PATH", help="Parallel text: one annotator's corrections. Repeats."
    ),
    click.option("--format", metavar="NAME", help="Such as m2, pairs or token-tsv.  [default: recognised]"),
    options.pairs(
        "--column", "columns", "ROLE=NAME", "The column that plays a role, as source=original or source=2. Repeats."
    ),
    click.option(
        "--tokenize/--no-tokenize", default=None, help="Whether the text is raw.  [default: sheets and essays are]"
    ),
    click.option(
        "--normalize/--no-normalize", default=None, help="Compare after NFC and quote folding.  [default: if raw]"
    ),
    click.option(
        "--policy",
        type=click.Choice(["default", "speech", "multiged-script"]),
        default="default",
        show_default=True,
        help="The rules by which edits become labels.",
    ),
    click.option("--fillers", metavar="LIST", help="The filled pauses that --policy speech removes, between commas."),
    click.option("--ignore-punct-case", is_flag=True, help="Leave out edits that only add punctuation or change case."),
    click.option("--annotator", multiple=True, metavar="ID", help="Keep only this annotator. Repeats."),
    click.option(
        "--absent",
        type=click.Choice(["correct", "skip"]),
        help="What it means when an annotator left no mark on a text.  [default: inferred]",
    ),
    click.option("--heading", metavar="PATTERN", help="M2: a sentence that matches this regex starts a document."),
    click.option(
        "--labels", metavar="NAME=0,NAME=1", help="What a token file's own labels mean; * stands for all others."
    ),
    click.option(
        "--offsets", metavar="UNIT,...", help="How character offsets count: utf-16, bytes; lf, crlf; inclusive."
    ),
    click.option(
        "--strip-prefix", multiple=True, metavar="TEXT", help="Remove this prompt; '*:' is any up to a colon."
    ),
    click.option("--means-correct", multiple=True, metavar="PHRASE", help="A correction that says so changes nothing."),
    click.option(
        "--segmenter",
        type=click.Choice(["jieba", "sudachi", "pythainlp"]),
        help="Cut Chinese, Japanese or Thai into words.  [default: characters]",
    ),
    click.option("--retype", is_flag=True, help="Keep the given spans, and ask ERRANT for their types."),
    click.option("--realign", is_flag=True, help="Apply the given edits, and have ERRANT extract them afresh."),
    options.lang,
    click.option(
        "--skip-invalid", is_flag=True, help="Count invalid rows and save them beside the output; do not stop."
    ),
    options.encoding,
    click.option("--audio-root", metavar="DIR", help="Where relative audio paths start.  [default: the file's folder]"),
    click.option(
        "--engine",
        type=click.Choice(["fast", "errant"]),
        default="fast",
        show_default=True,
        help="errant runs ERRANT unchanged: the same edits, more slowly.",
    ),
    options.spacy_model,
)


def reading_options(command: Any) -> Any:
    return reduce(lambda inner, option: option(inner), reversed(_READING_OPTIONS), command)


@click.command()
@click.argument("files", nargs=-1)
@options.table_output
@reading_options
@options.jobs
@options.scheduler
def label(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Turn corrections into a table of token labels.

    FILES are M2, sheets of pairs, essays, transcripts, token labels and more, or folders of them. `gedprep inspect`
    shows how each would be read.
    """
    gedprep.label(files, output, **settings)


@click.command()
@click.argument("files", nargs=-1)
@reading_options
@options.as_json
def inspect(files: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Show how `label` would read some files, and write nothing."""
    from gedprep.labelling.inspection import render

    result = gedprep.inspect(files, **settings)
    click.echo(json.dumps(result, indent=2) if as_json else render(result))
