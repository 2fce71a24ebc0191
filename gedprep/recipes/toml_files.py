"""What pipelines and experiments share: reading the file, and finding the paths that it names."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gedprep.core import remote
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.text_files import read_lines
from gedprep.detect.encoder_names import located
from gedprep.recipes.variables import Typed


@contextmanager
def read_recipe(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the file's contents. An error within the block is reported as the file's."""
    text = "".join(read_lines(path))
    try:
        yield tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise input_error(path, None, f"not valid TOML: {error}") from None
    except GedprepError as error:
        raise input_error(path, None, str(error)) from None


def recipe_path(value: str, recipe: Path) -> Path:
    return _base(value, recipe) / remote.named_by_user(value).expanduser()


def recipe_encoder(value: str, recipe: Path) -> str:
    return located(str(value), _base(value, recipe))


def _base(value: str, recipe: Path) -> Path:
    """Paths in the file are relative to it; those from the command line, to the working folder."""
    return Path() if isinstance(value, Typed) else recipe.parent
