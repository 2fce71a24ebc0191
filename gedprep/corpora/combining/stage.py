"""The `combine` stage. It reads the tables twice: first to choose rows by a few numbers each, then to write them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import StrPath
from gedprep.core.summary import Summary, progress
from gedprep.corpora.combining.choosing import Chosen, choose_rows
from gedprep.corpora.combining.renaming import SHAREABLE, Renaming, find_renamings, kept_batches
from gedprep.corpora.combining.sources import ORIGINAL_ID, Source, joint_schema, open_sources, with_column
from gedprep.corpora.combining.where import Condition
from gedprep.corpora.several import check_rows_left, joint_history, listed
from gedprep.execution.database import connect
from gedprep.table import Step, Table, TableSource, check_table_output, open_table, write_table


def combine(
    tables: TableSource | Sequence[TableSource] | Mapping[str, TableSource],
    output: StrPath | None = None,
    *,
    dedupe: bool = False,
    without: TableSource | Sequence[TableSource] = (),
    where: str | None = None,
    allow_mixed: bool = False,
    shared: str | Sequence[str] = (),
) -> Table:
    """The rows of `tables` in order, with all their columns and `corpus`: a table's file name, or its key in a dict.

    Rows are dropped if the DuckDB expression `where` is not true of them, if a table in `without` has their sentence,
    and with `dedupe` if an earlier row has their tokens and labels. `allow_mixed` accepts different languages and
    label policies. `shared` names those of `document`, `recording` and `speaker` that mean the same in every table.
    """
    sources = open_sources(tables if isinstance(tables, Mapping) else listed(tables))
    excluded = [open_table(table) for table in listed(without)]
    shared = sorted(set(listed(shared)))
    for column in shared:
        check_choice("--shared", column, SHAREABLE)
    inputs = [*(source.table for source in sources), *excluded]
    check_table_output(output, [path for table in inputs for path in table.paths])
    summary = Summary()
    origin = _joint_origin(sources, allow_mixed, summary)
    schema = joint_schema(sources, summary)
    with connect() as database:
        condition = None if where is None else Condition(where, schema, database)
        chosen = choose_rows(sources, schema, condition, excluded, dedupe, summary)
    check_rows_left(summary, "no rows are left to combine")
    renamings = find_renamings(sources, schema, chosen, shared, summary)
    if "id" in renamings and ORIGINAL_ID.name not in schema.names:
        schema = schema.append(ORIGINAL_ID)
    _describe(sources, schema, chosen, dedupe, summary)
    derived = {name for source in sources for name in source.table.correction_columns}
    settings = {"corpora": [source.name for source in sources], "dedupe": dedupe, "where": where, "shared": shared}
    step = Step.of(
        "combine",
        origin | settings | {"without": len(excluded), "allow_mixed": allow_mixed},
        libraries=["duckdb"] * (where is not None),
        from_corrections=[name for name in schema.names if name in derived],
    )
    step.inputs = [table.as_input for table in inputs]
    # These go by id, which may now be another row's, so they move from the earlier steps to this one.
    step.implied_rows = list(_implied_rows(sources, schema, chosen.kept, renamings))
    history = joint_history(source.table for source in sources)
    history = [{key: value for key, value in earlier.items() if key != "implied_rows"} for earlier in history]
    return write_table(output, schema, _rows(sources, schema, chosen.kept, renamings), step, summary, history)


def _joint_origin(sources: Sequence[Source], allow_mixed: bool, summary: Summary) -> dict[str, Any]:
    """What `Table.origin` is to say of the result."""
    langs = {source.table.lang: source.name for source in reversed(sources)}
    policies = {source.table.origin("policy", "unknown"): source.name for source in reversed(sources)}
    known = {policy: name for policy, name in policies.items() if policy != "unknown"}
    for what, found in (("languages", langs), ("label policies", known)):
        if len(found) > 1 and not allow_mixed:
            named = ", ".join(f"{value} in {name}" for value, name in sorted(found.items()))
            raise GedprepError(f"the tables have different {what} ({named}); give --allow-mixed if that is meant")
    if known and "unknown" in policies:
        summary.warn(f"{policies['unknown']} does not record its label policy, which may differ from the others'")
    common = {}
    for name in ("ignore_punct_case", "segmenter", "dialect"):
        values = {source.table.origin(name) or None for source in sources}
        common[name] = values.pop() if len(values) == 1 else None
        if values and name != "dialect":
            summary.warn(f"the tables were not all labelled with the same --{name.replace('_', '-')}")
    return common | {
        "lang": next(iter(langs)) if len(langs) == 1 else "xx",
        "policy": "+".join(sorted({part for policy in policies for part in policy.split("+")})),
        "fillers": list(dict.fromkeys(word for source in sources for word in source.table.origin("fillers") or ())),
    }


def _describe(sources: Sequence[Source], schema: pa.Schema, chosen: Chosen, dedupe: bool, summary: Summary) -> None:
    """Each table's share, and what the tables' own folds and splits mean for the whole."""
    for source, rows in zip(sources, np.bincount(chosen.sources, minlength=len(sources)), strict=True):
        summary.notes.append(f"{source.name}: kept {rows:,} of {len(source.table):,} rows")
    for column in (name for name in ("split", "fold") if name in schema.names):
        if dedupe:
            summary.warn(f"--dedupe does not look at the {column}, so test rows may be among those that it drops")
        partless: Counter[str] = Counter()
        for source, batch in kept_batches(sources, schema, [column], chosen.kept):
            partless[source.name] += batch[column].null_count
        if partless.total():
            summary.warn(
                f"{partless.total():,} rows of {', '.join(+partless)} have no {column}, so they are in no part and "
                "will be neither trained nor tested on; split those tables first, or the result again"
            )
    folds = {source.table.setting("split", "folds") for source in sources if "fold" in source.table.columns}
    if len(folds - {None}) > 1:
        summary.warn("the tables have different numbers of folds, so some folds lack a corpus; split the result again")


def _implied_rows(
    sources: Sequence[Source], schema: pa.Schema, kept: np.ndarray, renamings: Mapping[str, Renaming]
) -> Iterator[tuple[str, str]]:
    implied = {source.name: source.table.implied_rows for source in sources}
    start = 0
    for source, batch in kept_batches(sources, schema, ["annotator"], kept) if any(implied.values()) else ():
        if implied[source.name]:
            ids = renamings["id"].applied(batch["id"], source, start) if "id" in renamings else batch["id"]
            rows = zip(*(values.to_pylist() for values in (batch["id"], batch["annotator"], ids)), strict=True)
            yield from ((new, annotator) for old, annotator, new in rows if (old, annotator) in implied[source.name])
        start += len(batch)


def _rows(
    sources: Sequence[Source], schema: pa.Schema, kept: np.ndarray, renamings: Mapping[str, Renaming]
) -> Iterator[pa.Table]:
    start = 0
    with progress("write", total=int(kept.sum())) as bar:
        for source, batch in kept_batches(sources, schema, schema.names, kept):
            ids = batch["id"]
            for column, renaming in renamings.items():
                batch = with_column(batch, column, renaming.applied(batch[column], source, start))
            if "id" in renamings:
                replaced = pc.if_else(pc.equal(ids, batch["id"]), None, ids)
                batch = with_column(batch, ORIGINAL_ID.name, pc.coalesce(batch[ORIGINAL_ID.name], replaced))
            start += len(batch)
            bar.update(len(batch))
            yield batch
