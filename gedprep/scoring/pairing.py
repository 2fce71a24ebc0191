"""Gold rows with their predictions, from one table or from two files."""

from collections.abc import Iterator
from typing import Any

from gedprep.core.errors import GedprepError, input_error
from gedprep.table import Row, Selection, Table
from gedprep.table.schema import PREDICTED_COLUMNS

_TOKENS_SHOWN = 12


def paired_rows(gold: Selection, predicted: Table, columns: list[str]) -> Iterator[Row]:
    """Each gold row with the predictions of the sentence that stands in the same place.

    The predictions may cover the gold's selected part or all of it, and give a sentence once or once per annotator.
    """
    sentences = _first_rows(gold, ["id", "tokens"])
    theirs = _system_rows(predicted)
    everything = _first_rows(Selection(gold.table), ["id", "tokens"])
    every_row = list(gold.rows(["id", "tokens"]))
    # An export to token TSV repeats a sentence for each annotator.
    layouts = [list(sentences.values()), list(everything.values()), every_row]
    as_long = [layout for layout in layouts if len(layout) == len(theirs)] or layouts[:1]
    ours = max(
        as_long, key=lambda layout: sum(a["tokens"] == b["tokens"] for a, b in zip(layout, theirs, strict=False))
    )
    by_id: dict[str, Row] = {}
    for number, (own, other) in enumerate(zip(ours, theirs, strict=False), 1):
        if own["tokens"] != other["tokens"]:
            raise GedprepError(
                f"sentence {number} ({own['id']}) differs: {gold.table.name} has {_difference(own, other)}, "
                f"but {predicted.name} has {_difference(other, own)}"
            )
        if by_id.setdefault(own["id"], other)["predictions"] != other["predictions"]:
            raise input_error(predicted.name, None, f"sentence {number} repeats {own['id']} with other predictions")
    if len(ours) != len(theirs):
        raise GedprepError(
            f"{gold.table.name} has {len(ours):,} sentences but {predicted.name} has {len(theirs):,}; "
            f"sentence {min(len(ours), len(theirs)) + 1} is the first without a partner"
        )
    for row in gold.rows(columns):
        yield {**by_id[row["id"]], **row}


def _system_rows(table: Table) -> list[Row]:
    """One for each sentence."""
    first: dict[str, Row] = {}
    for row in table.rows(_system_columns(table)):
        own = _as_predictions(row)
        if first.setdefault(row["id"], own)["predictions"] != own["predictions"]:
            raise input_error(
                table.name, None, f"its annotators differ on {row['id']}; keep one with `label --annotator`"
            )
    return list(first.values())


def _system_columns(table: Table) -> list[str]:
    own = PREDICTED_COLUMNS if "predictions" in table.columns else ("labels", "error_types")
    table.require(own[0])
    return ["id", "tokens", *(column for column in own if column in table.columns)]


def _as_predictions(row: Row) -> Row:
    """Another system's labels are its predictions."""
    if "predictions" in row:
        return row
    return {"tokens": row["tokens"], "predictions": row["labels"], "predicted_types": row.get("error_types")}


def _first_rows(selection: Selection, columns: list[str]) -> dict[str, Row]:
    first: dict[str, Any] = {}
    for row in selection.rows(columns):
        first.setdefault(row["id"], row)
    return first


def _difference(row: Row, other: Row) -> str:
    """The row's tokens around the first place where they differ from the other's."""
    tokens = row["tokens"]
    pairs = enumerate(zip(tokens, other["tokens"], strict=False))
    at = next((at for at, (own, theirs) in pairs if own != theirs), min(len(tokens), len(other["tokens"])))
    start = max(0, at - _TOKENS_SHOWN // 2)
    end = start + _TOKENS_SHOWN
    return f"{'…' * (start > 0)}{' '.join(tokens[start:end])!r}{'…' * (end < len(tokens))}"
