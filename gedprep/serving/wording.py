"""A finding in words that a learner can read."""

from dataclasses import asdict
from typing import Any

from gedprep.core.classes import CATEGORY_WORDS, type_operation
from gedprep.detect.essays import SPACING, Finding

_OPERATIONS = {"M": "Something may be missing here", "U": "This may be unnecessary", "R": "This may be wrong"}
# By category, for words that are to be replaced. For any other, it is the choice of that kind of word.
_WRONG = {
    "ADJ:FORM": "This may be the wrong form of the adjective",
    "MORPH": "Another form of this word may be needed",
    "NOUN:INFL": "This noun may not have such a plural",
    "NOUN:NUM": "Check whether this should be singular or plural",
    "ORTH": "Check the capital letters and spaces here",
    "SPELL": "This may be a spelling mistake",
    "VERB:INFL": "This verb may not have such a form",
    "VERB:SVA": "This verb may not agree with its subject",
    "WO": "These words may be in the wrong order",
}
_OF_A_KIND = {
    "M": "{article} {kind} may be missing here",
    "U": "This {kind} may be unnecessary",
    "R": "This may be the wrong {kind}",
}
# Where ERRANT's name is not that of the word which is missing or unnecessary.
_ADDED = {"VERB:TENSE": "auxiliary verb", "VERB:FORM": "part of the verb"}
_CANNOT_TELL = "This word may be wrong, or something may be missing before it"
# LanguageTool's issue type, and its category's id and name.
_GRAMMAR = ("grammar", "GRAMMAR", "Grammar")
_KINDS = {"SPELL": ("misspelling", "TYPOS", "Possible Typo"), "PUNCT": ("typographical", "PUNCTUATION", "Punctuation")}
_KINDS[SPACING] = ("whitespace", "TYPOGRAPHY", "Typography")


def described(finding: Finding) -> dict[str, Any]:
    return asdict(finding) | {"message": message_of(finding)}


def message_of(finding: Finding) -> str:
    if finding.type == SPACING:
        return _spacing_message(finding)
    category = _category(finding)
    operation = _operation(finding, category)
    if operation == "R" and category in _WRONG:
        return _WRONG[category]
    if operation and category in CATEGORY_WORDS and category not in ("OTHER", *_WRONG):
        kind = "punctuation mark" if category == "PUNCT" else CATEGORY_WORDS[category]
        kind = kind if operation == "R" else _ADDED.get(category, kind)
        return _OF_A_KIND[operation].format(article="An" if kind[0] in "aeiou" else "A", kind=kind)
    opening = _OPERATIONS.get(operation, _CANNOT_TELL)
    # A corpus's own type has no words but its name.
    return opening if category in ("", "OTHER") else f"{opening}: {CATEGORY_WORDS.get(category, category)}"


def _operation(finding: Finding, category: str) -> str:
    """Empty if the model cannot tell."""
    if operation := type_operation(finding.type or ""):
        return operation
    if finding.missing is not None:
        return "M" if finding.missing else "U" if finding.suggestions[:1] == [""] else "R"
    # A spelling, say, cannot be missing.
    return "R" if category in _WRONG else ""


def _spacing_message(finding: Finding) -> str:
    added = sum(map(len, finding.suggestions[:1])) - len(finding.text)
    if added > 0:
        return "A space is missing after the punctuation mark"
    return "This space is not needed" if added else "The space goes after the punctuation mark, not before it"


def category_of(finding: Finding) -> tuple[str, str, str]:
    return _KINDS.get(_category(finding), _GRAMMAR)


def _category(finding: Finding) -> str:
    name = finding.type or ""
    return name[2:] if type_operation(name) else name
