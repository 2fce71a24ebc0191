"""The errors that users are meant to read."""

import importlib.util
import os
from collections.abc import Iterable

from gedprep.core.addresses import as_addresses


class GedprepError(Exception):
    """Bad input or settings. The message names the cause and, where there is one, the fix."""

    def __init__(self, *args: object) -> None:
        super().__init__(*map(as_addresses, args))


class Interrupted(GedprepError):
    """The work stopped through no fault of its input, so what is done so far is worth keeping."""


def input_error(path: str | os.PathLike[str], line: int | None, message: str) -> GedprepError:
    return GedprepError(f"{place(path, line)}: {message}")


def place(path: str | os.PathLike[str], line: int | None) -> str:
    return os.fspath(path) if line is None else f"{os.fspath(path)}, {line_in(path, line)}"


def line_in(path: object, number: int) -> str:
    """What is held in memory has rows, where a file has lines."""
    return f"{getattr(path, 'unit', 'line')} {number}"


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    choices = list(choices)
    if value not in choices:
        raise GedprepError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless all of an extra's top-level `modules` are installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise GedprepError(f'this needs {module}, from the "{extra}" extra: run pip install "gedprep[{extra}]"')
