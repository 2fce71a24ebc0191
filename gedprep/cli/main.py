"""The `gedprep` command."""

import copy
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Mapping
from typing import Any

import click

from gedprep._version import VERSION
from gedprep.core import remote
from gedprep.core.addresses import addresses_in, as_addresses, keep_secret
from gedprep.core.errors import GedprepError
from gedprep.core.own_process import claim_process
from gedprep.core.printing import printable_lines


class _Commands(click.Group):
    """Lists commands by task, and imports only those that are asked for."""

    def __init__(self, name: str, tasks: Mapping[str, Mapping[str, str]], **options: Any) -> None:
        super().__init__(name, **options)
        self._tasks = tasks
        self._locations = {name: location for commands in tasks.values() for name, location in commands.items()}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self._locations))
        for task, names in self._tasks.items():
            commands = ((name, command) for name in names if (command := self.get_command(ctx, name)))
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), each.get_short_help_str(80)) for name, each in commands])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._locations)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        location = self._locations.get(cmd_name)
        return pkgutil.resolve_name(f"gedprep.cli.{location}") if location else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        for address in (address for arg in args for address in addresses_in(arg)):
            keep_secret(address)
        if args[0] not in self._locations and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}; the commands are {', '.join(self._locations)}.")
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest, click.Context(command, ctx, name))
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            # One session for the whole command, which may go on to read what a function wrote.
            with remote.session():
                return super().invoke(ctx)
        except GedprepError as error:
            raise click.ClickException(printable_lines(error)) from None
        except click.UsageError as error:
            shown = as_addresses(error.format_message())
            raise (error if shown == error.format_message() else click.UsageError(shown, error.ctx)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise click.ClickException(
                printable_lines(as_addresses(f"{error.filename}: {cause}" if error.filename else cause))
            ) from None


def _refuse_repeats(command: click.Command, args: list[str], ctx: click.Context) -> None:
    """Click keeps only the last use of an option that does not repeat, and says nothing."""
    if isinstance(command, click.Group):
        if args and (inner := command.get_command(ctx, args[0])):
            _refuse_repeats(inner, args[1:], click.Context(inner, ctx, args[0]))
        return
    single = [copy.copy(param) for param in command.params if isinstance(param, click.Option) and not param.multiple]
    for option in single:
        option.multiple = True
    # What cannot be parsed is left for the command itself to report.
    probe = click.Command(command.name, params=[*single, *(param for param in command.params if param.multiple)])
    given = probe.make_parser(click.Context(probe, resilient_parsing=True)).parse_args(list(args))[0]
    for option in single:
        if len(set(given.get(option.name or "", ()))) > 1:
            flags = "/".join([*option.opts, *option.secondary_opts])
            ctx.fail(f"{flags} is given more than once with different values, but takes only one.")


enrich = _Commands(
    "enrich",
    {
        "From the text": {
            "syntax": "enrich_text:syntax",
            "ngrams": "enrich_text:ngrams",
            "complexity": "enrich_text:complexity",
        },
        "From the audio": {"timing": "enrich_speech:timing", "prosody": "enrich_speech:prosody"},
        "From a plug-in": {"with": "enrich_text:plugin"},
    },
    help="Add token-level columns to a table.",
)

cli = _Commands(
    "gedprep",
    {
        "Start here": {"demo": "pipeline:demo", "run": "pipeline:run"},
        "Make a labelled table": {
            "inspect": "label:inspect",
            "label": "label:label",
            "corrupt": "corpora:corrupt",
            "collect": "collect:collect",
        },
        "Work with speech": {
            "transcribe": "recognition:transcribe",
            "transfer": "recognition:transfer",
            "transcripts": "transcripts:transcripts",
        },
        "Add features": {"enrich": "main:enrich", "count": "enrich_text:count", "build-lm": "enrich_text:build_lm"},
        "Clean, split and export": {
            "vote": "cleaning:vote",
            "audit": "cleaning:audit",
            "combine": "corpora:combine",
            "split": "split:split",
            "export": "export:export",
        },
        "Look at a table": {"stats": "stats:stats", "show": "show:show", "report": "report:report"},
        "Train and score detectors": {
            "train": "detect:train",
            "predict": "detect:predict",
            "evaluate": "scoring:evaluate",
            "compare": "scoring:compare",
            "experiment": "detect:experiment",
        },
        "Check essays": {"check": "serving:check", "serve": "serving:serve", "export-model": "serving:export_model"},
    },
    help="Prepare data for grammatical error detection, and train and score detectors.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(VERSION, prog_name="gedprep")(cli)


def main() -> None:
    claim_process()
    # So that a scheduler's or `timeout`'s signal cleans up as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Corpus text need not fit the encoding of the terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("gedprep")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False
    cli(prog_name="gedprep")
