"""Error types and scores in plain words."""

from collections.abc import Iterable

from gedprep.core.classes import CATEGORY_WORDS, type_operation
from gedprep.core.edits import UNCORRECTED_TYPES

_OPERATIONS = {"M": "missing", "R": "wrong", "U": "unnecessary"}

MARKS = {
    "incorrect": "labelled as an error; for a missing word, the token after the gap",
    "found": "an error that the detector flagged",
    "missed": "an error that the detector passed",
    "false alarm": "a correct token that the detector flagged",
    "flagged": "flagged by the detector, and not labelled",
}
SCORES = {
    "P": "precision, the % of flagged tokens that are errors",
    "R": "recall, the % of errors that were flagged",
    "F0.5": "P and R in one score from 0 to 100, in which precision counts twice as much as recall",
    "95% interval": "how far F0.5 could move on another sample of such texts",
    "TP, FP, FN": "tokens found, false alarms, and tokens missed",
}
PROBABILITY_SCORES = {
    "average precision": "the area under the curve of precision against recall",
    "best threshold": "the probability from which flagging gives the highest F0.5. It is chosen on these very rows, "
    "so that F0.5 is too high to publish",
    "calibration error": "the mean gap, in points, between a probability and the share of such tokens that are errors",
}


def meaning(error_type: str) -> str | None:
    """`missing determiner` for `M:DET`. None for a type of a corpus's own scheme."""
    if error_type in UNCORRECTED_TYPES:
        return "an error that was not corrected"
    if operation := type_operation(error_type):
        return f"{_OPERATIONS[operation]} {CATEGORY_WORDS.get(error_type[2:], '')}".strip()
    return CATEGORY_WORDS.get(error_type)


def meanings(error_types: Iterable[str]) -> dict[str, str]:
    return {name: words for name in error_types if (words := meaning(name))}
