"""`predict`: a model's labels for a table or for plain text."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath
from gedprep.core.summary import Summary
from gedprep.detect import load_detector
from gedprep.detect.rows import rows_of
from gedprep.execution import workspace
from gedprep.formats.recognition import is_plain_text
from gedprep.labelling.stage import as_table
from gedprep.table import Selection, Step, Table, TableSource, check_table_output, is_table, open_table, write_table
from gedprep.table.parquet import rebatch
from gedprep.table.schema import PREDICTED_COLUMNS, fields

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector

_PART_ROWS = 4096


def predict(
    model: StrPath,
    input: TableSource,
    output: StrPath | None = None,
    *,
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    tokenize: bool = True,
    encoding: str | None = None,
    device: str = "auto",
) -> Table:
    """Add `predictions` and `probabilities` to a table, a file that `label` reads, or text with a sentence a line.

    With `fold` or `part`, only those rows are written. `classes`, if given, must be the model's.
    """
    inputs = open_table(input).paths if is_table(input) else [Path(str(input))]
    check_table_output(output, [Path(model), *inputs])
    detector = load_detector(model, device)
    if classes not in (None, detector.classes):
        raise GedprepError(f"{model} was trained with --classes {detector.classes}, not {classes}")
    flags = {"encoding": encoding, "lang": detector.record["lang"], "jobs": 1}
    if not is_table(input) and is_plain_text(Path(str(input)), encoding):
        flags |= {"plain_text": True, "tokenize": tokenize}
        # The speech policy changes the tokens: it leaves out filled pauses.
        if detector.record["policy"] == "speech":
            flags |= {name: detector.record[name] for name in ("policy", "fillers")}
    with as_table(input, **flags) as table:
        return predict_table(detector, Path(model), Selection(table, fold, part), output, {"fold": fold, "part": part})


def predict_table(
    detector: "Detector", model: Path, selection: Selection, output: StrPath | None, settings: dict[str, Any]
) -> Table:
    table = selection.table
    table.require(*detector.columns)
    about_model = {
        "preset": detector.record["preset"],
        "classes": detector.classes,
        "threshold": detector.threshold,
        "precision": detector.hardware.precision,
    }
    step = Step.of("predict", {**settings, **about_model}, inputs=[model], libraries=["torch", "transformers"])
    step = replace(step, inputs=[table.as_input, *step.inputs])
    worker = _Predictor(detector, detector.seen.ids_in(table))
    kept = [field for field in table.schema if field.name not in PREDICTED_COLUMNS]
    schema = pa.schema([*kept, *worker.schema])

    def batches(columns: list[str]) -> Iterator[pa.Table]:
        return rebatch(selection.batches(columns), _PART_ROWS)

    selected = sum(batch.num_rows for batch in batches(["id"]))
    if not selected:
        raise input_error(table.name, None, "there are no rows to predict" + (" in this part" if len(table) else ""))
    with workspace(output, step.fingerprint()) as work:
        tasks = batches(["id", "tokens", *detector.columns])
        summary = work.compute("predict", worker, tasks, total_rows=selected, jobs=1)
        if selected < len(table):
            summary.drop("in another part", rows=len(table) - selected)
        policy, trained_policy = table.origin("policy"), detector.record["policy"]
        if policy != trained_policy and not {policy, trained_policy} & {None, "given"}:
            summary.warn(f"the model learnt the {trained_policy} policy, but this table has the {policy} policy")
        pairs = zip(batches([field.name for field in kept]), work.results(), strict=True)
        joined = (pa.Table.from_arrays(old.columns + new.columns, schema=schema) for old, new in pairs)
        return write_table(output, schema, joined, step, summary, table.provenance)


class _Predictor:
    def __init__(self, detector: "Detector", trained_ids: set[str]) -> None:
        self.detector, self.trained_ids = detector, trained_ids
        typed = detector.classes > 2
        self.schema = pa.schema(fields(name for name in PREDICTED_COLUMNS if typed or name != "predicted_types"))

    def load(self) -> None:
        pass

    def __call__(self, batch: pa.Table) -> tuple[pa.Table, Summary]:
        rows = rows_of(batch)
        summary = Summary(kept=len(rows))
        names = SCHEMES[self.detector.classes]
        columns: dict[str, list[Any]] = {name: [] for name in PREDICTED_COLUMNS}
        for row, (probabilities, types) in zip(rows, self.detector.predict_rows(rows), strict=True):
            flagged = probabilities >= self.detector.threshold
            columns["predictions"].append(flagged.astype(np.int8))
            columns["probabilities"].append(probabilities)
            columns["predicted_types"].append([names[t] if f else None for t, f in zip(types, flagged, strict=True)])
            columns["in_training"].append(row["id"] in self.trained_ids)
            columns["text_in_training"].append(None)
            summary.count("tokens marked incorrect", times=int(flagged.sum()))
        summary.count("rows that the model trained on", times=sum(columns["in_training"]))
        return pa.table({name: columns[name] for name in self.schema.names}, self.schema), summary
