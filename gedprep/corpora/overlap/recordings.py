"""Recordings as hashes, by which two transcripts of the same speech are known, however their words differ."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from gedprep.audio.paths import audio_path
from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.fingerprints import digest
from gedprep.corpora.overlap.text import ngram_keys, word_keys
from gedprep.corpora.row_keys import among, paired
from gedprep.table import Row
from gedprep.table.groups import is_empty

RECORDING_COLUMNS = ("recording", "audio", "channel", "segment_start", "segment_end")
_HASHED_BYTES = 1 << 18
_END_MS = 1 << 40
# A name such as `1` recurs in any corpus. With 40% of its words wrong, a transcript keeps a third of its bigrams.
_SHARED_BIGRAMS, _FEWEST_BIGRAMS = 0.3, 3


class RowRecordings:
    """The speech that a batch of rows transcribe."""

    def __init__(self, rows: Iterable[Row]) -> None:
        # Each is a row's number, a key, and a start and an end in milliseconds.
        self._by_audio: list[tuple[int, int, int, int]] = []
        self._by_name: list[tuple[int, int, int, int]] = []
        self._bigrams: dict[int, list[np.ndarray]] = defaultdict(list)
        contents: dict[Path, str] = {}
        for number, row in enumerate(rows):
            recording, audio, channel, start, end = (
                None if is_empty(row.get(name)) else row[name] for name in RECORDING_COLUMNS
            )
            times = round(1000 * (start or 0)), _END_MS if end in (None, math.inf) else round(1000 * end)
            names = set() if recording is None else {str(recording)}
            if audio is not None:
                if (path := audio_path(audio)) not in contents:
                    contents[path] = _contents(path)
                self._by_audio.append((number, digest("audio", contents[path], channel and str(channel)), *times))
                names.add(path.stem)
            for name in map(digest, names):
                self._by_name.append((number, name, *times))
                bigrams = ngram_keys(np.array(word_keys(row["tokens"] or ()), np.int64), 2)
                self._bigrams[name].append(paired(bigrams.view(np.uint64), np.array([name])).view(np.int64))

    def segments(self) -> np.ndarray:
        """A key, a start and an end in each line."""
        return np.array([entry[1:] for entry in self._by_audio + self._by_name], np.int64).reshape(-1, 3)

    def bigrams(self) -> np.ndarray:
        """Each is hashed with the name of its recording."""
        return np.concatenate([np.zeros(0, np.int64), *(keys for rows in self._bigrams.values() for keys in rows)])

    def matches(self, segments: np.ndarray, bigrams: np.ndarray) -> Iterator[int]:
        """The rows that lie in a known segment of the same audio, or of a namesake with similar words."""
        similar = set()
        for name, rows in self._bigrams.items():
            known = among(np.unique(np.concatenate(rows)), bigrams)
            if known.sum() >= max(_FEWEST_BIGRAMS, _SHARED_BIGRAMS * len(known)):
                similar.add(name)
        keys = np.ascontiguousarray(segments[:, 0])
        for number, key, start, end in self._by_audio + [entry for entry in self._by_name if entry[1] in similar]:
            _, starts, ends = segments[keys.searchsorted(key) : keys.searchsorted(key, "right")].T
            shared = np.minimum(ends, end) - np.maximum(starts, start)
            # Neighbouring segments may overlap a little.
            if (2 * shared > np.minimum(ends - starts, end - start)).any():
                yield number


def _contents(path: Path) -> str:
    """The same wherever the file has moved; for one that is not at hand, its path."""
    with suppress(OSError):
        if remote.fetched(path).is_file():
            with path.open("rb") as file:
                return f"{path.stat().st_size} {hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest()}"
    return as_addresses(str(path))
