"""What to say about each token and edit of a row, for the terminal and the page alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gedprep.core.edits import edits_from_cell
from gedprep.core.printing import printable
from gedprep.table import Table

Row = Mapping[str, Any]

INCORRECT, FOUND, MISSED, FALSE_ALARM, FLAGGED = "incorrect", "found", "missed", "false alarm", "flagged"
# By label and prediction. Either may be unknown.
_MARKS: dict[tuple[int | None, int | None], str] = {
    (1, None): INCORRECT,
    (1, 1): FOUND,
    (1, 0): MISSED,
    (0, 1): FALSE_ALARM,
    (None, 1): FLAGGED,
}
_TOKEN_COLUMNS = ("labels", "error_types", "predictions", "probabilities")
_ROW_COLUMNS = ("recording", "fold", "split", "in_training")


class Token(NamedTuple):
    text: str
    mark: str | None
    type: str | None
    probability: float | None


class Correction(NamedTuple):
    type: str
    change: str


class Marked(NamedTuple):
    id: str
    # Phrases such as "annotator 0" and "fold 3".
    facts: list[str]
    tokens: list[Token]
    corrections: list[Correction]


def marked_columns(table: Table) -> list[str]:
    """The columns that `marked` uses."""
    return [
        name for name in ("id", "annotator", "tokens", "edits", *_TOKEN_COLUMNS, *_ROW_COLUMNS) if name in table.columns
    ]


def marked(row: Row) -> Marked:
    unknown = [None] * len(row["tokens"])
    columns = (row.get(name) or unknown for name in _TOKEN_COLUMNS)
    tokens = [
        Token(printable(text), _MARKS.get((label, prediction)), kind and printable(kind), probability)
        for text, label, kind, prediction, probability in zip(row["tokens"], *columns, strict=True)
    ]
    facts = [
        f"{name} {row[name]}" for name in ("annotator", "recording", "fold", "split") if row.get(name) not in (None, "")
    ]
    facts += ["trained on"] * bool(row.get("in_training")) + ["not annotated"] * (row.get("labels") is None)
    return Marked(printable(row["id"]), list(map(printable, facts)), tokens, _corrections(row, tokens))


def _corrections(row: Row, tokens: list[Token]) -> list[Correction]:
    if row.get("edits") is None:
        return [Correction(token.type, token.text) for token in tokens if token.type]
    words = [token.text for token in tokens]
    corrections = []
    for edit in edits_from_cell(row["edits"]):
        old, new = " ".join(words[edit.start : edit.end]), printable(" ".join(edit.correction_tokens))
        where = f"before {words[edit.start]}" if edit.start < len(words) else "at the end"
        if edit.uncorrected:
            change = f"{old or where} (not corrected)"
        else:
            change = f"{old or '∅'} → {new or '∅'}" + ("" if old else f" ({where})")
        corrections.append(Correction(printable(edit.type or edit.operation), change))
    return corrections
