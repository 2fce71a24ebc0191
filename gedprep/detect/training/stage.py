"""`train`: from labelled tables to a model folder."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gedprep.core.classes import OWN, SCHEME_NAMES, Scheme
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import Ancestor, StrPath, checked_path
from gedprep.core.label_options import UNKNOWN
from gedprep.core.summary import Summary, log, only_warnings
from gedprep.corpora.overlap import seen_rows
from gedprep.corpora.overlap.seen_rows import SeenRows
from gedprep.detect.cards import MODEL_FOLDER, made_from, read_card
from gedprep.detect.context import Context, notes_on_neighbours
from gedprep.detect.encoder_names import encoder_files, located
from gedprep.detect.feature_steps import feature_steps
from gedprep.detect.loading import require_torch
from gedprep.detect.rows import TEACHER
from gedprep.detect.settings import Settings, resolve_settings
from gedprep.detect.teachers import teachers_rows
from gedprep.detect.training.choices import (
    continuing,
    corpus_names,
    encoder_identity_of,
    input_columns,
    language_of,
    languages,
    with_all_features,
)
from gedprep.detect.training.corpus import classes_to_learn, training_rows
from gedprep.detect.training.overlap import dev_overlap
from gedprep.detect.training.spool import Spool
from gedprep.execution import workspace
from gedprep.table import Step, Table, TableSource, open_table
from gedprep.table.label_record import differences

if TYPE_CHECKING:
    from gedprep.detect.training.processes import Processes

DEFAULT_PRESET = "transformer"


def train(
    tables: TableSource | Sequence[TableSource],
    output: StrPath,
    *,
    preset: str | None = None,
    dev: TableSource | None = None,
    fold: int | None = None,
    part: str | None = None,
    classes: Scheme | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    seed: int | None = None,
    start_from: StrPath | None = None,
    device: str = "auto",
    lang: str | None = None,
) -> Path:
    """Train a detector on one or more tables, and return its folder. Run it again after a kill and it carries on.

    Args:
        tables: The labelled tables. One with folds or a split gives its train part.
        output: The model's folder. Of an earlier model there, only the files that gedprep wrote are replaced.
        preset: "transformer" (the default), "rei2017", "bell2019" or "caines2020".
        dev: The table that chooses the epoch and threshold. Otherwise the dev part is used, or rows are held out.
        fold: Train for this run of a cross-validation: on all folds but this one and the next, which is dev.
        part: Train on this part, in place of "train".
        classes: 2, 4, 25, 55, or "own" for the tables' types. The default is 2, or those of `start_from`.
        settings: Changes to the preset, by name.
        encoder: A Hugging Face model or folder or, for the labeller, `elmo:`, `flair:` or `column:` and a name.
        seed: The random seed; 1 by default.
        start_from: A model to fine-tune, whose preset and settings are inherited.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        lang: The language, which chooses the preset's encoder; by default the tables' own.
    """
    require_torch()
    from gedprep.detect.training.processes import Processes

    given = tables if isinstance(tables, list | tuple) else [tables]
    if not (corpora := [open_table(table, lang=lang) for table in given]):
        raise GedprepError("name at least one table to train on")
    flags = {name: value for name, value in (("encoder", encoder), ("seed", seed)) if value is not None}
    changes = {**(settings or {}), **flags}
    if changes.get("encoder"):
        changes["encoder"] = located(str(changes["encoder"]))
    dev_table = None if dev is None else open_table(dev)
    every_table = corpora if dev_table is None else [*corpora, dev_table]
    if start_from is None:
        preset, classes = preset or DEFAULT_PRESET, 2 if classes is None else classes
        chosen = with_all_features(resolve_settings(preset, changes, language_of(corpora)), every_table)
    else:
        preset, classes, chosen = continuing(read_card(checked_path(start_from)), preset, classes, changes, every_table)
    check_choice("--classes", classes, SCHEME_NAMES)
    if classes == OWN and (
        taggers := differences({table.name: table.label_record for table in corpora}).get("--tagger")
    ):
        raise GedprepError(
            f"the tables' types are of different schemes (--tagger {taggers}); label them alike, or join them with "
            "`gedprep combine --allow-mixed` if that is meant"
        )
    run = {"preset": preset, "fold": fold, "part": part, "classes": classes, "dev": dev is not None}
    processes = Processes(device)
    with nullcontext() if processes.leads else only_warnings():
        _train(corpora, dev_table, Path(output), run, chosen, start_from, processes)
    return Path(output)


def _train(
    corpora: list[Table],
    dev_table: Table | None,
    output: Path,
    run: dict[str, Any],
    chosen: Settings,
    start_from: StrPath | None,
    processes: "Processes",
) -> None:
    import torch

    from gedprep.detect.runtimes.model_folder import save_model
    from gedprep.detect.training.building import continued_detector, new_detector
    from gedprep.detect.training.runs import fit
    from gedprep.detect.training.suggestions import learn_suggestions

    every_table = corpora if dev_table is None else [*corpora, dev_table]
    hardware, classes = processes.hardware.with_precision(chosen.precision), run["classes"]
    features, objectives, inputs = input_columns(chosen, every_table)
    files = [checked_path(path) for path in (start_from or chosen.word_vectors,) if path]
    sources = [*(path for table in every_table for path in table.paths), *files, *encoder_files(chosen.encoder)]
    sources += made_from(read_card(Path(start_from))["training"]) if start_from else []
    MODEL_FOLDER.check(output, sources)

    summary = Summary()
    taught, teachers_known = teachers_rows(corpora, classes) if chosen.distillation else (SeenRows(), True)
    columns = inputs + [code.column for code in objectives]
    options: dict[str, Any] = {
        "classes": classes,
        "context": Context(chosen.context, chosen.passage),
        "teacher": TEACHER if chosen.distillation else None,
    }
    options["dev_classes"] = classes if chosen.refit else 2
    train_rows, dev_rows = training_rows(corpora, dev_table, run["fold"], run["part"], columns, summary, **options)
    names = classes_to_learn(classes, [train_rows, dev_rows] if chosen.refit else [train_rows])
    about_data = _about_data(corpora, every_table, dev_rows, chosen, summary)
    # A model that is trained further holds its encoder itself, or refuses a source of vectors that has changed.
    encoder = {"encoder": encoder_identity_of(chosen)} if chosen.encoder and start_from is None else None
    step = Step.of("train", run, inputs=files, libraries=["torch", "transformers"], models=encoder)
    step = replace(step, inputs=[*(table.as_input for table in every_table), *step.inputs])
    same_run = replace(step, settings={**run, **chosen.model_dump(exclude={"checkpoint_seconds"})}).fingerprint()
    device = f"{hardware.device} {hardware.precision}"
    if processes.count > 1:
        device += f" in {processes.count} processes"
    model = " with ".join(filter(None, (run["preset"], chosen.encoder)))
    log.info(f"train: {model} on {len(train_rows):,} rows, with {len(dev_rows):,} dev rows, on {device}")
    if chosen.features:
        log.info(f"train: features {', '.join(chosen.features)}")

    gpus = [hardware.device] if hardware.device.type == "cuda" else []
    with workspace(output if processes.leads else None, same_run) as work, torch.random.fork_rng(gpus):
        if start_from is None:
            detector = new_detector(chosen, names, features, objectives, train_rows, hardware, summary)
        else:
            detector = continued_detector(Path(start_from), chosen, names, objectives, train_rows, hardware, summary)
        seen = SeenRows.of(train_rows.rows(*seen_rows.COLUMNS), corpora) | taught | (detector.seen or SeenRows())
        about_data["has_unknown_rows"] = not teachers_known or bool(detector.record.get("has_unknown_rows"))
        about_data["dev_rows_in_train"] = dev_overlap(dev_rows, seen, summary)
        about_run = fit(detector, train_rows, dev_rows, processes.gathered(work.folder)[0], processes, summary)
        # Every process learns them, since one that waited for the first could time out.
        about_run |= learn_suggestions(detector, train_rows, dev_rows, about_data["languages"], summary)
        detector.dev_rows = SeenRows.of(
            dev_rows.rows(*seen_rows.COLUMNS), corpora if dev_table is None else [dev_table]
        )
        earlier_stages = {"started_from": _lineage(detector.record)} if start_from else {}
        detector.seen = seen | detector.dev_rows if chosen.refit else seen
        detector.record = {
            **run,
            **about_data,
            **{key: step.record()[key] for key in ("inputs", "versions")},
            "device": device,
            "train_rows": len(train_rows),
            "dev_rows": len(dev_rows),
            **earlier_stages,
            **about_run,
        }
        if processes.leads:
            save_model(detector, output)
            summary.report("train", output)
    # No process goes on to use the model before it is there.
    processes.gathered(None)


def _about_data(
    corpora: list[Table], every_table: list[Table], dev_rows: Spool, chosen: Settings, summary: Summary
) -> dict[str, Any]:
    policies = sorted({variant.policy for table in every_table for variant in table.label_record.variants} - {UNKNOWN})
    if len(policies) > 1:
        summary.warn(f"the tables were labelled under different policies: {', '.join(policies)}")
    if not any(1 in row["labels"] for row in dev_rows.rows("labels")):
        summary.warn("no dev token is incorrect, so dev scores could not choose the epoch")
    if chosen.context or chosen.passage:
        summary.notes += notes_on_neighbours(every_table, f"set {'passage' if chosen.passage else 'context'}=0")
    return {
        "policy": policies[0] if len(policies) == 1 else None,
        "lang": language_of(corpora),
        "languages": languages(corpora),
        "fillers": list(corpora[0].label_settings.fillers or ()),
        "segmenter": corpora[0].label_settings.segmenter,
        "corpora": corpus_names(corpora),
        "ancestors": [
            {"path": str(ancestor.path), "sha256": ancestor.sha256}
            for table in every_table
            for ancestor in table.paths
            if isinstance(ancestor, Ancestor)
        ],
        "feature_steps": feature_steps(corpora[0]) if chosen.features else [],
    }


def _lineage(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    stage = {key: record.get(key) for key in ("corpora", "train_rows", "seconds")}
    return [*record.get("started_from", ()), stage]
