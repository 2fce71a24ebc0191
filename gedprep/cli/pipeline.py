"""`gedprep run` and `gedprep demo`."""

from pathlib import Path
from typing import Any

import click

import gedprep
from gedprep.cli import options
from gedprep.core import remote


@click.command()
@click.argument("pipeline")
@click.option("-o", "--output", metavar="DIR", help="The folder for every stage's output.  [default: runs/NAME]")
@options.pairs("--set", "settings", "KEY=VALUE", "Change a setting, or an argument as STAGE.ARGUMENT. Repeats.")
@click.option("--force", is_flag=True, help="Run every stage, even if nothing has changed.")
@options.jobs
@options.scheduler
def run(pipeline: str, output: str | None, **settings: Any) -> None:
    """Run a TOML pipeline, skipping what has not changed."""

    _print_reports(gedprep.run(pipeline, output, **settings))


@click.command()
@click.option("-o", "--output", default="gedprep-demo", show_default=True, metavar="DIR", help="The folder to write.")
def demo(output: str) -> None:
    """Run the whole pipeline on a small bundled sample."""

    _print_reports(gedprep.demo(output))


def _print_reports(outputs: dict[str, Path]) -> None:
    from gedprep.recipes.plan import printed_report

    for name, output in zip(outputs, map(remote.located, outputs.values()), strict=True):
        report = printed_report(output) if output.suffix == ".json" else output / "results.md"
        if report.is_file():
            click.echo(f"\n{name}\n{report.read_text(encoding='utf-8')}", nl=False)
