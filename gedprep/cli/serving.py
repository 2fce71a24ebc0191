"""`gedprep check`, `serve` and `export-model`."""

import json
import os
import shutil
import sys
from typing import Any

import click

import gedprep
from gedprep.cli import options
from gedprep.cli.detect import device, labels, text_lang, threshold
from gedprep.core.printing import printable_lines

precision = click.option(
    "--precision", type=float, metavar="P", help="Use the threshold that had this precision on dev, such as 0.9."
)
ignore = click.option("--ignore", metavar="WORDS.txt", help="Names and terms not to mark, one on each line.")


@click.command(short_help="Mark the errors in essays and recordings.")
@click.argument("model")
@click.argument("files", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file.")
@click.option("--fix", is_flag=True, help="Print the corrected text. No file is changed.")
@threshold
@precision
@labels
@text_lang
@ignore
@options.encoding
@click.option("--recogniser", metavar="NAME", help="The model for recordings, as for `transcribe`.")
@device
def check(model: str, files: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Mark errors in text files, Markdown, Word files, recordings, folders of them, or standard input (-)."""
    from gedprep.serving.checking import checked_files
    from gedprep.serving.terminal import marked_lines

    if not files and sys.stdin.isatty():
        raise click.UsageError("name a file or folder, or - to type a text")
    for checked in checked_files(model, files or ["-"], **arguments):
        if as_json:
            click.echo(json.dumps(checked.to_json()))
        elif (text := checked.corrected) is not None:
            shown = printable_lines("\n".join(text.expandtabs().splitlines())) if sys.stdout.isatty() else text
            click.echo(shown.encode(), nl=not shown.endswith(("\n", "\r")))
        else:
            lines = marked_lines(checked, min(shutil.get_terminal_size().columns, 100) - 20)
            click.echo("\n".join(lines) + "\n", color=False if os.environ.get("NO_COLOR") else None)


@click.command(short_help="Check texts over HTTP, for LanguageTool's clients too.")
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="H", help="The address to listen on.")
@click.option("--port", default=8081, show_default=True, metavar="N", help="The port; 0 takes any free one.")
@threshold
@precision
@labels
@text_lang
@ignore
@click.option("--max-characters", default=50_000, show_default=True, metavar="N", help="Refuse a longer text.")
@click.option("--max-queue", default=64, show_default=True, metavar="N", help="Refuse texts while this many wait.")
@click.option("--allow-origin", metavar="SITE", help="Let the pages of this site, or of any (*), call the server.")
@device
def serve(model: str, **arguments: Any) -> None:
    """Check texts over HTTP: LanguageTool's protocol, plain JSON, and a page."""

    gedprep.serve(model, **arguments)


@click.command("export-model")
@click.argument("model")
@options.output("The folder to write.", "DIR")
@click.option("--to", type=click.Choice(["transformers", "onnx"]), required=True, help="What is to run it.")
@click.option(
    "--int8", is_flag=True, help="With --to onnx: multiply in 8 bits, which is faster and a little less exact."
)
@labels
@click.option("--terms", metavar="TEXT", help="The terms of use, for the model card.")
def export_model(model: str, output: str, **arguments: Any) -> None:
    """Write a model for other tools, with a model card."""

    gedprep.export_model(model, output, **arguments)
