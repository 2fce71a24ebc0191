"""A finding in words that a learner can read."""

from gedprep.core.classes import CATEGORY_WORDS, errant_category, type_operation
from gedprep.detect.essays import Finding

_OPERATIONS = {"M": "Something may be missing here", "U": "This may be unnecessary", "R": "This may be wrong"}
# LanguageTool's issue type, and its category's id and name.
_GRAMMAR = ("grammar", "GRAMMAR", "Grammar")
_KINDS = {"SPELL": ("misspelling", "TYPOS", "Possible Typo"), "PUNCT": ("typographical", "PUNCTUATION", "Punctuation")}


def message_of(finding: Finding) -> str:
    opening = _OPERATIONS.get(type_operation(finding.type or "") or "", "Possible error")
    category = errant_category(finding.type or "") or "OTHER"
    return opening if category == "OTHER" else f"{opening}: {CATEGORY_WORDS[category]}"


def category_of(finding: Finding) -> tuple[str, str, str]:
    return _KINDS.get(errant_category(finding.type or "") or "", _GRAMMAR)
