"""Which rows a run trains on, and which it tunes on."""

from array import array
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from gedprep.core.classes import Scheme, class_names, token_classes
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.fingerprints import digest
from gedprep.core.summary import Summary, log
from gedprep.corpora.overlap import seen_rows
from gedprep.detect.context import NO_CONTEXT, Context, batches_in_context
from gedprep.detect.training.spool import Spool
from gedprep.table import Selection, Table
from gedprep.table.groups import group_of, grouping_columns, joined_by_id

DEV_SHARE = 0.1
MAX_DEV_TOKENS = 30_000
MAX_TRAINING_ROW_TOKENS = 5_000
# Sentences that name no essay are held out in runs, which are long against an essay if the corpus is large.
_LONGEST_RUN, _FEWEST_RUNS = 100, 200
# The column and the value by which a row is grouped in its own table.
_GROUP = "held out:with"


def training_rows(
    tables: Sequence[Table],
    dev: Table | None,
    fold: int | None,
    part: str | None,
    columns: Sequence[str],
    summary: Summary,
    *,
    classes: Scheme = 2,
    dev_classes: Scheme = 2,
    context: Context = NO_CONTEXT,
    teacher: str | None = None,
) -> tuple[Spool, Spool]:
    """The train and dev rows. A table with folds or a split gives only that part; any other is used whole.

    A training row without labels is kept if it has a value in the column `teacher`. The rows must have
    the types that `classes` and `dev_classes` need.
    """
    usable = partial(_usable, columns=columns, context=context, summary=summary)
    if fold is not None and not any(table is not None and "fold" in table.columns for table in [*tables, dev]):
        tables[0].require("fold")
    if part is not None and fold is None and not any("split" in table.columns for table in tables):
        raise input_error(tables[0].name, None, "--part needs --fold, or a table with a `split` column")
    for table in tables if fold is None else ():
        if "fold" in table.columns:
            log.warning(
                f"warning: {table.name} has folds, but without --fold all of them are used and none is left to test on"
            )
    for table in tables:
        _count_rows_in_no_part(table, fold, summary)
    parts = (_part(table, fold, part or "train") for table in tables)
    train = Spool.of(batch for selection in parts for batch in usable(selection, classes=classes, teacher=teacher))
    if not train:
        raise GedprepError(f"there are no labelled rows to train on in {', '.join(table.name for table in tables)}")
    if dev is not None:
        sources = [dev]
    elif part == "dev":
        sources = []
    else:
        sources = [table for table in tables if ("split" if fold is None else "fold") in table.columns]
    tuning = Spool.of(batch for table in sources for batch in usable(_part(table, fold, "dev"), classes=dev_classes))
    if not tuning and sources and (dev is not None or fold is not None):
        raise input_error(sources[0].name, None, "there are no labelled dev rows to tune on")
    if not tuning:
        held = _held_out(train)
        train, tuning = train.where(~held), train.where(held)
        summary.notes.append("the dev rows were held out of the training rows, in whole groups")
    summary.kept = len(train) + len(tuning)
    return train, tuning


def classes_to_learn(scheme: Scheme, spools: Sequence[Spool]) -> tuple[str, ...]:
    rows = (row for spool in spools for row in spool.rows("id", "tokens", "labels", "error_types"))
    names = class_names(scheme, (name for row in rows for name in token_classes(row, scheme)))
    if len(names) < 2:
        raise GedprepError("no training token has an error type, so --classes own has nothing to learn")
    return names


def _part(table: Table, fold: int | None, part: str) -> Selection:
    if fold is not None and "fold" in table.columns:
        return Selection(table, fold, part)
    return Selection(table, None, part if "split" in table.columns else None)


def _count_rows_in_no_part(table: Table, fold: int | None, summary: Summary) -> None:
    column = "fold" if fold is not None and "fold" in table.columns else "split"
    if column in table.columns and (rows := sum(batch[column].null_count for batch in table.batches([column]))):
        summary.drop(f"no {column}; to train on such rows, give them as a second table", rows=rows)


def _usable(
    selection: Selection,
    columns: Sequence[str],
    context: Context,
    summary: Summary,
    classes: Scheme = 2,
    teacher: str | None = None,
) -> Iterator[pa.Table]:
    table = selection.table
    optional = [
        "edits",
        "error_types" if classes != 2 else None,
        teacher,
        *table.correction_columns & {"agreement", "voters"},
    ]
    checked = ["id", "tokens", "labels", *(name for name in optional if name and name in table.columns)]
    grouping, identifying = grouping_columns(table), [name for name in seen_rows.COLUMNS if name in table.columns]
    for batch in batches_in_context(selection, [*checked, *columns, *grouping, *identifying], context):
        kept = []
        for row in batch.select(checked).to_pylist():
            labels = set(row["labels"] or ()) - {None}
            if not labels <= {0, 1}:
                raise input_error(table.name, None, f"row {row['id']} has labels other than 0 and 1")
            if len(row["tokens"]) > MAX_TRAINING_ROW_TOKENS:
                limit = f"the limit for training is {MAX_TRAINING_ROW_TOKENS:,}"
                raise input_error(table.name, None, f"row {row['id']} has {len(row['tokens']):,} tokens; {limit}")
            if classes != 2:
                # Types that do not fit the classes are refused now, and not hours into the run.
                token_classes(row, classes)
            kept.append(bool(labels or row.get(teacher)))
            if not kept[-1]:
                summary.drop("no labelled token", row["id"])
        groups = [group_of(row, grouping) for row in batch.select(grouping).to_pylist()]
        batch = batch.append_column(_GROUP, pa.array(groups, pa.list_(pa.string())))
        yield batch.filter(pa.array(kept, pa.bool_()))


def _held_out(rows: Spool) -> np.ndarray:
    """Whether each row is a dev row. The seed plays no part, nor does the order of rows that name their group."""
    keys, passages, sizes, loose = array("q"), array("q"), array("q"), array("b")
    for row in rows.rows("id", "tokens", "labels", _GROUP):
        keys.append(digest(group := row[_GROUP]))
        # Ids recur between corpora, so an id stands for one passage only together with its tokens.
        passages.append(digest(row["id"], row["tokens"]))
        sizes.append(len(row["tokens"]) if any(label is not None for label in row["labels"] or ()) else 0)
        loose.append(group[0] == "id")
    joined = joined_by_id(_in_runs(np.array(keys), np.array(loose, bool)), np.array(passages))
    groups = np.unique(joined, return_inverse=True)[1]
    totals = np.bincount(groups, sizes)
    if not totals.any():
        raise GedprepError("no row has labels, so none can be held out; give --dev")
    if np.count_nonzero(totals) < 2:
        raise GedprepError(f"all rows have the {group[0]} {group[1]!r}, so none can be held out; give --dev")
    eligible = totals * (totals <= totals.sum() / 2)
    wanted = min(DEV_SHARE * totals.sum(), MAX_DEV_TOKENS)
    held = (eligible > 0) & (eligible.cumsum() - eligible < wanted)
    return held[groups] & (np.array(sizes) > 0)


def _in_runs(keys: np.ndarray, loose: np.ndarray) -> np.ndarray:
    """Loose rows take the key of the first in their run, since neighbours in a file often share their writer."""
    distinct, firsts, places = np.unique(keys[loose], return_index=True, return_inverse=True)
    in_order = np.argsort(firsts)
    run = min(max(len(distinct) // _FEWEST_RUNS, 1), _LONGEST_RUN)
    keys[loose] = distinct[in_order[np.argsort(in_order) // run * run]][places]
    return keys
