"""Frozen contextual vectors for the sequence labeller, from the source that the `encoder` setting names."""

import pkgutil
from pathlib import Path

from gedprep.detect.contextual.source import VectorSource
from gedprep.detect.hardware import Hardware
from gedprep.detect.settings import Settings

# By the prefix of the setting. A name without one is a Hugging Face model.
_SOURCES = {"elmo": "elmo:Elmo", "flair": "flair_models:FlairModels"}
_COLUMN = "column"


def open_source(settings: Settings, hardware: Hardware, column_width: int) -> VectorSource:
    kind, name = _parts(settings.encoder)
    if kind == _COLUMN:
        from gedprep.detect.contextual.user_column import UserColumn

        return UserColumn(name, column_width)
    location = _SOURCES.get(kind, "hugging_face:HuggingFaceModel")
    return pkgutil.resolve_name(f"{__name__}.{location}")(name, settings, hardware)


def located(encoder: str, base: Path = Path()) -> str:
    """The setting with its paths absolute, so that the model finds them from any folder."""
    kind, name = _parts(encoder)
    if kind == _COLUMN:
        return encoder
    paths = [Path(part.strip()).expanduser() for part in name.split(",")] if kind else [Path(name).expanduser()]
    found = ",".join(str((base / path).resolve()) if (base / path).exists() else path.as_posix() for path in paths)
    return f"{kind}:{found}" if kind else found


def _parts(encoder: str) -> tuple[str, str]:
    kind, colon, name = encoder.partition(":")
    return (kind, name) if colon and kind in (*_SOURCES, _COLUMN) else ("", encoder)


__all__ = ["VectorSource", "located", "open_source"]
