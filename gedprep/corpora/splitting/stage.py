"""The `split` stage."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, as_paths
from gedprep.core.summary import Summary
from gedprep.corpora.row_keys import among, hashes
from gedprep.corpora.splitting.balancing import deal
from gedprep.corpora.splitting.grouping import find_groups, label_counts
from gedprep.corpora.splitting.published import published_parts
from gedprep.execution import add_columns
from gedprep.table import Step, Table, TableSource, check_table_output, open_table
from gedprep.table.groups import grouping_columns
from gedprep.table.parquet import BATCH_ROWS
from gedprep.table.schema import fields

MOST_FOLDS = 1000


def split(
    table: TableSource,
    output: StrPath | None = None,
    *,
    folds: int | None = None,
    ratios: Sequence[float] | str | None = None,
    from_file: StrPath | None = None,
    group: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> Table:
    """Add `fold` or `split`. Give one of `folds`, `ratios` and `from_file`.

    Args:
        table: The table to split.
        output: Where to write the table. Without it, the table is held in memory.
        folds: The number of folds for cross-validation.
        ratios: The shares of train, dev and test, such as `[80, 10, 10]`, or of train and test.
        from_file: A sheet of published folds or parts, with one of the table's columns as its key.
        group: The column whose rows stay together; by default `recording`, else `document`, `audio`, or `id` and
            the copies of a long sentence.
        seed: Another seed gives other parts.
        encoding: That of `from_file`, if it is not UTF-8.
    """
    table = open_table(table)
    if sum(given is not None for given in (folds, ratios, from_file)) != 1:
        raise GedprepError("give one of --folds, --ratios and --from")
    check_table_output(output, table.paths + as_paths(from_file))
    if not len(table):
        raise GedprepError(f"{table.name} has no rows")
    group = group and table.scalar_column("--group", group)
    summary = Summary(kept=len(table))
    shares = None
    if from_file is not None:
        group, column, values, parts = published_parts(table, Path(from_file), group, encoding, summary)
        _check_ids_stay_together(table, parts)
    else:
        column, values, shares = _fold_shares(folds, summary) if folds is not None else _part_shares(ratios or ())
        columns = grouping_columns(table, group)
        # A sentence that would fill half a part cannot be kept in one.
        most_copies = 0 if group else min(shares) * len(table) / 2
        group = columns[0]
        parts = _dealt(table, columns, seed, shares, most_copies, summary)
    _describe(table, column, values, parts, summary)
    settings = {"folds": folds, "ratios": shares if ratios is not None else None, "group": group, "seed": seed}
    adds = fields([column])
    names = pa.array(values, adds[0].type)
    added = (pa.table({column: names.take(parts[at : at + BATCH_ROWS])}) for at in range(0, len(parts), BATCH_ROWS))
    step = Step.of("split", settings, inputs=as_paths(from_file))
    return add_columns(table, output, adds, added, step, summary, removes=["fold", "split"])


_Plan = tuple[str, list[int] | list[str], list[float]]


def _fold_shares(folds: int, summary: Summary) -> _Plan:
    if not 2 <= folds <= MOST_FOLDS:
        raise GedprepError(f"--folds must be from 2 to {MOST_FOLDS:,}")
    if folds == 2:
        summary.warn("a run tests on one fold and tunes on the next, so two folds leave none to train on")
    return "fold", list(range(folds)), [1 / folds] * folds


def _part_shares(ratios: Sequence[float] | str) -> _Plan:
    given = re.split(r"[\s,;:/]+", ratios.replace("%", "").strip()) if isinstance(ratios, str) else ratios
    try:
        numbers = [float(number) for number in given]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3) or min(numbers) < 0 or not 0 < sum(numbers) < math.inf:
        raise GedprepError(f"--ratios takes the shares of train, dev and test, such as 80,10,10, not {ratios!r}")
    names = ("train", "dev", "test") if len(numbers) == 3 else ("train", "test")
    wanted = {name: number / sum(numbers) for name, number in zip(names, numbers, strict=True) if number}
    return "split", list(wanted), list(wanted.values())


def _dealt(
    table: Table, columns: list[str], seed: int, shares: list[float], most_copies: float, summary: Summary
) -> np.ndarray:
    group, others = columns[0], " or else ".join(columns[1:]) or "id"
    groups = find_groups(table, [name for name in columns if name != "id"], seed, most_copies)
    if len(groups.keys) < len(shares):
        joined = ", once those that share an id are joined" if groups.joined else ""
        raise GedprepError(
            f"{len(shares)} parts need as many groups, but {group} gives {len(groups.keys)}{joined}; "
            "ask for fewer, or choose another --group"
        )
    summary.count(f"groups by {group}", times=len(groups.keys))
    summary.count(f"rows with no {group}, grouped by {others}", times=groups.ungrouped_rows)
    summary.count("groups joined to another because they share an id", times=groups.joined)
    summary.count("groups joined to another because they share a long sentence", times=groups.joined_by_sentence)
    return deal(groups, shares)[groups.of_row]


def _check_ids_stay_together(table: Table, parts: np.ndarray) -> None:
    ids = np.concatenate([hashes(batch["id"].to_pylist()) for batch in table.batches(["id"])])
    if (parted := _in_several_parts(ids, parts)).any():
        raise GedprepError(f"these folds would part the rows of id {_first_ids(table, parted)[0]!r}")


def _describe(table: Table, column: str, values: Sequence[int | str], parts: np.ndarray, summary: Summary) -> None:
    """Each part's size and error rate, and the sentences that several parts hold."""
    sentences = np.zeros(len(parts), np.uint64)
    totals = np.zeros((2, len(values)))
    start = 0
    for batch in table.batches(["tokens", *(["labels"] if "labels" in table.columns else [])]):
        rows = slice(start, start + batch.num_rows)
        start = rows.stop
        sentences[rows] = hashes(pc.binary_join(batch["tokens"], " ").to_pylist())
        if "labels" in batch.column_names:
            counts = label_counts(batch["labels"].combine_chunks())
            totals += [np.bincount(parts[rows], weights, len(values)) for weights in counts]
    for value, size, tokens, errors in zip(values, np.bincount(parts, minlength=len(values)), *totals, strict=True):
        rate = f", {errors / tokens:.1%} of {int(tokens):,} tokens incorrect" if tokens else ""
        summary.notes.append(f"{'fold ' if column == 'fold' else ''}{value}: {size:,} rows{rate}")
    if (crossing := _in_several_parts(sentences, parts)).any():
        what = f"identical sentences cross splits, in {crossing.sum():,} rows"
        summary.count(what, "such as " + ", ".join(_first_ids(table, crossing)), len(np.unique(sentences[crossing])))


def _in_several_parts(keys: np.ndarray, parts: np.ndarray) -> np.ndarray:
    order = np.argsort(keys)
    ordered_keys, ordered_parts = keys[order], parts[order]
    differs = (ordered_keys[1:] == ordered_keys[:-1]) & (ordered_parts[1:] != ordered_parts[:-1])
    return among(keys, np.unique(ordered_keys[1:][differs]))


def _first_ids(table: Table, chosen: np.ndarray, most: int = 3) -> list[str]:
    ids: list[str] = []
    start = 0
    for batch in table.batches(["id"]):
        ids += batch["id"].filter(pa.array(chosen[start : start + batch.num_rows])).to_pylist()
        start += batch.num_rows
        if len(ids) >= most:
            break
    return list(dict.fromkeys(ids))[:most]
