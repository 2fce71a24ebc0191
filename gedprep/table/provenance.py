"""The record of how a table was made, kept as JSON in its Parquet metadata."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gedprep._version import VERSION
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import input_error
from gedprep.core.fingerprints import content_hash, fingerprint
from gedprep.core.summary import Summary
from gedprep.table.schema import FORMAT_VERSION

METADATA_KEY = b"gedprep"
# The stages that make rows, and so settle their language, policy and fillers.
ORIGIN_STAGES = ("label", "open", "combine", "corrupt", "transcribe", "transfer")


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
    # Rows of an M2 annotator who has no line in a block where another has one, each as its id and annotator.
    implied_rows: list[tuple[str, str]] = field(default_factory=list)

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
            dict(settings),
            [{"path": str(path), "sha256": content_hash(path)} for path in inputs],
            {"gedprep": VERSION, **{name: version(name) for name in libraries}, **(models or {})},
            list(from_corrections),
        )

    @property
    def input_paths(self) -> list[Path]:
        return [Path(entry["path"]) for entry in self.inputs if entry["path"]]

    def fingerprint(self) -> str:
        """Equal for runs that do the same work. A setting that names a file must be a `Path`."""
        # Ids are made from a file's name, which a link may change.
        names = [(path.name, path) for path in self.input_paths]
        return fingerprint(
            [self.stage, self.settings, names, [entry["sha256"] for entry in self.inputs], self.versions]
        )

    def record(self, summary: Summary | None = None) -> dict[str, Any]:
        """As it is stored, with paths as they were typed."""
        record = {**asdict(self), "summary": (summary or Summary()).to_json()}
        return as_addresses(json.loads(json.dumps(record, default=os.fspath)))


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
