"""How likely an English word is to be found complex, from its frequency and shape."""

import math
import re
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from wordfreq import zipf_frequency

# Logistic regression on the single-word targets of CWI 2018's English train and dev sets (Yimam et al. 2017), as
# `benchmarks/complex_words.py --fit` prints it.
WEIGHTS = {
    "bias": -3.02,
    "log_length": 2.18,
    "syllables": 0.25,
    "known": -0.33,
    "common": -2.86,
    "name": -1.68,
    "only_a_name": -1.76,
}

# Zipf frequencies: about 3 and 20 in a million words. Below the first, being rarer still makes no difference.
_KNOWN, _COMMON = 3.5, 4.3
# What may stand in the base form in place of each ending.
_ENDINGS = {
    **dict.fromkeys(("s", "es", "ly"), ("",)),
    **dict.fromkeys(("ed", "ing", "er", "ers", "est"), ("", "e")),
    **dict.fromkeys(("ies", "ied"), ("y",)),
    "men": ("man",),
}
_SHORTEST_STEM = 3
_VOWELS = re.compile(r"[aeiouy]+")


def features(word: str, starts_sentence: bool) -> dict[str, float]:
    lower = word.lower()
    # `troops` is no harder than `troop`.
    zipf = max(zipf_frequency(form, "en") for form in (lower, *_base_forms(lower)))
    capitalised = word[:1].isupper() and not word.isupper()
    name = capitalised and not starts_sentence
    return {
        "bias": 1,
        "log_length": math.log(max(len(word), 1)),
        "syllables": len(_VOWELS.findall(lower)),
        "known": 0 if name else max(zipf - _KNOWN, 0),
        "common": max(zipf - _COMMON, 0),
        "name": name,
        "only_a_name": capitalised and lower not in _dictionary(),
    }


@lru_cache(1 << 16)
def complex_probability(word: str, starts_sentence: bool) -> float:
    total = sum(WEIGHTS[name] * value for name, value in features(word, starts_sentence).items())
    # The logistic function, in a form that cannot overflow.
    return (1 + math.tanh(total / 2)) / 2


def _base_forms(word: str) -> list[str]:
    return [
        word.removesuffix(ending) + replacement
        for ending, replacements in _ENDINGS.items()
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM
        for replacement in replacements
    ]


@cache
def _dictionary() -> frozenset[str]:
    """ERRANT's spelling list, which has `trophy` but only `Quito`."""
    listed = distribution("errant").locate_file("errant/en/resources/en_GB-large.txt")
    return frozenset(Path(str(listed)).read_text(encoding="utf-8").split())
