"""The `encoder` setting: a Hugging Face model, or `elmo:`, `flair:` or `column:` and what they name."""

import re
from pathlib import Path

from gedprep.core import remote
from gedprep.core.addresses import as_addresses

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
COLUMN = "column"
_KINDS = ("elmo", "flair", COLUMN)


def located(encoder: str, base: Path = Path()) -> str:
    """The setting with its paths absolute, so that the model finds them from any folder."""
    kind, name = encoder_parts(encoder)
    if kind == COLUMN:
        return encoder
    absolute = ",".join(_absolute(part, base) for part in (map(str.strip, name.split(",")) if kind else [name]))
    return f"{kind}:{absolute}" if kind else absolute


def _absolute(name: str, base: Path) -> str:
    path = remote.named_by_user(name).expanduser()
    return as_addresses(str((base / path).resolve()) if remote.fetched(base / path).exists() else path.as_posix())


def encoder_parts(encoder: str) -> tuple[str, str]:
    kind, colon, name = encoder.partition(":")
    return (kind, name) if colon and kind in _KINDS else ("", encoder)


def encoder_files(encoder: str) -> list[Path]:
    """Those that a located setting names."""
    kind, name = encoder_parts(encoder)
    paths = map(remote.fetched, name.split(",") if kind else [name])
    return [path for path in paths if path.is_absolute() and path.exists()]
