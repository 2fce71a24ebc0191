"""Phones for a word that the dictionary lacks: a name, a learner's coinage, a misspelling or a partial word."""

import re
import unicodedata
from collections.abc import Callable

Lookup = Callable[[str], str | None]

# A dictionary entry shorter than this is often an abbreviation, and a poor guide to part of a longer word.
_SHORTEST_PART = 4
_LONGEST_PART = 20
_CLITICS = {"'s": "Z", "'d": "D", "'ll": "AH L", "'re": "ER", "'ve": "AH V", "'m": "M", "n't": "AH N T"}
_LONG = "(?=[^aeiouy]e[sd]?$)"
# Tried in this order at each letter.
_SPELLINGS = {
    "tion": "SH AH N", "sion": "ZH AH N", "ture": "CH ER", "ough": "AO", "augh": "AO", "eigh": "EY", "igh": "AY",
    "ous$": "AH S", "(?<=[^aeiou])le$": "AH L", "(?<=.[td])ed$": "IH D", "(?<=.[pkfsxh])ed$": "T",
    "(?<=..)ed$": "D", "(?<=[szxhcg])es$": "IH Z", "(?<=..)es$": "Z", "(?<=..[^aeiou])e$": "",
    "(?<=[bdglmnrvwy])s$": "Z", "^kn": "N", "^wr": "R", "t?ch": "CH", "sh": "SH", "zh": "JH", "th": "TH",
    "ph": "F", "wh": "W", "ck": "K", "ng": "NG", "qu": "K W", "gh": "G", "dg": "JH", "^x": "SH", "x": "K S",
    "c(?=[eiy])": "S", "g(?=[ey])": "JH", "e[ea]|ie|ey": "IY", "oo|ew|ue": "UW", "a[iy]|ei": "EY", "o[aw]": "OW",
    "ou|ao": "AW", "o[iy]": "OY", "a[uw]": "AO", "[eiu]r+(?![aeiouy])": "ER", "ar(?![aeiouy])": "AA R",
    "or": "AO R", f"a{_LONG}": "EY", f"e{_LONG}": "IY", f"[iy]{_LONG}": "AY", f"o{_LONG}": "OW",
    f"u{_LONG}": "UW", "y(?=[aeiou])": "Y", "[iy]$|i(?=[aou])": "IY", "a$": "AH", "o$": "OW", "u$": "UW",
    "(?<=[aeiou])h(?![aeiouy])": "", "a": "AE", "e": "EH", "[iy]": "IH", "o": "AA", "u": "AH", "[cq]": "K",
    "h": "HH", "j": "JH",
    **{letter: letter.upper() for letter in "bdfgklmnprstvwz"},
}  # fmt: skip
_RULES = [(re.compile(spelling), phones.split()) for spelling, phones in _SPELLINGS.items()]


def guess_phones(word: str, lookup: Lookup) -> str:
    """ARPAbet phones, from the dictionary words that `word` contains and from spelling rules for the rest."""
    for clitic, ending in _CLITICS.items():
        if (stem := word.removesuffix(clitic)) and stem != word:
            return f"{lookup(stem) or guess_phones(stem, lookup)} {ending}"
    letters = re.sub("[^a-z]", "", unicodedata.normalize("NFKD", word))
    # A broken-off `s-` is a hiss, where the dictionary gives the letter's name.
    if letters and not word.endswith("-") and (known := lookup(letters)):
        return known
    phones: list[str] = []
    position = 0
    while position < len(letters):
        position, sounds = _known_part(letters, position, lookup) or _spelling_rule(letters, position)
        phones += sounds[1:] if sounds[:1] == phones[-1:] else sounds
    # Of a word in another script, only the length is known.
    return " ".join(phones or ["AH"] * min(len(word), _LONGEST_PART))


def letter_names(word: str, lookup: Lookup) -> str:
    """The phones of `word` spelt out, as in `BBC`."""
    return " ".join(lookup(f"{letter}.") or "AH" for letter in word)


def _known_part(letters: str, start: int, lookup: Lookup) -> tuple[int, list[str]] | None:
    for end in range(min(len(letters), start + _LONGEST_PART), start + _SHORTEST_PART - 1, -1):
        if phones := lookup(letters[start:end]):
            return end, phones.split()
    return None


def _spelling_rule(letters: str, start: int) -> tuple[int, list[str]]:
    return next((match.end(), phones) for rule, phones in _RULES if (match := rule.match(letters, start)))
