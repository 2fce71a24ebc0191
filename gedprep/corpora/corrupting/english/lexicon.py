"""The word lists of `lexicon.toml`, and the inflections and misspellings of a word."""

import random
import re
import tomllib
from functools import lru_cache
from importlib.resources import files

from wordfreq import word_frequency

from gedprep.text.word_list import word_list

_DATA = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))
_VERBS = [entry.split() for entry in _DATA["irregular"]["verbs"].split(",")]
_NOUNS = [entry.split() for entry in _DATA["irregular"]["nouns"].split(",")]
_IRREGULAR = {
    "VBD": {base: past for base, past, _ in _VERBS},
    "VBN": {base: participle for base, _, participle in _VERBS},
    "VBZ": {"be": "is", "have": "has"},
    "VBP": {"be": "are"},
    "VBG": {"be": "being"},
    "NNS": dict(_NOUNS),
}
_ENDINGS = {"VBD": "ed", "VBN": "ed", "VBZ": "s", "VBG": "ing", "NNS": "s", "JJR": "er", "JJS": "est"}
_RESPELLINGS = {
    name: [(re.compile(change[0]), change[1:]) for change in table["changes"]]
    for name, table in _DATA["respellings"].items()
}
# A noun is taken for countable if its plural is at least this frequent, relative to its singular.
_PLURAL_SHARE = 0.12
_CACHED_WORDS = 1 << 16

WORD_LISTS = {name: words.split() for name, words in _DATA["lists"].items()} | {"irregular": list(_IRREGULAR["VBD"])}
RESPELLINGS = frozenset(_RESPELLINGS)


@lru_cache(_CACHED_WORDS)
def is_word(word: str) -> bool:
    return word in word_list("en")


@lru_cache(_CACHED_WORDS)
def inflected(lemma: str, tag: str) -> str | None:
    """The form with this Penn tag, if English has it."""
    if lemma in _IRREGULAR.get(tag, ()):
        return _IRREGULAR[tag][lemma]
    form = with_ending(lemma, _ENDINGS[tag]) if tag in _ENDINGS else lemma
    return form if is_word(form) else None


def with_ending(lemma: str, ending: str) -> str:
    """By the regular rules of spelling."""
    if re.search("[^aeiou]y$", lemma) and ending != "ing":
        return f"{lemma[:-1]}i{'es' if ending == 's' else ending}"
    if ending == "s":
        return lemma + ("es" if re.search("([sxz]|[cs]h|^[dg]o)$", lemma) else "s")
    if lemma.endswith("ie") and ending == "ing":
        return f"{lemma[:-2]}ying"
    if lemma.endswith("e") and not (ending == "ing" and lemma.endswith("ee")):
        return lemma[:-1] + ending
    plain, doubled = lemma + ending, lemma + lemma[-1] + ending
    if not re.search("[^aeiou][aeiou][^aeiouwxy]$", lemma):
        return plain
    if len(re.findall("[aeiou]", lemma)) == 1:
        return doubled
    # In longer words it depends on the stress, which spelling does not show.
    return max(plain, doubled, key=lambda form: word_frequency(form, "en"))


@lru_cache(_CACHED_WORDS)
def is_countable(noun: str) -> bool:
    """Whether its singular always needs a determiner."""
    if noun in WORD_LISTS["mass"] or noun in WORD_LISTS["bare"] or (plural := inflected(noun, "NNS")) is None:
        return False
    return word_frequency(plural, "en") > _PLURAL_SHARE * word_frequency(noun, "en")


def respelt(word: str, table: str, rng: random.Random) -> str | None:
    """After one of the table's changes: no English word or, if the table says so, another common one."""
    if not (word.isascii() and word.isalpha() and is_word(word)):
        return None
    words, changes = word_list("en"), _RESPELLINGS[table]
    for pattern, replacements in rng.sample(changes, len(changes)):
        if matches := list(pattern.finditer(word)):
            match = rng.choice(matches)
            wrong = word[: match.start()] + match.expand(rng.choice(replacements)) + word[match.end() :]
            if not _DATA["respellings"][table]["gives_a_word"]:
                if not is_word(wrong):
                    return wrong
            elif words.is_common(wrong) and words.lemma(wrong) not in (None, words.lemma(word)):
                return wrong
    return None
