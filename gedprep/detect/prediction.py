"""`predict`: a model's labels for a table or for plain text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gedprep.core.classes import Scheme
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, checked_path
from gedprep.core.label_options import GIVEN, UNKNOWN, ReadOptions
from gedprep.core.summary import Summary
from gedprep.core.text_files import opening_lines, plain_suffix
from gedprep.detect.cards import made_from
from gedprep.detect.context import NO_CONTEXT, batches_in_context, notes_on_neighbours
from gedprep.detect.detector import Detector, knows_all_rows
from gedprep.detect.essays import essay_language
from gedprep.detect.feature_steps import check_features
from gedprep.detect.loading import Labels, Models, load_detector, model_names
from gedprep.detect.rows import rows_of
from gedprep.detect.teachers import with_trained_rows, without_earlier_teachers
from gedprep.execution import workspace
from gedprep.formats.corpus_files import visible_files
from gedprep.formats.readers.essay_folders import is_sheet
from gedprep.formats.readers.essay_text import holds_paragraphs
from gedprep.formats.recognition import check_plain_text, is_plain_text
from gedprep.labelling.stage import labelled_file
from gedprep.table import Selection, Step, Table, TableSource, check_table_output, is_table, open_table, write_table
from gedprep.table.parquet import rebatch
from gedprep.table.schema import PREDICTED_COLUMNS, fields

_PART_ROWS = 4096
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def predict(
    model: Models,
    input: TableSource,
    output: StrPath | None = None,
    *,
    fold: int | None = None,
    part: str | None = None,
    classes: Scheme | None = None,
    tokenize: bool = True,
    encoding: str | None = None,
    device: str = "auto",
    threshold: float | None = None,
    labels: Labels | None = None,
    lang: str | None = None,
    context: bool = True,
    split_sentences: bool | None = None,
) -> Table:
    """Add `predictions` and `probabilities` to a table, a file that `label` reads, plain text, or essays.

    Args:
        model: As for `load_detector`. Several models are an ensemble.
        input: The table, the file, or a folder of essays in text or Word files.
        output: Where to write the table. Without it, the table is held in memory.
        fold: Write only the test rows of this run of a cross-validation, or its `part`.
        part: Write only the "train", "dev" or "test" rows.
        classes: Stop unless the model has this class scheme.
        tokenize: Whether plain text is raw. If not, it is split on spaces.
        encoding: That of a text file, if it is not UTF-8.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        threshold: The probability from which a token is marked; by default the model's.
        labels: Our classes for the labels of a Hugging Face classifier, in order or by name.
        lang: The text's language, which chooses the tokeniser. That of plain text is otherwise recognised.
        context: Whether adjacent rows belong together. If not, as with shuffled sentences, each is read alone.
        split_sentences: Whether plain text is read in sentences, and not a line a row. By default it is if the
            file is wrapped, or if most of it is in lines of several sentences.
    """
    path = _path_of_texts(input)
    inputs = [path] if path else open_table(input).paths
    models = [checked_path(name) for name in model_names(model)]
    check_table_output(output, [*models, *inputs])
    detector = load_detector(model, device, labels=labels)
    check_table_output(output, made_from(detector.record))
    detector.threshold = detector.threshold_for(threshold=threshold)
    detector.context = detector.context if context else NO_CONTEXT
    if classes not in (None, detector.scheme, detector.record.get("classes")):
        raise GedprepError(f"{', '.join(map(str, models))} was trained with --classes {detector.scheme}, not {classes}")
    flags: dict[str, Any] = {"encoding": encoding, "lang": lang or detector.record["lang"], "jobs": 1}
    flags |= {} if tokenize else {"tokenize": False}
    if path and (texts := _plain_texts(path, encoding)):
        segmenter = detector.record.get("segmenter") if tokenize else None
        flags |= {"plain_text": True, "tokenize": tokenize, "segmenter": segmenter}
        opening = islice((line for text in texts for line in opening_lines(text, encoding, 200)), 200)
        flags["lang"] = lang or essay_language("".join(opening), detector.record)
        if path.is_dir() and split_sentences is False:
            raise GedprepError("a folder's essays are read in sentences; --no-split-sentences is for a single file")
        if split_sentences or (
            split_sentences is None and tokenize and path.is_file() and holds_paragraphs(path, encoding, flags["lang"])
        ):
            flags["format"] = "essay-text"
        # The speech policy changes the tokens: it leaves out filled pauses.
        if detector.record["policy"] == "speech":
            flags |= {name: detector.record[name] for name in ("policy", "fillers")}
    with labelled_file(path, **flags) if path else nullcontext(open_table(input)) as table:
        settings = {"fold": fold, "part": part} | ({} if labels is None else {"labels": labels})
        settings |= {} if context else {"context": False}
        return predict_table(detector, models, Selection(table, fold, part), output, settings, may_teach=True)


def predict_table(
    detector: Detector,
    models: Sequence[Path],
    selection: Selection,
    output: StrPath | None,
    settings: dict[str, Any],
    *,
    may_teach: bool = False,
) -> Table:
    """With `may_teach`, the result holds the hashes of the model's training rows, which take megabytes."""
    table = selection.table
    table.require(*detector.columns)
    for member in getattr(detector, "members", [detector]):
        check_features(member.record.get("feature_steps", ()), member.columns, table)
    about_model = {
        "preset": detector.record["preset"],
        "classes": detector.scheme,
        "threshold": detector.threshold,
        "precision": detector.precision,
        "dev_scores": _dev_scores(detector),
    }
    folders = [path for path in models if path.exists()]
    from_hub = {path.as_posix(): _revision(path.as_posix()) for path in models if path not in folders}
    step = Step.of("predict", settings | about_model, inputs=folders, libraries=detector.libraries, models=from_hub)
    step = replace(step, inputs=[table.as_input, *step.inputs])
    worker = _Predictor(detector, table)
    kept = [field for field in table.schema if field.name not in PREDICTED_COLUMNS]
    schema = pa.schema([*kept, *worker.schema])

    def batches(columns: list[str]) -> Iterator[pa.Table]:
        return rebatch(selection.batches(columns), _PART_ROWS)

    selected = sum(batch.num_rows for batch in batches(["id"]))
    if not selected:
        raise input_error(table.name, None, "there are no rows to predict" + (" in this part" if len(table) else ""))
    with workspace(output, step.fingerprint()) as work:
        tasks = rebatch(
            batches_in_context(selection, ["id", "tokens", *detector.columns], detector.context), _PART_ROWS
        )
        summary = work.compute("predict", worker, tasks, total_rows=selected, jobs=1)
        if selected < len(table):
            summary.drop("in another part", rows=len(table) - selected)
        policy, trained_policy = table.label_settings.policy, detector.record["policy"]
        if policy != trained_policy and not {policy, trained_policy} & {None, GIVEN, UNKNOWN}:
            summary.warn(f"the model learnt the {trained_policy} policy, but this table has the {policy} policy")
        if detector.context:
            summary.notes += notes_on_neighbours([table], "add --no-context, or in a recipe context = false")
        if not knows_all_rows(detector.seen, detector.record):
            what = "some of the model's" if detector.seen else "the model's"
            summary.notes.append(f"{what} training data is unknown, and may include these rows")
        pairs = zip(batches([field.name for field in kept]), work.results(), strict=True)
        joined = (pa.Table.from_arrays(old.columns + new.columns, schema=schema) for old, new in pairs)
        step = with_trained_rows(step, detector) if may_teach else step
        return write_table(output, schema, joined, step, summary, without_earlier_teachers(table.provenance))


