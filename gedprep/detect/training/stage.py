"""`train`: from labelled tables to a model folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import StrPath, check_output
from gedprep.core.summary import Summary, log
from gedprep.detect import require_torch
from gedprep.detect.encoder_names import encoder_files, located
from gedprep.detect.models.columns import ColumnCode
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.settings import OPTIMISATION, Settings, change_settings, resolve_settings
from gedprep.detect.training.corpus import training_rows
from gedprep.execution import workspace
from gedprep.table import Step, Table, TableSource, open_table

DEFAULT_PRESET = "transformer"


def train(
    tables: TableSource | Sequence[TableSource],
    output: StrPath,
    *,
    preset: str | None = None,
    dev: TableSource | None = None,
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    seed: int | None = None,
    start_from: StrPath | None = None,
    device: str = "auto",
) -> Path:
    """Train a detector on one or more tables, and return its folder. Run it again after a kill and it carries on.

    `preset` defaults to "transformer" and `classes` to 2, or to those of the model `start_from`, which is then
    fine-tuned. `settings` changes the preset. Without `dev`, the tables' own dev part is used, or one is held out.
    """
    require_torch()
    import torch

    from gedprep.detect.hardware import Hardware
    from gedprep.detect.model_folder import is_model, load_model, read_card, save_model
    from gedprep.detect.training.building import new_detector
    from gedprep.detect.training.fitting import Fitting

    output = Path(output)
    corpora = [open_table(table) for table in (tables if isinstance(tables, list | tuple) else [tables])]
    if not corpora:
        raise GedprepError("name at least one table to train on")
    dev_table = None if dev is None else open_table(dev)
    every_table = corpora if dev_table is None else [*corpora, dev_table]
    flags = {name: value for name, value in (("encoder", encoder), ("seed", seed)) if value is not None}
    changes = {**(settings or {}), **flags}
    if changes.get("encoder"):
        changes["encoder"] = located(str(changes["encoder"]))
    if start_from is None:
        preset, classes = preset or DEFAULT_PRESET, 2 if classes is None else classes
        chosen = resolve_settings(preset, changes)
    else:
        preset, classes, chosen = _continuing(read_card(Path(start_from)), preset, classes, changes)
    check_choice("--classes", classes, SCHEMES)
    hardware = Hardware.choose(device).with_precision(chosen.precision)

    features, objectives, inputs = input_columns(chosen, every_table)
    files = [Path(path) for path in (start_from or chosen.word_vectors,) if path]
    check_output(
        output,
        [*(path for t in every_table for path in t.paths), *files, *encoder_files(chosen.encoder)],
        owns=is_model,
    )

    summary, lang = Summary(), corpora[0].lang
    columns = inputs + [code.column for code in objectives]
    train_rows, dev_rows = training_rows(corpora, dev_table, fold, part, columns, summary)
    policies = sorted({policy for table in every_table if (policy := table.origin("policy"))})
    if len(policies) > 1:
        summary.warn(f"the tables were labelled under different policies: {', '.join(policies)}")
    if not any(1 in row["labels"] for row in dev_rows):
        summary.warn("no dev token is incorrect, so dev scores could not guide the training")
    run = {"preset": preset, "fold": fold, "part": part, "classes": classes, "dev": dev is not None}
    step = Step.of("train", run, inputs=files, libraries=["torch", "transformers"])
    step = replace(step, inputs=[*(table.as_input for table in every_table), *step.inputs])
    same_run = replace(step, settings={**run, **chosen.model_dump(exclude={"checkpoint_seconds"})}).fingerprint()
    log.info(
        f"train: {preset} on {len(train_rows):,} rows, with {len(dev_rows):,} dev rows, "
        f"on {hardware.device} in {hardware.precision}"
    )

    with workspace(output, same_run) as work, torch.random.fork_rng(range(torch.cuda.device_count())):
        if start_from is None:
            detector = new_detector(chosen, classes, features, objectives, train_rows, hardware, summary)
        else:
            detector = load_model(start_from, hardware, chosen)
        run_state = Fitting(detector, train_rows, dev_rows, work.folder / "checkpoint.safetensors").run()
        best = run_state.history[run_state.best_epoch - 1]
        summary.notes.append(f"kept epoch {best['epoch']}: dev F0.5 {best['f05']:.2%} at threshold {best['threshold']}")
        detector.seen |= SeenRows.of(train_rows, corpora)
        detector.record = {
            **run,
            "policy": policies[0] if len(policies) == 1 else None,
            "lang": lang,
            "fillers": corpora[0].origin("fillers"),
            **{key: step.record()[key] for key in ("inputs", "versions")},
            "device": f"{hardware.device} {hardware.precision}",
            "train_rows": len(train_rows),
            "dev_rows": len(dev_rows),
            "seconds": round(run_state.seconds, 1),
            "best_epoch": run_state.best_epoch,
            "history": run_state.history,
        }
        save_model(detector, output)
    summary.report("train", output)
    return output


def _continuing(
    card: Mapping[str, Any], preset: str | None, classes: int | None, changes: Mapping[str, Any]
) -> tuple[str, int, Settings]:
    """The preset, classes and settings of a model that starts from the one with this card."""
    saved = Settings(**card["settings"])
    chosen = change_settings(saved, changes)
    own_preset, own_classes = card["training"]["preset"], len(card["classes"])
    differs = {"the preset": preset not in (None, own_preset), "the classes": classes not in (None, own_classes)}
    differs |= {name: getattr(chosen, name) != getattr(saved, name) for name in changes.keys() - OPTIMISATION}
    if fixed := sorted(name for name in differs if differs[name]):
        raise GedprepError(f"--start-from keeps the network of that model, so {', '.join(fixed)} cannot change")
    return own_preset, own_classes, chosen


def input_columns(settings: Settings, tables: Sequence[Table]) -> tuple[list[ColumnCode], list[ColumnCode], list[str]]:
    """The features, the objectives, and every column that the network reads. Refuses those that leak."""
    features = [ColumnCode.parse(written, tables[0], objective=False) for written in settings.features]
    objectives = [ColumnCode.parse(written, tables[0], objective=True) for written in settings.objectives]
    inputs = [code.column for code in features] + settings.vector_columns
    for table in tables:
        table.require("labels", *inputs, *(code.column for code in objectives))
        if leaking := table.correction_columns.intersection(inputs):
            raise GedprepError(
                f"column {min(leaking)!r} derives from the corrections, so as an input it would give the answers away; "
                "it can be an auxiliary objective"
            )
    return features, objectives, inputs
