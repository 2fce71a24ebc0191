"""Frozen contextual vectors for the sequence labeller, from the source that the `encoder` setting names."""

import pkgutil

from gedprep.core.files import local_name
from gedprep.detect.encoder_names import COLUMN, encoder_parts
from gedprep.detect.hardware import Hardware
from gedprep.detect.models.contextual.source import VectorSource
from gedprep.detect.settings import Settings

# By the prefix of the setting. A name without one is a Hugging Face model.
_SOURCES = {"elmo": "elmo:Elmo", "flair": "flair_models:FlairModels"}


def open_source(settings: Settings, hardware: Hardware, column_width: int) -> VectorSource:
    kind, name = encoder_parts(settings.encoder)
    if kind == COLUMN:
        from gedprep.detect.models.contextual.user_column import UserColumn

        return UserColumn(name, column_width)
    location = _SOURCES.get(kind, "hugging_face:HuggingFaceModel")
    name = ",".join(map(local_name, name.split(",")))
    return pkgutil.resolve_name(f"{__name__}.{location}")(name, settings, hardware)


__all__ = ["VectorSource", "open_source"]
