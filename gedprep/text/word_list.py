"""What can be said of a word without its sentence: whether the language has it, its lemma, and its stem."""

import re
from functools import cache, lru_cache
from itertools import islice

LIBRARIES = ("simplemma", "snowballstemmer", "wordfreq")
# The libraries' codes for a language, where they are not ours.
_SIMPLEMMA = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs"}
_WORDFREQ = {"hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}
# wordfreq folds case, and so writes `ß` and `ς` as these.
_MAY_BE_FOLDED = {"de": "ss", "el": "σ$"}
_MOST_FREQUENT = 50_000
_SNOWBALL = {
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "es": "spanish",
    "ar": "arabic",
    "et": "estonian",
    "eu": "basque",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nb": "norwegian",
    "nl": "dutch",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "hr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}


class WordList:
    """simplemma's dictionary of word forms, wordfreq's common words and Snowball's stemmer. A language may lack any."""

    def __init__(self, lang: str) -> None:
        import snowballstemmer
        from simplemma.strategies import LOW_MEMORY_DICTIONARY_FACTORY, DictionaryLookupStrategy
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
        from wordfreq import available_languages, iter_wordlist

        self._lang = _SIMPLEMMA.get(lang, lang)
        # Unpacked, a dictionary takes up to 400 MB in each worker, and only edited words are looked up.
        self._lookup = DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY)
        self.has_lemmas = self._lang in SUPPORTED_LANGUAGES
        counted = _WORDFREQ.get(lang, lang)
        self._common = frozenset(iter_wordlist(counted, "small") if counted in available_languages("small") else ())
        self._stem = lru_cache(1 << 16)(snowballstemmer.stemmer(_SNOWBALL[lang]).stemWord) if lang in _SNOWBALL else str

    def __contains__(self, word: str) -> bool:
        """Frequent misspellings are among the common words, so those count only where there is no dictionary."""
        return self.lemma(word) is not None if self.has_lemmas else self.is_common(word)

    def is_common(self, word: str) -> bool:
        """At least once in a million words."""
        return word.casefold() in self._common

    def lemma(self, word: str) -> str | None:
        return self._lookup.get_lemma(word, self._lang) if self.has_lemmas else None

    def stem(self, word: str) -> str:
        return self._stem(word.lower())


@cache
def word_list(lang: str) -> WordList:
    return WordList(lang)


@cache
def word_frequencies(lang: str) -> list[tuple[str, int]]:
    """wordfreq's commonest words in lower case, each with its uses in ten million. Empty for a language it lacks."""
    from wordfreq import available_languages, get_frequency_list

    counted, folded = _WORDFREQ.get(lang, lang), _MAY_BE_FOLDED.get(lang)
    bands = get_frequency_list(counted) if counted in available_languages() else []
    words = ((word, round(10 ** (7 - centibels / 100))) for centibels, band in enumerate(bands) for word in band)
    return [entry for entry in islice(words, _MOST_FREQUENT) if not (folded and re.search(folded, entry[0]))]
