"""Word times from other tools: Praat TextGrids and NIST CTM files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from gedprep.core.errors import input_error
from gedprep.core.files import read_lines

# As the Montreal Forced Aligner, SPPAS and MAUS name them.
WORD_TIERS = ("words", "word", "tokensalign", "ort-mau")
_SPPAS_SUFFIX = "-palign"
_SILENCES = {"", "#", "+", "sil", "sp", "<sil>", "[sil]", "!sil", "<eps>", "<s>", "</s>", "<p:>"}


class Interval(NamedTuple):
    start: float
    end: float
    label: str


# One speaker's words, in order: a tier or a channel.
Track = list[Interval]


class _Source(NamedTuple):
    file: Path
    # A TextGrid is read when it is needed; a CTM file had to be read to learn which recordings it holds.
    tracks: list[Track] | None = None


class TimingFiles:
    """The files in a folder and below it, by the recording that they describe.

    `wanted` holds the `recording` and the `audio` of each row that will ask for its file.
    """

    def __init__(self, folder: Path, tier: str | None, wanted: Iterable[tuple[str | None, str | None]]) -> None:
        if not folder.exists():
            raise input_error(folder, None, "no such folder")
        paths = sorted(folder.rglob("[!.]*")) if folder.is_dir() else [folder]
        self.files = [path for path in paths if path.suffix.lower() in (".textgrid", ".ctm") and path.is_file()]
        if not self.files:
            raise input_error(folder, None, "holds no .TextGrid or .ctm files")
        self._tier = tier
        self._named: dict[str, list[_Source]] = defaultdict(list)
        for file in self.files:
            if file.suffix.lower() == ".textgrid":
                self._named[file.stem.casefold()].append(_Source(file))
                continue
            recordings = read_ctm(file)
            for name, tracks in recordings.items():
                for alias in {*_names(name), *([file.stem.casefold()] if len(recordings) == 1 else [])}:
                    self._named[alias].append(_Source(file, tracks))
        self._audio_folders: dict[str, set[PurePath]] = defaultdict(set)
        for recording, audio in wanted:
            for name in [*_names(recording), *_names(audio)]:
                self._audio_folders[name].update([PurePath(audio).parent] if audio else [])
        self._last_read: tuple[Path, list[Track]] | None = None

    def candidates(self, recording: str | None, audio: str | None) -> list[_Source]:
        """The files for a row. More than one means that its names do not tell them apart."""
        for name in [*_names(recording), *_names(audio)]:
            # Beside `x-palign.TextGrid`, `x.TextGrid` is the transcript that SPPAS was given.
            if sources := self._named.get(name + _SPPAS_SUFFIX) or self._named.get(name):
                shared = [_shared_folders(source.file, PurePath(audio or recording or "")) for source in sources]
                # If two speakers read one prompt, the other's file would match word for word.
                if max(shared) or len(sources) > 1 or len(self._audio_folders[name]) < 2:
                    return [source for source, folders in zip(sources, shared, strict=True) if folders == max(shared)]
        return []

    def tracks(self, source: _Source) -> list[Track]:
        if source.tracks is not None:
            return source.tracks
        if self._last_read is None or self._last_read[0] != source.file:
            self._last_read = source.file, read_textgrid(source.file, self._tier)
        return self._last_read[1]


def read_textgrid(path: Path, tier: str | None) -> list[Track]:
    """The word tiers. Praat itself reads the file, and so knows each of its formats and encodings."""
    import parselmouth
    from parselmouth.praat import call

    try:
        grid = parselmouth.read(str(path))
        numbers = range(1, call(grid, "Get number of tiers") + 1)
    except parselmouth.PraatError as error:
        raise input_error(path, None, f"not a TextGrid that Praat can read: {str(error).splitlines()[0]}") from None
    names = {
        number: call(grid, "Get tier name", number) for number in numbers if call(grid, "Is interval tier", number)
    }
    wanted = WORD_TIERS if tier is None else (tier.strip().casefold(),)
    # With several speakers, the Montreal Forced Aligner writes `anna - words`.
    chosen = [
        number for number, name in names.items() if {name.casefold(), name.casefold().split(" - ")[-1]} & {*wanted}
    ]
    if not chosen and (tier is not None or len(names) != 1):
        found = ", ".join(map(repr, names.values())) or "none"
        raise input_error(
            path, None, f"no tier {tier or 'words'!r} (its interval tiers: {found}); name one with --tier"
        )
    queries = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    return [
        _track(
            [
                Interval(*(call(grid, query, number, place) for query in queries))
                for place in range(1, call(grid, "Get number of intervals", number) + 1)
            ]
        )
        for number in chosen or names
    ]


def read_ctm(path: Path) -> dict[str, list[Track]]:
    """Each recording's channels."""
    recordings: dict[str, dict[str, list[Interval]]] = defaultdict(lambda: defaultdict(list))
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.lstrip().startswith(";;"):
            continue
        try:
            recording, channel, begins, lasts, word, *_ = line.split()
            start, duration = float(begins), float(lasts)
        except ValueError:
            problem = "expected recording, channel, start, duration and word, with spaces between them"
            raise input_error(path, number, problem) from None
        if not (0 <= start < math.inf and 0 <= duration < math.inf):
            raise input_error(path, number, "the start and the duration must be seconds, from 0 up")
        recordings[recording][channel].append(Interval(start, start + duration, word))
    return {name: [_track(words) for words in channels.values()] for name, channels in recordings.items()}


def _track(intervals: list[Interval]) -> Track:
    # `the(2)` is a recogniser's second pronunciation of `the`.
    labelled = (found._replace(label=re.sub(r"(?<=\w)\(\d\)$", "", found.label.strip())) for found in intervals)
    return sorted((found for found in labelled if found.label.lower() not in _SILENCES), key=lambda found: found.start)


def _names(written: str | None) -> list[str]:
    """A name as it stands, without its folders, and without an audio file's suffix."""
    if not written:
        return []
    name = written.casefold()
    return list(dict.fromkeys([name, PurePath(name).name, re.sub(r"\.[a-z][a-z\d]{1,3}$", "", PurePath(name).name)]))


def _shared_folders(file: PurePath, audio: PurePath) -> int:
    """Aligners mirror a corpus's folders, and each speaker's may hold a `1.wav`."""
    pairs = zip(reversed(file.parent.parts), reversed(audio.parent.parts), strict=False)
    same = [ours.casefold() == theirs.casefold() for ours, theirs in pairs]
    return [*same, False].index(False)
