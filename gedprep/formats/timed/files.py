"""The files that hold timed transcripts, by their suffix."""

from collections.abc import Callable, Iterator
from pathlib import Path

from gedprep.core.text_files import plain_suffix
from gedprep.formats.timed.ctm import read_ctm
from gedprep.formats.timed.stm import read_stm
from gedprep.formats.timed.utterances import Utterance
from gedprep.formats.timed.whisper import is_whisper, read_whisper

Parser = Callable[[Path, str | None], Iterator[Utterance]]


def parser_of(path: Path, encoding: str | None = None) -> Parser | None:
    """None if the file is no STM, CTM or Whisper JSON."""
    suffix = plain_suffix(path)
    if suffix == ".json":
        return read_whisper if is_whisper(path, encoding) else None
    return {".stm": read_stm, ".ctm": read_ctm}.get(suffix)
