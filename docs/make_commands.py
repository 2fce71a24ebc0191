"""Writes reference/commands.md from the commands' own help."""

from pathlib import Path

import click

from gedprep.cli.main import cli


def sections(command, context):
    if not isinstance(command, click.Group):
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        return
    for name in command.list_commands(context):
        child = command.get_command(context, name)
        yield from sections(child, click.Context(child, context, name, terminal_width=110))


def reference():
    heading = "# Commands\n\nGenerated from `--help` by `python docs/make_commands.py`.\n"
    return "\n".join([heading, *sections(cli, click.Context(cli, info_name="gedprep", **cli.context_settings))])


if __name__ == "__main__":
    Path(__file__).parent.joinpath("reference/commands.md").write_text(reference(), encoding="utf-8")
