"""`predict`: a model's labels for a table or for plain text."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

import gedprep
from gedprep.classes import SCHEMES
from gedprep.detect import load_detector
from gedprep.detect.corpus import rows_of
from gedprep.errors import GedprepError, input_error
from gedprep.execution import workspace
from gedprep.files import StrPath
from gedprep.summary import Summary
from gedprep.table import Selection, Step, Table, TableSource, check_table_output, open_table, write_table
from gedprep.table.schema import fields
from gedprep.table.writing import rebatch

if TYPE_CHECKING:
    from gedprep.detect.detector import Detector

PREDICTED_COLUMNS = ("predictions", "probabilities", "predicted_types", "in_training")
_PART_ROWS = 4096
_NOT_PLAIN_TEXT = {".m2", ".tsv", ".csv", ".json", ".jsonl", ".xml", ".conllu"}


def predict(
    model: StrPath,
    input: TableSource,
    output: StrPath,
    *,
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    tokenize: bool = True,
    encoding: str | None = None,
    device: str = "auto",
) -> Table:
    """Add `predictions` and `probabilities` to a table, or to plain text with a sentence a line.

    With `fold` or `part`, only those rows are written. `classes`, if given, must be the model's.
    """
    output = Path(output)
    table = open_table(input) if is_table(input) else None
    check_table_output(output, [Path(model), *(table.paths if table is not None else [Path(str(input))])])
    detector = load_detector(model, device)
    if classes not in (None, detector.classes):
        raise GedprepError(f"{model} was trained with --classes {detector.classes}, not {classes}")
    if table is not None:
        return predict_table(detector, Path(model), Selection(table, fold, part), output, {"fold": fold, "part": part})
    text = Path(str(input))
    if _NOT_PLAIN_TEXT.intersection(suffix.lower() for suffix in text.suffixes[-2:]):
        raise input_error(text, None, "predict reads a table or plain text; run `gedprep label` on this file first")
    # The speech policy changes the tokens: it leaves out filled pauses.
    like_training = ("lang", "policy", "fillers") if detector.record["policy"] == "speech" else ("lang",)
    as_trained = {name: detector.record[name] for name in like_training}
    with tempfile.TemporaryDirectory() as scratch:
        tokenised = Path(scratch, "text.parquet")
        table = gedprep.label(None, tokenised, source=text, tokenize=tokenize, encoding=encoding, jobs=1, **as_trained)
        return predict_table(detector, Path(model), Selection(table, fold, part), output, {})


def is_table(source: TableSource) -> bool:
    if isinstance(source, Table | pa.Table):
        return True
    path = Path(source)
    if not path.is_file() or path.suffix.lower() == ".parquet":
        return True
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def predict_table(
    detector: "Detector", model: Path, selection: Selection, output: Path, settings: dict[str, Any]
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
        policy, trained_policy = table.setting("label", "policy"), detector.record["policy"]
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
            summary.count("tokens marked incorrect", times=int(flagged.sum()))
        summary.count("rows that the model trained on", times=sum(columns["in_training"]))
        return pa.table({name: columns[name] for name in self.schema.names}, self.schema), summary
