"""Where a table's recordings are now."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gedprep.errors import input_error
from gedprep.files import StrPath, content_hash
from gedprep.table import Table

NO_AUDIO = "rows without values, as they name no audio"


@dataclass(frozen=True)
class Move:
    """What was in the folder `old` is now in `new`."""

    old: Path = Path()
    new: Path = Path()

    def __call__(self, stored: str | None) -> str | None:
        if stored and Path(stored).is_relative_to(self.old):
            return str(self.new / Path(stored).relative_to(self.old))
        return stored


def locate_audio(table: Table, audio_root: StrPath | None) -> tuple[Move, dict[str, str]]:
    """How to find each recording, and one provenance entry for them all."""
    stored = {row["audio"] for row in table.rows(["audio"]) if row["audio"]}
    move = Move() if audio_root is None else _likeliest_move(stored, Path(audio_root).resolve())
    found = [path for name in sorted(stored) if (path := Path(move(name) or name)).is_file()]
    if len(table) and not stored:
        raise input_error(table.name, None, "no row names an audio file")
    if stored and not found:
        problem = f"none of its recordings was found, such as {min(stored)}"
        raise input_error(table.name, None, f"{problem}; name the folder that holds them now with --audio-root")
    return move, files_as_input(found)


def files_as_input(files: Iterable[Path]) -> dict[str, str]:
    """One hash, since an entry for each of thousands of files would swell every later table."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(content_hash(file).encode())
    return {"path": "", "sha256": digest.hexdigest()}


def _likeliest_move(stored: set[str], root: Path) -> Move:
    """One move for all. Searching for each name alone could take one speaker's `1.wav` for another's."""
    if not root.is_dir():
        raise input_error(root, None, "--audio-root must be a folder")
    found = Counter(
        old for path in map(Path, stored) for old in path.parents if (root / path.relative_to(old)).is_file()
    )
    if stored and not found:
        raise input_error(root, None, f"--audio-root holds none of the recordings, such as {Path(min(stored)).name}")
    return Move(min(found, key=lambda old: (-found[old], len(old.parts), old), default=root), root)
