"""The record of how a table was made, kept as JSON in its Parquet metadata."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gedprep._version import VERSION
from gedprep.errors import input_error
from gedprep.files import content_hash
from gedprep.table.schema import FORMAT_VERSION

METADATA_KEY = b"gedprep"


@dataclass
class Step:
    """One stage's entry. It holds no clock time and no worker count, so equal runs write equal files."""

    stage: str
    settings: dict[str, Any]
    # Each has `path` and `sha256`.
    inputs: list[dict[str, str]] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    # Which of the stage's columns derive from the corrections, and so must never be a detector's input.
    from_corrections: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        stage: str,
        settings: Mapping[str, Any],
        *,
        inputs: Iterable[Path] = (),
        libraries: Iterable[str] = (),
        models: Mapping[str, str] | None = None,
        from_corrections: Iterable[str] = (),
    ) -> "Step":
        """Hash `inputs` (files and folders other than the table itself) and look up the versions of `libraries`."""
        return cls(
            stage,
            json.loads(json.dumps(dict(settings), default=os.fspath)),
            [{"path": str(path), "sha256": content_hash(path)} for path in inputs],
            {"gedprep": VERSION, **{name: version(name) for name in libraries}, **(models or {})},
            list(from_corrections),
        )

    @property
    def input_paths(self) -> list[Path]:
        return [Path(entry["path"]) for entry in self.inputs if entry["path"]]

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


def encode_metadata(provenance: list[dict[str, Any]]) -> dict[bytes, bytes]:
    return {METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, "provenance": provenance}).encode()}


def decode_metadata(metadata: Mapping[bytes, bytes] | None, name: str) -> list[dict[str, Any]]:
    """The provenance; empty for a table that another program saved."""
    if not metadata or METADATA_KEY not in metadata:
        return []
    try:
        saved = json.loads(metadata[METADATA_KEY])
        if saved["format_version"] > FORMAT_VERSION:
            raise input_error(name, None, f"table format {saved['format_version']} needs a newer gedprep")
        return list(saved["provenance"])
    except (ValueError, KeyError, TypeError):
        raise input_error(name, None, "its gedprep metadata is damaged") from None
