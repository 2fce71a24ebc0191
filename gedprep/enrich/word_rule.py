"""How likely an English word is to be found complex, from its frequency and shape."""

import math
import re
from functools import lru_cache

from wordfreq import zipf_frequency

# Logistic regression on the single-word targets of CWI 2018's English train and dev sets (Yimam et al. 2017), as
# `benchmarks/complex_words.py --fit` prints it.
WEIGHTS = {"bias": 4.15, "zipf": -1.98, "log_length": 2.12, "syllables": 0.32, "name": -7.42, "name_zipf": 1.13}

# Below once in a million words, being rarer still makes no difference.
_LOWEST_ZIPF = 3.0
_ENDING = re.compile(r"(?<=\w{3})(?:s|ed|ing|ly)$")
_VOWELS = re.compile(r"[aeiouy]+")


def features(word: str, starts_sentence: bool) -> dict[str, float]:
    lower = word.lower()
    # `troops` is no harder than `troop`.
    zipf = max(_LOWEST_ZIPF, *(zipf_frequency(form, "en") for form in {lower, _ENDING.sub("", lower)}))
    name = word[:1].isupper() and not word.isupper() and not starts_sentence
    return {
        "bias": 1,
        "zipf": zipf,
        "log_length": math.log(max(len(word), 1)),
        "syllables": len(_VOWELS.findall(lower)),
        "name": name,
        "name_zipf": name * zipf,
    }


@lru_cache(1 << 16)
def complex_probability(word: str, starts_sentence: bool) -> float:
    total = sum(WEIGHTS[name] * value for name, value in features(word, starts_sentence).items())
    # The logistic function, in a form that cannot overflow.
    return (1 + math.tanh(total / 2)) / 2
