"""`evaluate`: token-level precision, recall and F0.5."""

import hashlib
from contextlib import ExitStack
from typing import Any

from gedprep._version import VERSION
from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, check_choice, input_error
from gedprep.labelling.stage import as_table
from gedprep.scoring.pairing import paired_rows
from gedprep.scoring.tally import BREAKDOWNS, MEASURES, Tally
from gedprep.table import Selection, Table, TableSource
from gedprep.table.groups import group_of, grouping_columns


def evaluate(
    table: TableSource,
    *,
    predictions: TableSource | None = None,
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    bootstrap: int = 1000,
    group: str | None = None,
    seed: int = 1,
    allow_training_rows: bool = False,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Score a table's predictions, or those in the file `predictions`, against its labels.

    `precision`, `recall` and `f05` run from 0 to 1, and are the mean of those in `by_annotator`; `tp`, `fp` and `fn`
    are sums. `intervals` come from `bootstrap` resamples of the groups.
    """
    if bootstrap < 0 or seed < 0:
        raise GedprepError("--bootstrap and --seed cannot be negative")
    with ExitStack() as files:
        gold = files.enter_context(as_table(table, encoding=encoding))
        system = gold if predictions is None else files.enter_context(as_table(predictions, encoding=encoding))
        classes = system.setting("predict", "classes", 2) if classes is None else classes
        check_choice("--classes", classes, SCHEMES)
        group = group and gold.column_named(group)
        tally, labels_hash, trained = _count(Selection(gold, fold, part), system, classes, group)
    if trained and not allow_training_rows:
        raise GedprepError(
            f"the model trained on {len(trained):,} of these rows, such as {trained[0]}, so its scores would be too "
            "high; choose others with --fold or --part, or give --allow-training-rows"
        )
    if not tally.rows:
        raise input_error(gold.name, None, "there are no labelled tokens to score")
    result = {
        **tally.overall(),
        "rows": tally.rows,
        "tokens": tally.tokens,
        "unlabelled_tokens": tally.unlabelled_tokens,
        "groups": len(tally.groups),
        "pooled": tally.pooled(),
        "intervals": tally.intervals(bootstrap, seed) if bootstrap and len(tally.groups) > 1 else None,
        "by_annotator": tally.by_annotator(),
        **{breakdown: tally.recall_by(breakdown) for breakdown in BREAKDOWNS},
        "multiclass": tally.multiclass() if classes > 2 else None,
    }
    signature = {
        "gedprep": VERSION,
        "labels": labels_hash,
        "policy": gold.origin("policy", "unknown"),
        "classes": classes,
        "annotators": len(result["by_annotator"]),
        "fold": fold,
        "part": part,
        "threshold": system.setting("predict", "threshold"),
        "bootstrap": f"{bootstrap},{group or 'auto'},{seed}" if result["intervals"] else None,
        "training-rows": len(trained) or None,
    }
    return result | {"signature": "|".join(f"{key}:{value}" for key, value in signature.items() if value is not None)}


def _count(gold: Selection, system: Table, classes: int, group: str | None) -> tuple[Tally, str, list[str]]:
    """The tally, a hash of the tokens and labels that it covers, and the ids of those rows that were trained on."""
    present = gold.table.columns
    grouping = grouping_columns(gold.table, group)
    columns = ["id", "annotator", "tokens", "labels", *grouping, *{"error_types", "edits"}.intersection(present)]
    if system is gold.table:
        rows = gold.rows([*columns, "predictions", *{"predicted_types", "in_training"}.intersection(present)])
    else:
        rows = paired_rows(gold, system, columns)
    tally, labels_hash, trained = Tally(classes), hashlib.sha256(), []
    for row in rows:
        tally.add(row, group_of(row, grouping))
        labels_hash.update(repr((row["tokens"], row["labels"])).encode())
        if row.get("in_training"):
            trained.append(row["id"])
    return tally, labels_hash.hexdigest()[:8], trained


def render(result: dict[str, Any]) -> str:
    """The result as text, with scores in per cent."""
    annotators = result["by_annotator"]
    lines = [f"{'':24}{'P':>8}{'R':>8}{'F0.5':>8}{'TP':>9}{'FP':>9}{'FN':>9}"]
    lines.append(_score_line("all" if len(annotators) == 1 else "mean of annotators", result))
    for side, name in enumerate(("  95% interval from", "  to")) if result["intervals"] else ():
        lines.append(_score_line(name, {measure: result["intervals"][measure][side] for measure in MEASURES}))
    if len(annotators) > 1:
        lines.append(_score_line("pooled", result["pooled"]))
        lines += [_score_line(f"annotator {name}", own) for name, own in annotators.items()]
    if typed := result["multiclass"]:
        lines += ["", f"{typed['classes']} classes", *(_score_line(name, typed[name]) for name in ("micro", "macro"))]
        lines += [_score_line(f"  {name}", own) for name, own in typed["by_class"].items()]
    for breakdown in filter(result.get, BREAKDOWNS):
        lines += ["", f"{'recall ' + breakdown.replace('_', ' '):24}{'R':>8}{'tokens':>9}"]
        for name, own in result[breakdown].items():
            lines.append(f"  {name:22}{100 * own['recall']:8.2f}{own['tp'] + own['fn']:9,}")
    left_out = f"; {result['unlabelled_tokens']:,} unlabelled tokens left out" if result["unlabelled_tokens"] else ""
    sizes = f"{result['tokens']:,} tokens in {result['rows']:,} rows and {result['groups']:,} groups{left_out}"
    return "\n".join([*lines, "", sizes, result["signature"]])


def _score_line(name: str, scores: dict[str, Any]) -> str:
    counts = "".join(f"{scores[count]:9,}" for count in ("tp", "fp", "fn") if count in scores)
    return f"{name:24}" + "".join(f"{100 * scores[measure]:8.2f}" for measure in MEASURES) + counts
