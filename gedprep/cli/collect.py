"""`gedprep collect`."""

import json
from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.group()
def collect() -> None:
    """Collect corrections from workers in a web app."""


@collect.command()
@click.argument("manifest")
@click.option("--store", metavar="FILE", help="The study's SQLite file.  [default: MANIFEST with the suffix .sqlite]")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, metavar="N", help="Port to listen on; 0 takes a free one.")
@click.option("--unit-size", default=12, show_default=True, metavar="N", help="Items in a unit of work.")
@click.option("--max-units", default=1, show_default=True, metavar="N", help="Units that one worker may do.")
@click.option("--max-skips", default=3, show_default=True, metavar="N", help="Items that may be skipped in a unit.")
@click.option("--cap", default=3, show_default=True, metavar="N", help="Submissions wanted for each item.")
@click.option("--lease-minutes", default=30.0, show_default=True, metavar="M", help="How long a worker holds an item.")
@click.option("--completion-code", metavar="CODE", help="The code for every unit.  [default: a random one for each]")
@click.option("--completion-url", metavar="URL", help="Where a finished worker is sent back to, such as Prolific.")
@click.option("--language", default="English", show_default=True, metavar="NAME", help="The language the page names.")
@click.option("--instructions", metavar="TEXT", help="Shown above every item.")
@options.pairs("--column", "columns", "ROLE=NAME", "The manifest's column for a role, such as source=transcript.")
@options.encoding
def serve(manifest: str, **settings: Any) -> None:
    """Serve a manifest's items to workers, and print their link.

    MANIFEST is CSV, TSV or JSONL with a row for each item: `source`, and optionally `id`, `recording`, `audio`,
    `segment_start`, `segment_end` and `prompt`. Started again, a study goes on where it stopped.
    """
    gedprep.collect_serve(manifest, **settings)


@collect.command()
@click.argument("store")
@options.as_json
def status(store: str, as_json: bool) -> None:
    """Show a study's progress, overall and by worker."""
    from gedprep.collect.status import render

    result = gedprep.collect_status(store)
    click.echo(json.dumps(result, indent=2) if as_json else render(result))


@collect.command()
@click.argument("store")
@options.output("The file to write: .csv or .jsonl.", "FILE")
@click.option("--min-seconds", default=0.0, metavar="S", help="Drop submissions that took less time.")
@click.option("--require-played", is_flag=True, help="Drop submissions whose recording was never played.")
@click.option("--min-heard", default=0.0, metavar="SHARE", help="Drop those with less of it played, from 0 to 1.")
@click.option(
    "--exclude-worker", "exclude_workers", multiple=True, metavar="ID", help="Drop this worker's submissions."
)
@click.option("--keep-surplus", is_flag=True, help="Keep submissions that came late and over the cap.")
def export(store: str, output: str, **settings: Any) -> None:
    """Write a study's submissions as a file that `label` reads."""
    gedprep.collect_export(store, output, **settings)
