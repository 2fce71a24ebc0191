"""Where a table's recordings are now."""

from collections.abc import Iterable
from pathlib import Path

from gedprep.audio.errors import AudioError
from gedprep.audio.paths import Move, likeliest_move
from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath
from gedprep.core.fingerprints import content_hash, is_present, joint_hash
from gedprep.core.summary import Summary
from gedprep.table import Table

NO_AUDIO = "rows without values, as they name no audio"
NO_TIMES = "rows without values, as they have no times"
NO_WORDS = "rows without values, as they have no words"
LEFT_OUT = "rows without values, as they are marked IGNORE_TIME_SEGMENT_IN_SCORING"
_UNUSABLE = "rows without values, as the audio "


def unusable(error: AudioError) -> str:
    return _UNUSABLE + error.problem


def check_some_decoded(summary: Summary) -> None:
    """A table in which every value is null would look like success."""
    failed = {reason: rows for reason, rows in summary.counts.items() if reason.startswith(_UNUSABLE)}
    untried = sum(summary.counts[reason] for reason in (NO_AUDIO, NO_TIMES, NO_WORDS, LEFT_OUT))
    if failed and sum(failed.values()) + untried == summary.kept:
        causes = (
            f"the audio of {rows:,} rows, such as {summary.examples[reason][0]}, {reason.removeprefix(_UNUSABLE)}"
            for reason, rows in failed.items()
        )
        raise GedprepError(f"no recording could be read: {'; '.join(causes)}")


def locate_audio(table: Table, audio_root: StrPath | None) -> tuple[Move, dict[str, str]]:
    """How to find each recording, and one provenance entry for them all."""
    stored = {row["audio"] for row in table.rows(["audio"]) if row["audio"]}
    move = Move() if audio_root is None else likeliest_move(stored, Path(audio_root).resolve())
    remote.fetch_all(places := [remote.located(move(name) or name) for name in sorted(stored)])
    files = list(filter(is_present, places))
    if len(table) and not stored:
        raise input_error(table.name, None, "no row names an audio file")
    if stored and not files:
        problem = f"none of its recordings was found, such as {as_addresses(Path(min(stored)))}"
        raise input_error(table.name, None, f"{problem}; name the folder that holds them now with --audio-root")
    return move, files_as_input(files)


def files_as_input(files: Iterable[Path]) -> dict[str, str]:
    """One hash, since an entry for each of thousands of files would swell every later table."""
    return {"path": "", "sha256": joint_hash(map(content_hash, files))}