def _path_of_texts(input: TableSource) -> Path | None:
    """None for a table. A folder without Parquet files holds essays, or a corpus's files."""
    if not isinstance(input, str | PathLike):
        return None
    path = checked_path(input)
    return path if not is_table(path) or (path.is_dir() and not any(path.glob("*.parquet"))) else None


def _plain_texts(path: Path, encoding: str | None) -> list[Path]:
    """Empty if `label` reads it without `--source`, as it does a corpus's files, or a folder of only Word files."""
    if not path.is_dir():
        return [path] if _has_a_sentence_a_line(path, encoding) else []
    files = [file for file in visible_files(path) if not is_sheet(file)]
    texts = [file for file in files if plain_suffix(file) in _TEXT_SUFFIXES and _has_a_sentence_a_line(file, encoding)]
    essays = len(texts) + sum(plain_suffix(file) == ".docx" for file in files)
    # A corpus's README is no essay.
    return texts if essays > len(files) / 2 else []


def _has_a_sentence_a_line(path: Path, encoding: str | None) -> bool:
    """Commas, brackets and short lines occur in any text, so a .txt file has one if `label --source` would take it."""
    if (unrecognised := is_plain_text(path, encoding)) or plain_suffix(path) not in (".txt", ""):
        return unrecognised
    try:
        check_plain_text([path], ReadOptions(encoding=encoding))
    except GedprepError:
        return False
    return True


def _dev_scores(detector: Detector) -> dict[str, float] | None:
    """They hold only at the threshold that they were measured at."""
    scores = detector.record.get("dev_scores")
    if not scores or scores["threshold"] != detector.threshold:
        return None
    return {name: scores[name] for name in ("precision", "recall")}


def _revision(name: str) -> str:
    from gedprep.detect.models.encoders import encoder_identity

    return encoder_identity(name)


class _Predictor:
    def __init__(self, detector: Detector, table: Table) -> None:
        self.detector = detector
        self.trained_ids = detector.seen.ids_in(table) if detector.seen else set()
        self.dev_ids = detector.dev_rows.ids_in(table, besides=self.trained_ids) if detector.dev_rows else set()
        typed = detector.scheme != 2
        self.schema = pa.schema(fields(name for name in PREDICTED_COLUMNS if typed or name != "predicted_types"))

    def load(self) -> None:
        pass

    def __call__(self, batch: pa.Table) -> tuple[pa.Table, Summary]:
        rows = rows_of(batch)
        summary = Summary(kept=len(rows))
        names, seen = self.detector.class_names, self.detector.seen
        # What is said of a row that is not recognised.
        not_trained = False if knows_all_rows(seen, self.detector.record) else None
        not_dev = False if self.detector.dev_rows and not self.detector.record.get("has_unknown_dev_rows") else None
        columns: dict[str, list[Any]] = defaultdict(list)
        for row, (probabilities, types, *_) in zip(rows, self.detector.predict_rows(rows), strict=True):
            flagged = probabilities >= self.detector.threshold
            columns["predictions"].append(flagged.astype(np.int8))
            columns["probabilities"].append(probabilities)
            columns["predicted_types"].append([names[t] if f else None for t, f in zip(types, flagged, strict=True)])
            trained = row["id"] in self.trained_ids
            columns["in_training"].append(trained or not_trained)
            columns["in_dev"].append(row["id"] in self.dev_ids or not_dev)
            columns["text_in_training"].append(seen.has_text(row["tokens"]) and not trained if seen else None)
            summary.count("tokens marked incorrect", times=int(flagged.sum()))
        summary.count("rows that the model trained on", times=columns["in_training"].count(True))
        summary.count("dev rows, which chose its epoch and threshold", times=columns["in_dev"].count(True))
        repeated = columns["text_in_training"].count(True)
        summary.count("other rows whose sentence the model trained on", times=repeated)
        return pa.table({name: columns[name] for name in self.schema.names}, self.schema), summary
