"""`check`: findings in text files, Word files, recordings and standard input."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, as_paths, check_file
from gedprep.core.summary import Summary, only_warnings
from gedprep.core.text_files import codec_for, open_bytes, plain_suffix, read_lines
from gedprep.detect.loading import Labels, Models, load_detector

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector
    from gedprep.detect.essays import Essay
    from gedprep.table import Row

STANDARD_INPUT = Path("-")
_WRITTEN_SUFFIXES = (".txt", ".text", ".md", ".docx")
_FILES_AT_ONCE = 32


class Checked(NamedTuple):
    file: str
    text: str
    findings: list[dict[str, Any]]
    spoken: bool = False

    def to_json(self) -> dict[str, Any]:
        """Offsets count in `text`, which is given where the file does not hold it plainly."""
        derived = self.spoken or plain_suffix(Path(self.file)) == ".docx"
        return {"file": self.file, **({"text": self.text} if derived else {}), "findings": self.findings}


def check(
    model: Models,
    files: StrPath | Sequence[StrPath],
    *,
    threshold: float | None = None,
    precision: float | None = None,
    labels: Labels | None = None,
    lang: str | None = None,
    encoding: str | None = None,
    recogniser: str | None = None,
    device: str = "auto",
) -> list[dict[str, Any]]:
    """A dict with `file` and `findings` for each text file, Word file or recording, also within folders.

    `precision` picks the threshold that had that precision on dev. A recording is transcribed with the model
    `recogniser`, and its findings have `start_s` and `end_s`. For text in memory, use `load_detector`.
    """
    return [checked.to_json() for checked in checked_files(**locals())]


def checked_files(
    model: Models,
    files: StrPath | Sequence[StrPath],
    *,
    threshold: float | None,
    precision: float | None,
    labels: Labels | None,
    lang: str | None,
    encoding: str | None,
    recogniser: str | None,
    device: str,
) -> Iterator[Checked]:
    summary = Summary()
    paths = iter([path for given in as_paths(files) for path in _files_in(given, summary)])
    detector = load_detector(model, device, labels=labels)
    threshold = detector.threshold_for(precision, threshold=threshold)
    while batch := list(islice(paths, _FILES_AT_ONCE)):
        heard = _transcripts([path for path in batch if _is_audio(path)], recogniser, lang or detector.record["lang"])
        texts = [heard[path]["text"] if path in heard else _text_of(path, encoding) for path in batch]
        essays = [_essay(detector, path, text, lang, heard.get(path)) for path, text in zip(batch, texts, strict=True)]
        results = detector.check_essays(essays, [threshold] * len(essays))
        for path, text, found in zip(batch, texts, results, strict=True):
            findings = [
                asdict(own) | (_times(heard[path], own.start, own.end) if path in heard else {}) for own in found
            ]
            summary.kept += 1
            summary.count("findings", times=len(findings))
            yield Checked(str(path), text, findings, path in heard)
    summary.report("check", None, "file")


def _is_audio(path: Path) -> bool:
    from gedprep.audio.decoding import AUDIO_SUFFIXES

    return path.suffix.lower() in AUDIO_SUFFIXES


def _files_in(given: Path, summary: Summary) -> list[Path]:
    if given == STANDARD_INPUT:
        return [given]
    if not given.is_dir():
        check_file(given)
        return [given]
    found = []
    for path in sorted(given.rglob("*")):
        # Word keeps a lock file beside an open document.
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(given).parts):
            if plain_suffix(path) in _WRITTEN_SUFFIXES or _is_audio(path):
                found.append(path)
            else:
                summary.drop("not a text file, Word file or recording", str(path))
    if not found:
        raise input_error(given, None, f"it holds no recordings, and no files ending in {', '.join(_WRITTEN_SUFFIXES)}")
    return found


def _text_of(path: Path, encoding: str | None) -> str:
    """With its line ends as they are, so that offsets count the file's own characters."""
    from gedprep.detect.essays import MAX_CHARACTERS

    if plain_suffix(path) == ".docx":
        from gedprep.formats.readers.word import document_text

        return document_text(path)
    limit = 4 * MAX_CHARACTERS
    piped = io.BytesIO(sys.stdin.buffer.read(limit + 1)) if path == STANDARD_INPUT else None
    with open_bytes(path, piped) as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise input_error(path, None, f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    # This refuses what is not text in that encoding, in the words of every other reader.
    for _ in read_lines(path, encoding, io.BytesIO(content)):
        pass
    return content.decode(codec_for(path, encoding)).removeprefix("\ufeff")


def _transcripts(paths: list[Path], recogniser: str | None, lang: str) -> dict[Path, "Row"]:
    if not paths:
        return {}
    from gedprep.speech.transcribing import transcribe

    with only_warnings():
        rows = transcribe(paths, model=recogniser, lang=lang).rows()
        heard = {Path(row["audio"]).resolve(): row for row in rows}
    if lost := [path for path in paths if path.resolve() not in heard]:
        raise input_error(lost[0], None, "this recording cannot be read")
    return {path: heard[path.resolve()] for path in paths}


def _essay(detector: "Detector", path: Path, text: str, lang: str | None, heard: "Row | None") -> "Essay":
    from gedprep.detect.essays import sentences_of
    from gedprep.text.tokenizer import Tokenized

    if heard:
        return sentences_of(text, Tokenized(heard["tokens"], [(own["start"], own["end"]) for own in heard["offsets"]]))
    try:
        return detector.split(text, lang)
    except GedprepError as error:
        raise input_error(path, None, str(error)) from None


def _times(heard: "Row", start: int, end: int) -> dict[str, float | None]:
    """Punctuation is not spoken, so a finding with nothing else lies where the word before it ends."""
    timed = [own for own in zip(heard["offsets"], heard["start_s"], heard["end_s"], strict=True) if own[1] is not None]
    if inside := [own for own in timed if start <= own[0]["start"] < end]:
        return {"start_s": inside[0][1], "end_s": inside[-1][2]}
    moment = max((own[2] for own in timed if own[0]["start"] < start), default=None)
    return {"start_s": moment, "end_s": moment}
