"""`gedprep label`."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command()
@click.argument("files", nargs=-1)
@options.table_output
@click.option("--source", metavar="FILE", help="Parallel text: the learners' sentences, one a line.")
@click.option("--corrected", multiple=True, metavar="FILE", help="Parallel text: one annotator's corrections. Repeats.")
@click.option(
    "--format", metavar="NAME", help="m2, pairs, essay-json, fce-xml, token-tsv or cwi.  [default: recognised]"
)
@options.pairs("--column", "columns", "ROLE=NAME", "The column that plays a role, such as source=original. Repeats.")
@click.option(
    "--tokenize/--no-tokenize", default=None, help="Whether the text is raw.  [default: sheets and essays are]"
)
@click.option(
    "--normalize/--no-normalize", default=None, help="Compare after NFC and quote folding.  [default: if raw]"
)
@click.option(
    "--policy",
    type=click.Choice(["default", "speech", "multiged-script"]),
    default="default",
    show_default=True,
    help="The rules by which edits become labels.",
)
@click.option("--fillers", metavar="LIST", help="The filled pauses that --policy speech removes, between commas.")
@click.option("--ignore-punct-case", is_flag=True, help="Leave out edits that only add punctuation or change case.")
@click.option("--annotator", multiple=True, metavar="ID", help="Keep only this annotator. Repeats.")
@click.option(
    "--absent",
    type=click.Choice(["correct", "skip"]),
    help="M2: what it means when an annotator has no line in a block.  [default: inferred]",
)
@click.option("--heading", metavar="PATTERN", help="M2: a sentence that matches this regex starts a document.")
@click.option("--retype", is_flag=True, help="Keep the given spans, and ask ERRANT for their types.")
@click.option("--realign", is_flag=True, help="Apply the given edits, and have ERRANT extract them afresh.")
@options.lang
@click.option("--skip-invalid", is_flag=True, help="Count invalid rows and save them beside the output; do not stop.")
@options.encoding
@click.option("--audio-root", metavar="DIR", help="Where relative audio paths start.  [default: the file's folder]")
@click.option(
    "--engine",
    type=click.Choice(["fast", "errant"]),
    default="fast",
    show_default=True,
    help="errant runs ERRANT unchanged: the same edits, more slowly.",
)
@options.spacy_model
@options.jobs
@options.scheduler
def label(files: tuple[str, ...], output: str, **settings: Any) -> None:
    """Turn corrections into a table of token labels.

    FILES are M2, pairs in CSV, TSV or JSONL, essays in BEA-2019 JSON or FCE XML, or token labels; gzipped or not.
    """

    gedprep.label(files, output, **settings)
