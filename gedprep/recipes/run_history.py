"""What earlier runs of a pipeline wrote into a folder, and what each output was made from."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError, Interrupted, input_error
from gedprep.core.files import atomic_output
from gedprep.core.fingerprints import Reads
from gedprep.core.folders import check_unedited, output_hash
from gedprep.recipes.plan import Stage, printed_report

_FILE = "_pipeline.json"
_FORMAT_VERSION = 2


@dataclass
class _StageRecord:
    # The hash of each output, by its name or, outside the folder, its path. None while it is being written.
    written: dict[str, str | None] = field(default_factory=dict)
    # Both None unless the stage finished.
    made_from: str | None = None
    reads: Reads | None = None


class RunHistory:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            saved = json.loads(remote.fetched(folder / _FILE).read_bytes())["outputs"]
            self._entries = {name: _read_entry(name, entry) for name, entry in saved.items()}
        except FileNotFoundError:
            self._entries = {}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise input_error(
                folder / _FILE, None, "this record of earlier runs is damaged; choose a new output"
            ) from None

    def check_outputs(self, stage: Stage) -> None:
        """Refuse a file that no pipeline made, and an output that has been edited."""
        written = self._entry(stage).written
        for path in self._guarded(stage):
            if path.exists() and self._key(path) not in written:
                raise GedprepError(f"{path} exists and no pipeline made it; remove it or choose another output")
        check_unedited(stage.output, written.get(stage.output.name))

    def is_done(self, stage: Stage, made_from: str) -> bool:
        entry = self._entry(stage)
        return (
            entry.made_from == made_from
            and all(path.exists() for path in [stage.output, *stage.by_products])
            and entry.written.get(stage.output.name) == output_hash(stage.output)
            and entry.reads is not None
            and entry.reads.are_unchanged()
        )

    @contextmanager
    def running(self, stage: Stage) -> Iterator[None]:
        """If the stage is killed, the next run knows that its output is ours, and that it is not done."""
        before = self._entry(stage).written
        # A by-product, such as a sheet of items, may be edited for as long as its stage need not run.
        for path in self._guarded(stage):
            check_unedited(path, before.get(self._key(path)))
        self._save(stage, _StageRecord({stage.output.name: None} | before))
        try:
            yield
        except GedprepError as error:
            # An upload may have arrived though its connection was lost.
            if not (stage.output.exists() or isinstance(error, Interrupted)):
                with suppress(GedprepError):
                    self._save(stage, _StageRecord(before))
            raise

    def mark_done(self, stage: Stage, made_from: str, reads: Reads) -> None:
        paths = [stage.output, *stage.by_products]
        written: dict[str, str | None] = {self._key(path): output_hash(path) for path in paths}
        outputs = [path.resolve() for path in paths]
        # A stage may hash its earlier output, to see whether it may replace it.
        hashes = {
            path: sha256
            for path, sha256 in reads.hashes.items()
            if not any(map(Path(path).resolve().is_relative_to, outputs))
        }
        self._save(stage, _StageRecord(written, made_from, Reads(hashes, reads.searches)))

    def _guarded(self, stage: Stage) -> list[Path]:
        return [stage.output] if stage.arguments.get("overwrite") else [stage.output, *stage.by_products]

    def _key(self, path: Path) -> str:
        return path.name if path.parent == self._folder else as_addresses(os.path.realpath(path))

    def _entry(self, stage: Stage) -> _StageRecord:
        return self._entries.get(stage.output.name, _StageRecord())

    def _save(self, stage: Stage, entry: _StageRecord) -> None:
        self._entries[stage.output.name] = entry
        outputs = {name: as_addresses(asdict(entry)) for name, entry in self._entries.items()}
        with atomic_output(self._folder / _FILE) as draft:
            draft.write_text(json.dumps({"format_version": _FORMAT_VERSION, "outputs": outputs}, indent=1))


def _read_entry(name: str, saved: Any) -> _StageRecord:
    if isinstance(saved, dict):
        return _StageRecord(dict(saved["written"]), saved["made_from"], saved["reads"] and Reads(**saved["reads"]))
    # Format 1 did not record what the stage read, so it runs again.
    return _StageRecord({name: saved and saved[1], printed_report(Path(name)).name: None})
