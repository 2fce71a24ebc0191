"""From recognised words to a row's tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from gedprep.formats.timed.utterances import Word
from gedprep.speech.readings import is_spoken
from gedprep.text.tokenizer import tokenize
from gedprep.text.transcript import spoken_offsets

WORD_COLUMNS = ("tokens", "text", "offsets", "start_s", "end_s", "asr_confidence")
_DECIMALS = 3


def word_columns(words: Sequence[Word], lang: str, fillers: Sequence[str]) -> dict[str, Any]:
    """Tokens as `label --policy speech` makes them. The pieces of a word share its values; punctuation has no times.

    Each word's text begins with the space, if any, that comes before it.
    """
    joined = "".join(word.text for word in words)
    text, skipped = joined.strip(), len(joined) - len(joined.lstrip())
    ends = [end - skipped for end in accumulate(len(word.text) for word in words)]
    spans = spoken_offsets(text, fillers, lambda said: tokenize(said, lang).offsets)
    columns: dict[str, Any] = {name: [] for name in WORD_COLUMNS} | {"text": text}
    for start, end in spans:
        own = words[bisect_right(ends, start) : bisect_right(ends, end - 1) + 1]
        timed = is_spoken(text[start:end])
        columns["tokens"].append(text[start:end])
        columns["offsets"].append({"start": start, "end": end})
        columns["start_s"].append(round(own[0].start, _DECIMALS) if timed else None)
        columns["end_s"].append(round(own[-1].end, _DECIMALS) if timed else None)
        columns["asr_confidence"].append(
            min((word.confidence for word in own if word.confidence is not None), default=None)
        )
    return columns
