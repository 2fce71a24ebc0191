"""A finding in words that a learner can read."""

from gedprep.core.classes import errant_category, type_operation
from gedprep.detect.essays import Finding

_OPERATIONS = {"M": "Something may be missing here", "U": "This may be unnecessary", "R": "This may be wrong"}
_CATEGORIES = {
    "ADJ": "adjective",
    "ADJ:FORM": "adjective form",
    "ADV": "adverb",
    "CONJ": "conjunction",
    "CONTR": "contraction",
    "DET": "article or determiner",
    "MORPH": "word form",
    "NOUN": "noun",
    "NOUN:INFL": "noun form",
    "NOUN:NUM": "singular or plural",
    "NOUN:POSS": "possessive",
    "ORTH": "capitals or spacing",
    "PART": "particle",
    "PREP": "preposition",
    "PRON": "pronoun",
    "PUNCT": "punctuation",
    "SPELL": "spelling",
    "VERB": "verb",
    "VERB:FORM": "verb form",
    "WO": "word order",
    "VERB:INFL": "verb form",
    "VERB:SVA": "subject-verb agreement",
    "VERB:TENSE": "verb tense",
}
# LanguageTool's issue type, and its category's id and name.
_GRAMMAR = ("grammar", "GRAMMAR", "Grammar")
_KINDS = {"SPELL": ("misspelling", "TYPOS", "Possible Typo"), "PUNCT": ("typographical", "PUNCTUATION", "Punctuation")}


def message_of(finding: Finding) -> str:
    opening = _OPERATIONS.get(type_operation(finding.type or "") or "", "Possible error")
    category = _CATEGORIES.get(errant_category(finding.type or "") or "")
    return f"{opening}: {category}" if category else opening


def category_of(finding: Finding) -> tuple[str, str, str]:
    return _KINDS.get(errant_category(finding.type or "") or "", _GRAMMAR)
