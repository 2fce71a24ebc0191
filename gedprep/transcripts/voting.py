"""What transcribers offer at each place in a recording, with the most votes first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from gedprep.text.transcript import ENGLISH_FILLERS, HESITATION, is_filler, plain_mark
from gedprep.transcripts.network import align
from gedprep.transcripts.words import word_key, written_words


class Candidate(NamedTuple):
    """A word, or with an empty `key` and `written`, the choice of having none."""

    key: str
    written: str
    votes: int


def ballots(texts: Sequence[str]) -> list[list[Candidate]]:
    """The candidates for each slot.

    Every tie goes to the transcription that is closest to the others, and then to the first. Settling ties one by one
    would make `can not` and `cannot` into `can` or `cannot not`.
    """
    written = [written_words(text) for text in texts]
    keys = [[plain_mark(word_key(word)) for word in words] for words in written]
    order = sorted(range(len(texts)), key=lambda who: sum(Levenshtein.distance(keys[who], other) for other in keys))
    result = []
    for slot in align([keys[who] for who in order]):
        spellings: dict[str, Counter[str]] = {}
        offered = [
            ("", "") if at is None else (keys[who][at], written[who][at]) for who, at in zip(order, slot, strict=True)
        ]
        hesitates = any(key == HESITATION for key, _ in offered)
        for key, word in offered:
            key = HESITATION if hesitates and is_filler(key, ENGLISH_FILLERS) else key
            spellings.setdefault(key, Counter())[word] += 1
        candidates = [Candidate(key, typed.most_common(1)[0][0], typed.total()) for key, typed in spellings.items()]
        result.append(sorted(candidates, key=lambda candidate: -candidate.votes))
    return result
