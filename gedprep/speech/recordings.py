"""Where a table's recordings are now."""

from collections.abc import Iterable
from pathlib import Path

from gedprep.audio.paths import Move, likeliest_move
from gedprep.core.errors import input_error
from gedprep.core.files import StrPath
from gedprep.core.fingerprints import content_hash, joint_hash
from gedprep.table import Table

NO_AUDIO = "rows without values, as they name no audio"


def locate_audio(table: Table, audio_root: StrPath | None) -> tuple[Move, dict[str, str]]:
    """How to find each recording, and one provenance entry for them all."""
    stored = {row["audio"] for row in table.rows(["audio"]) if row["audio"]}
    move = Move() if audio_root is None else likeliest_move(stored, Path(audio_root).resolve())
    found = [path for name in sorted(stored) if (path := Path(move(name) or name)).is_file()]
    if len(table) and not stored:
        raise input_error(table.name, None, "no row names an audio file")
    if stored and not found:
        problem = f"none of its recordings was found, such as {min(stored)}"
        raise input_error(table.name, None, f"{problem}; name the folder that holds them now with --audio-root")
    return move, files_as_input(found)


def files_as_input(files: Iterable[Path]) -> dict[str, str]:
    """One hash, since an entry for each of thousands of files would swell every later table."""
    return {"path": "", "sha256": joint_hash(map(content_hash, files))}
