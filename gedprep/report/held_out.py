"""The predictions that can fairly be scored: those for labelled rows that the model did not train on."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError
from gedprep.core.fingerprints import digest
from gedprep.report.marking import marked_columns
from gedprep.report.sources import Source
from gedprep.scoring.evaluation import evaluate


class HeldOut(NamedTuple):
    name: str
    rows: pa.Table
    # What `evaluate` says of those rows; empty if none of their tokens has a label.
    scores: dict[str, Any]
    # How many rows were left out; None if the table does not say which were trained on.
    trained_on: int | None
    # Equal for the same sentences with the same labels and types, in any order.
    fingerprint: int

    def scored_tokens(self) -> pa.Table:
        """The `row`, `position`, `label` and `probability` of each token that has both of the last two."""
        numbered = self.rows.select(["labels", "probabilities"]).append_column("row", [np.arange(len(self.rows))])
        rows = numbered.drop_null()
        lengths = pc.list_value_length(rows["labels"]).to_numpy()
        tokens = {
            "row": np.repeat(rows["row"].to_numpy(), lengths),
            "position": np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths),
            "label": pc.list_flatten(rows["labels"]),
            "probability": pc.list_flatten(rows["probabilities"]),
        }
        return pa.table(tokens).filter(pc.field("label").is_valid() & pc.is_finite(pc.field("probability")))


def held_out(source: Source) -> HeldOut | None:
    table = source.table
    if not {"labels", "predictions"} <= set(table.columns):
        return None
    # `evaluate` resamples by document.
    rows = table.to_arrow([*marked_columns(table), *{"document"}.intersection(table.columns)])
    if "probabilities" not in table.columns:
        rows = rows.append_column("probabilities", pa.nulls(len(rows), pa.list_(pa.float32())))
    trained_on = None
    if "in_training" in table.columns:
        rows = rows.filter(pc.invert(rows["in_training"].fill_null(False)))
        trained_on = len(table) - len(rows)
    scores = {}
    if pc.count(pc.list_flatten(rows["labels"])).as_py():
        try:
            scores = evaluate(rows, classes=2)
        except GedprepError as error:
            raise GedprepError(f"{source.name}: {error}") from None
    return HeldOut(source.name, rows, scores, trained_on, _fingerprint(rows))


def _fingerprint(rows: pa.Table) -> int:
    gold = rows.select(
        [name for name in ("id", "annotator", "tokens", "labels", "error_types") if name in rows.column_names]
    )
    return sum(digest(row) for batch in gold.to_batches() for row in batch.to_pylist())
