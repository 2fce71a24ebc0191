"""Recordings in a form that browsers play and can seek in."""

import io
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import soundfile
from flask import Response, send_file

from gedprep.audio.decoding import SAMPLE_RATE, AudioError, audio_seconds, read_audio

# What is converted is held in memory.
MAX_CONVERTED_MINUTES = 20
_RECENT_CONVERSIONS = 16
# By libsndfile's names for the format and the encoding.
_PLAYED_AS_IT_IS = {
    ("WAV", "PCM_16"): "audio/wav",
    ("WAV", "PCM_24"): "audio/wav",
    ("FLAC", "PCM_16"): "audio/flac",
    ("FLAC", "PCM_24"): "audio/flac",
    ("MP3", "MPEG_LAYER_III"): "audio/mpeg",
    ("OGG", "VORBIS"): "audio/ogg",
    ("OGG", "OPUS"): "audio/ogg",
}
# Phones and browsers record in these, which libsndfile cannot read.
_ONLY_BROWSERS_READ = {".m4a": "audio/mp4", ".webm": "audio/webm"}


def playable_type(path: Path, start: float | None, end: float | None) -> str | None:
    """The file's media type, or None if it has to be converted. Raises AudioError if it cannot be played at all."""
    if not path.is_file():
        raise AudioError(path, "is missing")
    whole = not start and end is None
    if whole and path.suffix.lower() in _ONLY_BROWSERS_READ:
        return _ONLY_BROWSERS_READ[path.suffix.lower()]
    with suppress(soundfile.SoundFileError, TypeError):
        info = soundfile.info(path)
        if whole and info.frames and (info.format, info.subtype) in _PLAYED_AS_IT_IS:
            return _PLAYED_AS_IT_IS[info.format, info.subtype]
    if (audio_seconds(path) if end is None else end) - (start or 0) > 60 * MAX_CONVERTED_MINUTES:
        raise AudioError(path, f"is longer than the limit of {MAX_CONVERTED_MINUTES} minutes for one item")
    return None


def check_playable(path: Path, start: float | None, end: float | None) -> None:
    """Find now what would otherwise be found by a paid worker."""
    if playable_type(path, start, end) is None:
        read_audio(path, start, end)


def send_audio(path: Path, start: float | None, end: float | None) -> Response:
    """A segment is cut out, so the rest of its file is never sent. File names may identify speakers, and stay here."""
    if media_type := playable_type(path, start, end):
        return send_file(path, media_type, download_name="recording")
    wav = _converted(path, start, end, path.stat().st_mtime_ns)
    return send_file(io.BytesIO(wav), "audio/wav", download_name="recording")


@lru_cache(_RECENT_CONVERSIONS)
def _converted(path: Path, start: float | None, end: float | None, modified: int) -> bytes:
    wav = io.BytesIO()
    soundfile.write(wav, read_audio(path, start, end).clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    return wav.getvalue()
