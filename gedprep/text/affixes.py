"""Whether letters that were inserted against a word, with no space, are an affix or a word of their own."""

from gedprep.text.scripts import has_unspaced

# Zipf frequencies. `re` and `ed` are rarer than the first, and `to`, `not` and `one` commoner.
_SURELY_A_WORD, _RARE, _KNOWN = 5.3, 3.0, 1.5
_ENGLISH_ENDINGS = frozenset({"ed", "es", "ing", "er", "est", "ly", *"bcdefghijklmnopqrstuvwxyz"})
_ONE_LETTER_WORDS = {"en": "ai", "de": "", "sv": "iå", "nl": "u"}


def joins_word(word: str, added: str, before: bool, lang: str | None) -> bool:
    """Many corpora insert whole words without their spaces. One that never does so gives no `lang`."""
    if not word[0 if before else -1].isalpha() or has_unspaced(word + added):
        return False
    if lang is None:
        return True
    added = added.split()[-1 if before else 0]
    if lang == "en" and not before and added in _ENGLISH_ENDINGS:
        return True
    from wordfreq import available_languages, zipf_frequency

    if lang not in available_languages() or lang in ("zh", "ja", "ko"):
        return False
    host, alone, joined = (
        zipf_frequency(text, lang) for text in (word, added, added + word if before else word + added)
    )
    is_word = (
        added.lower() in _ONE_LETTER_WORDS[lang]
        if len(added) == 1 and lang in _ONE_LETTER_WORDS
        else alone >= _SURELY_A_WORD
    )
    # `an` is a word, but `wom` is none without it.
    return joined >= _KNOWN and (not is_word or (host < _RARE and joined > host + 1))
