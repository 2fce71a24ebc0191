"""Recordings in any format as mono samples at one rate."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath

SAMPLE_RATE = 16_000
MAX_HOURS = 4
# Segment times are often rounded up past the end of the file.
END_TOLERANCE_S = 1.0
_BLOCK_FRAMES = 1 << 20
# A recorder that streams its output cannot know the length, and writes about 2 or 4 GB into the header.
_UNKNOWN_LENGTH = 0x7FFF0000


class AudioError(GedprepError):
    """One recording cannot be used. `problem` is the same phrase for all of a kind, so that they can be counted."""

    def __init__(self, path: StrPath, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"{self.path}: the audio {self.problem}"


def read_audio(path: StrPath, start: float | None = None, end: float | None = None) -> np.ndarray:
    """Mono float32 samples at SAMPLE_RATE, of the whole file or from `start` to `end` seconds."""
    import soxr

    with _opened(Path(path)) as file:
        rate = file.samplerate
        first, last = round((start or 0) * rate), file.frames if end is None else round(end * rate)
        if not 0 <= first < min(last, file.frames) or last > file.frames + END_TOLERANCE_S * rate:
            raise AudioError(path, "does not hold the segment")
        wanted = min(last, file.frames) - first
        if wanted > MAX_HOURS * 3600 * rate:
            raise AudioError(path, f"is longer than the limit of {MAX_HOURS} hours")
        # An MP3 is silent for a few frames after a seek, and soundfile also seeks between reads.
        lead_in = min(first, rate) if file.format == "MP3" else 0
        step = wanted if file.format == "MP3" else _BLOCK_FRAMES
        if first > lead_in:
            file.seek(first - lead_in)
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        blocks, frames = [], 0
        for offset in range(0, wanted, step):
            block = file.read(lead_in + min(step, wanted - offset), dtype="float32", always_2d=True)
            block = block[lead_in:].mean(axis=1)
            frames += len(block)
            blocks.append(block if rate == SAMPLE_RATE else resampler.resample_chunk(block, offset + step >= wanted))
    # The length of an MP3 may be an estimate.
    if frames < 0.95 * wanted:
        raise AudioError(path, "is cut off")
    samples = np.concatenate(blocks)
    if not np.isfinite(samples).all():
        raise AudioError(path, "cannot be decoded")
    if not samples.any():
        raise AudioError(path, "is empty")
    return samples


def audio_seconds(path: StrPath) -> float:
    with _opened(Path(path)) as file:
        return file.frames / file.samplerate


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    if not path.is_file():
        raise AudioError(path, "is missing")
    if not path.stat().st_size:
        raise AudioError(path, "is empty")
    try:
        with soundfile.SoundFile(path) as file:
            if _is_cut_off(path, file):
                raise AudioError(path, "is cut off")
            if not file.frames:
                raise AudioError(path, "is empty")
            yield file
    # TypeError is how soundfile asks for the layout of a headerless .raw file.
    except (soundfile.SoundFileError, TypeError):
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
