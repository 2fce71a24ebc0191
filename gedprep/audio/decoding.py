"""Recordings in any format as mono samples at one rate."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from gedprep.audio.channels import mono
from gedprep.audio.errors import END_TOLERANCE_S, MAX_HOURS, NO_SEGMENT, TOO_LONG, AudioError, Silence
from gedprep.audio.packets import packet_seconds, read_packets
from gedprep.core import remote
from gedprep.core.files import StrPath

__all__ = ["AUDIO_SUFFIXES", "SAMPLE_RATE", "AudioError", "audio_seconds", "read_audio"]

SAMPLE_RATE = 16_000
_PACKET_SUFFIXES = frozenset({".3gp", ".aac", ".amr", ".m4a", ".mka", ".mp3", ".mp4", ".weba", ".webm", ".wma"})
# In lower case. They tell recordings from other files; a file of any name is decoded by its content.
AUDIO_SUFFIXES = _PACKET_SUFFIXES | {".aif", ".aiff", ".au", ".caf", ".flac", ".oga", ".ogg", ".opus", ".sph", ".wav"}
_BLOCK_FRAMES = 1 << 20
# A recorder that streams its output cannot know the length, and writes about 2 or 4 GB into the header.
_UNKNOWN_LENGTH = 0x7FFF0000
# libsndfile's count for a FLAC or Ogg stream that does not give one.
_UNKNOWN_FRAMES = 2**63 - 1


def read_audio(path: StrPath, start: float | None = None, end: float | None = None) -> np.ndarray:
    """Mono float32 samples at SAMPLE_RATE, of the whole file or from `start` to `end` seconds."""
    with _opened(path := remote.fetched(path)) as file:
        blocks = read_packets(path, start or 0, end) if file is None else _blocks(path, file, start or 0, end)
        samples = np.concatenate([np.empty(0, np.float32), *_resampled(blocks)])
    if not np.isfinite(samples).all():
        raise AudioError(path, "cannot be decoded")
    if not samples.any():
        raise (Silence if len(samples) else AudioError)(path, "is empty")
    return samples


def audio_seconds(path: StrPath) -> float:
    with _opened(path := remote.fetched(path)) as file:
        return packet_seconds(path) if file is None else file.frames / file.samplerate


def _resampled(blocks: Iterable[tuple[np.ndarray, int]]) -> Iterator[np.ndarray]:
    import soxr

    for rate, run in groupby(blocks, key=lambda block: block[1]):
        if rate == SAMPLE_RATE:
            yield from (samples for samples, _ in run)
        else:
            resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
            yield from (resampler.resample_chunk(samples) for samples, _ in run)
            yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _blocks(path: StrPath, file: Any, start: float, end: float | None) -> Iterator[tuple[np.ndarray, int]]:
    rate = file.samplerate
    first, last = round(start * rate), file.frames if end is None else round(end * rate)
    if not 0 <= first < min(last, file.frames) or last > file.frames + END_TOLERANCE_S * rate:
        raise AudioError(path, NO_SEGMENT)
    wanted, frames = min(last, file.frames) - first, 0
    if wanted > MAX_HOURS * 3600 * rate:
        raise AudioError(path, TOO_LONG)
    if first:
        file.seek(first)
    for offset in range(0, wanted, _BLOCK_FRAMES):
        block = file.read(min(_BLOCK_FRAMES, wanted - offset), dtype="float32", always_2d=True)
        frames += len(block)
        yield mono(block.T), rate
    if frames < 0.95 * wanted:
        raise AudioError(path, "is cut off")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """libsndfile's handle, or None for a file that is left to FFmpeg."""
    import soundfile

    if not path.is_file():
        raise AudioError(path, "is missing")
    if not path.stat().st_size:
        raise AudioError(path, "is empty")
    try:
        file = None if path.suffix.lower() in _PACKET_SUFFIXES else soundfile.SoundFile(path)
    # TypeError is how soundfile asks for the layout of a headerless .raw file.
    except (soundfile.SoundFileError, TypeError):
        file = None
    if file is None:
        yield None
        return
    try:
        with file:
            if _is_cut_off(path, file):
                raise AudioError(path, "is cut off")
            # libsndfile stops at its guess of an MP3's length, and at the 0 that a recorder never came back to fill in.
            yield None if file.format == "MP3" or file.frames in (0, _UNKNOWN_FRAMES) else file
    except soundfile.SoundFileError:
        raise AudioError(path, "cannot be decoded") from None


def _is_cut_off(path: Path, file: Any) -> bool:
    """libsndfile reads what is left of such a file, and tells only its log. The words would be squeezed into it."""
    if file.format == "NIST":
        with path.open("rb") as stream:
            count = re.search(rb"sample_count -i (\d+)", stream.read(1024))
        return count is not None and int(count[1]) > file.frames
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info):
        return int(sizes[2]) + 1024 < int(sizes[1]) < _UNKNOWN_LENGTH
    return "lacks an end-of-stream bit" in file.extra_info
