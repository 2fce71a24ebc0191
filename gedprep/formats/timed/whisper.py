"""The JSON of Whisper, WhisperX and whisper-timestamped."""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gedprep.core.errors import input_error
from gedprep.core.text_files import read_chunks
from gedprep.formats.timed.utterances import Invalid, Utterance, Word, check_times
from gedprep.text.transcript import HESITATION

# whisper-timestamped's mark for a sound that is no word.
_DISFLUENCY = "[*]"
# whisper-timestamped calls its file `talk.mp3.words.json`.
_SUFFIXES = re.compile(r"(\.(wav|mp3|mp4|m4a|flac|ogg|opus|webm))?(\.words)?\.json(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_OPENING = re.compile(
    r'\s*\{(?:\s*"\w+"\s*:\s*(?:"(?>(?:[^"\\]+|\\.)*)"|[\w.+-]++)\s*,)*\s*"segments"\s*:\s*\[\s*(?:\]|\{[^{]*"(?:start|words)")'
)


def recording_name(path: Path) -> str:
    return _SUFFIXES.sub("", path.name)


def is_whisper(path: Path, encoding: str | None = None) -> bool:
    """By its opening, in which `segments` may follow the whole text and a few other plain values."""
    return _OPENING.match("".join(islice(read_chunks(path, encoding), 2))) is not None


def read_whisper(path: Path, encoding: str | None = None) -> Iterator[Utterance]:
    """An utterance for each segment, whose `line` is its number. The recording is named after the file."""
    try:
        saved = json.loads("".join(read_chunks(path, encoding)))
    except (ValueError, RecursionError) as error:
        raise input_error(path, getattr(error, "lineno", None), "not valid JSON") from None
    if not (isinstance(saved, dict) and isinstance(segments := saved.get("segments"), list)):
        raise input_error(path, None, "not Whisper's JSON, which has a list called `segments`")
    for number, segment in enumerate(segments, 1):
        try:
            start, end = float(segment["start"]), float(segment["end"])
            text = segment["text"].replace(_DISFLUENCY, HESITATION).strip()
            words = [*filter(None, map(_word, segment["words"]))] if "words" in segment else None
            for times in [(start, end), *(word[:2] for word in words or ())]:
                check_times(*times)
        except Invalid as invalid:
            raise input_error(path, None, f"segment {number}: {invalid}") from None
        except (KeyError, TypeError, ValueError, AttributeError):
            problem = f"segment {number} must have `start`, `end` and `text`, and so must each of its `words`"
            raise input_error(path, None, problem) from None
        speaker = None if segment.get("speaker") is None else str(segment["speaker"])
        yield Utterance(number, recording_name(path), text, start, end, words, speaker=speaker)


def _word(saved: dict[str, Any]) -> Word | None:
    """WhisperX has no times for a word that its aligner cannot spell, such as a number."""
    text = saved["word" if "word" in saved else "text"].strip()
    if any(saved.get(key) is None or math.isnan(float(saved[key])) for key in ("start", "end")):
        return None
    scores = (float(saved[key]) for key in ("probability", "score", "confidence") if saved.get(key) is not None)
    confidence = next(filter(math.isfinite, scores), None)
    return Word(float(saved["start"]), float(saved["end"]), HESITATION if text == _DISFLUENCY else text, confidence)
