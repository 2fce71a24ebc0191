"""Which rows a run trains on, and which it tunes on."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from gedprep.core.errors import GedprepError, input_error
from gedprep.core.fingerprints import digest
from gedprep.core.summary import Summary, log
from gedprep.detect.rows import rows_of
from gedprep.table import Row, Selection, Table
from gedprep.table.groups import GROUP_COLUMNS, group_of, joined_by_id

DEV_SHARE = 0.1
MAX_DEV_TOKENS = 30_000
MAX_TRAINING_ROW_TOKENS = 5_000


def training_rows(
    tables: Sequence[Table],
    dev: Table | None,
    fold: int | None,
    part: str | None,
    columns: Sequence[str],
    summary: Summary,
) -> tuple[list[Row], list[Row]]:
    """The train and dev rows. A table with folds or a split gives only that part; any other is used whole."""
    if fold is not None and not any(table is not None and "fold" in table.columns for table in [*tables, dev]):
        tables[0].require("fold")
    if part is not None and fold is None and not any("split" in table.columns for table in tables):
        raise input_error(tables[0].name, None, "--part needs --fold, or a table with a `split` column")
    for table in tables if fold is None else ():
        if "fold" in table.columns:
            log.warning(
                f"warning: {table.name} has folds, but without --fold all of them are used and none is left to test on"
            )
    train = [row for table in tables for row in _usable(_part(table, fold, part or "train"), columns, summary)]
    if not train:
        raise GedprepError(f"there are no labelled rows to train on in {', '.join(table.name for table in tables)}")
    if dev is not None:
        sources = [dev]
    elif part == "dev":
        sources = []
    else:
        sources = [table for table in tables if ("split" if fold is None else "fold") in table.columns]
    tuning = [row for table in sources for row in _usable(_part(table, fold, "dev"), columns, summary)]
    if not tuning and sources and (dev is not None or fold is not None):
        raise input_error(sources[0].name, None, "there are no labelled dev rows to tune on")
    if not tuning:
        train, tuning = _hold_out(train)
        summary.notes.append("the dev rows were held out of the training rows, in whole groups")
    summary.kept = len(train) + len(tuning)
    return train, tuning


def _part(table: Table, fold: int | None, part: str) -> Selection:
    if fold is not None and "fold" in table.columns:
        return Selection(table, fold, part)
    return Selection(table, None, part if "split" in table.columns else None)


def _usable(selection: Selection, columns: Sequence[str], summary: Summary) -> Iterator[Row]:
    table = selection.table
    optional = [column for column in (*GROUP_COLUMNS, "error_types", "edits") if column in table.columns]
    for batch in selection.batches(["id", "tokens", "labels", *columns, *optional]):
        for row in rows_of(batch):
            labels = set(row["labels"] or ()) - {None}
            if not labels <= {0, 1}:
                raise input_error(table.name, None, f"row {row['id']} has labels other than 0 and 1")
            if len(row["tokens"]) > MAX_TRAINING_ROW_TOKENS:
                limit = f"the limit for training is {MAX_TRAINING_ROW_TOKENS:,}"
                raise input_error(table.name, None, f"row {row['id']} has {len(row['tokens']):,} tokens; {limit}")
            if labels:
                yield row
            else:
                summary.drop("no labelled token", row["id"])


def _hold_out(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The same groups whatever the seed and the row order."""
    keys = np.array([digest(group_of(row)) for row in rows])
    # Ids recur between corpora, so an id stands for one passage only together with its tokens.
    groups = joined_by_id(keys, np.array([digest(row["id"], row["tokens"]) for row in rows])).tolist()
    sizes: Counter[int] = Counter()
    for group, row in zip(groups, rows, strict=True):
        sizes[group] += len(row["tokens"])
    if len(sizes) < 2:
        column, value = group_of(rows[0])
        raise GedprepError(f"all rows have the {column} {value!r}, so none can be held out; give --dev")
    total = sizes.total()
    wanted, held = min(DEV_SHARE * total, MAX_DEV_TOKENS), set()
    for group in sorted(sizes):
        if wanted > 0 and sizes[group] <= total / 2:
            held.add(group)
            wanted -= sizes[group]
    grouped = list(zip(groups, rows, strict=True))
    return [row for group, row in grouped if group not in held], [row for group, row in grouped if group in held]
