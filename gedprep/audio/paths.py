"""From the paths that people write to the recordings, also after those have moved."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePath

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import input_error
from gedprep.core.files import StrPath


def audio_path(written: str, folder: StrPath = ".") -> Path:
    """Where a path in a sheet or a table leads. One that was written on Windows has backslashes."""
    path = remote.located(written.replace("\\", "/")).expanduser()
    return remote.located(os.path.normpath(Path(folder).absolute() / path))


@dataclass(frozen=True)
class Move:
    """What was in the folder `old` is now in `new`."""

    old: PurePath = Path()
    new: PurePath = Path()

    def __call__(self, stored: str | None) -> str | None:
        if not stored:
            return stored
        path = audio_path(stored)
        return as_addresses(str(self.new / path.relative_to(self.old) if path.is_relative_to(self.old) else path))


def likeliest_move(stored: set[str], root: Path) -> Move:
    """One move for all. Searching for each name alone could take one speaker's `1.wav` for another's."""
    if not root.is_dir():
        raise input_error(root, None, "--audio-root must be a folder")
    hits = Counter(
        old for path in map(audio_path, stored) for old in path.parents if (root / path.relative_to(old)).is_file()
    )
    if stored and not hits:
        raise input_error(
            root, None, f"--audio-root holds none of the recordings, such as {audio_path(min(stored)).name}"
        )
    likeliest = min(hits, key=lambda old: (-hits[old], len(old.parts), old), default=root)
    # A cluster's worker would fetch a `Path`, with all that is in it.
    return Move(PurePath(likeliest), PurePath(root))
