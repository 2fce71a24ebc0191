"""Recognising that a text is in another language than was expected.

Learners' sentences are short and misspelt, so give a whole file or essay: the expected language has the benefit of
the doubt.
"""

import threading
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

import regex

from gedprep.core.languages import language_code
from gedprep.core.own_process import import_spacy
from gedprep.text.scripts import UNSPACED

_WORD = regex.compile(rf"{UNSPACED.pattern}|\p{{L}}[\p{{L}}\p{{M}}]+", regex.VERSION1)
_FEWEST_WORDS, _MOST_WORDS = 4, 2000
# Common in English and rare in other languages, so that most English is known without loading a library.
_ENGLISH_WORDS = frozenset(
    {"the", "and", "you", "that", "this", "with", "it", "she", "they", "are", "have", "not", "but", "there", "would"}
)
_ENGLISH_SHARE = 0.08
# Text is in the expected language if this share of its words are among that language's commonest.
_COMMON_WORDS, _COMMON_SHARE = 5000, 0.5
_CONFIDENCE, _CONFIDENCE_ALONE = 0.7, 0.95
# The library's code for numbers, identifiers and random letters.
_NO_LANGUAGE = "zxx"
# In any language, prose of this many words repeats some.
_REPEATING_WORDS, _MOST_DISTINCT = 60, 0.97
# A server's threads would each load the model.
_LOADING = threading.Lock()


def other_language(texts: Iterable[str], expected: str = "en") -> str | None:
    """The code of the language that `texts` are in, if that is surely not `expected`. Only their opening is read."""
    words = list(islice((word[0].lower() for text in texts for word in _WORD.finditer(text)), _MOST_WORDS))
    distinct = len(set(words))
    if distinct < _FEWEST_WORDS or distinct > max(_REPEATING_WORDS, _MOST_DISTINCT * len(words)):
        return None
    # English comes first, since its words are common in the lists of other languages too.
    if _share(words, _ENGLISH_WORDS) >= _ENGLISH_SHARE:
        if expected == "en":
            return None
    elif _share(words, _common_words(expected)) >= _COMMON_SHARE:
        return None
    with _LOADING:
        identifier = _identifier()
    if expected not in map(language_code, identifier.labels):
        return None
    lang, confidence = identifier.classify(" ".join(words))
    lang = language_code(lang)
    # Related languages share the confidence, but text with no Latin letter is not English.
    is_other_script = expected == "en" and not any(min(word) <= "z" for word in words)
    if lang in (expected, _NO_LANGUAGE) or (confidence < _CONFIDENCE and not is_other_script):
        return None
    # A second opinion, from the language's own words where there is a list of them. Korean's has only their parts.
    common = frozenset() if lang == "ko" else _common_words(lang)
    return lang if (not common.isdisjoint(words) if common else confidence >= _CONFIDENCE_ALONE) else None


def language_name(code: str) -> str:
    """In English, or else the code itself."""
    try:
        return import_spacy().util.get_lang_class(code).__name__
    except ImportError:
        return code


def _share(words: list[str], vocabulary: frozenset[str]) -> float:
    return sum(word in vocabulary for word in words) / len(words)


@cache
def _common_words(lang: str) -> frozenset[str]:
    from wordfreq import available_languages, top_n_list

    return frozenset(top_n_list(lang, _COMMON_WORDS, "small") if lang in available_languages("small") else ())


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Longer codes are dialects and creoles, which a learner's errors resemble.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 or code == _NO_LANGUAGE])
    return identifier
