"""The `combine` stage. It reads the tables twice: first to choose rows by a few numbers each, then to write them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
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
    sources = open_sources(tables if isinstance(tables, Mapping) else _listed(tables))
    excluded = [open_table(table) for table in _listed(without)]
    shared = sorted(set(_listed(shared)))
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
    if not summary.kept:
        reasons = "".join(f"; dropped {rows:,}: {reason}" for reason, rows in summary.dropped.items())
        raise GedprepError(f"no rows are left to combine{reasons}")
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
    step = replace(step, inputs=[table.as_input for table in inputs])
    # Tables with a common past list it once.
    history = {repr(earlier): earlier for source in sources for earlier in source.table.provenance}
    return write_table(output, schema, _rows(sources, schema, chosen.kept, renamings), step, summary, history.values())


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | Iterator) else [] if given is None else [given]


def _joint_origin(sources: Sequence[Source], allow_mixed: bool, summary: Summary) -> dict[str, Any]:
    """What `Table.origin` is to say of the result."""
    langs = {source.table.lang: source.name for source in reversed(sources)}
    policies = {source.table.origin("policy", "unknown"): source.name for source in reversed(sources)}
    known = {policy: name for policy, name in policies.items() if policy != "unknown"}
    for what, found in (("languages", langs), ("label policies", known)):
        if len(found) > 1 and not allow_mixed:
            listed = ", ".join(f"{value} in {name}" for value, name in sorted(found.items()))
            raise GedprepError(f"the tables have different {what} ({listed}); give --allow-mixed if that is meant")
    if known and "unknown" in policies:
        summary.warn(f"{policies['unknown']} does not record its label policy, which may differ from the others'")
    if len({bool(source.table.origin("ignore_punct_case")) for source in sources}) > 1:
        summary.warn("only some of the tables were labelled with --ignore-punct-case")
    return {
        "lang": next(iter(langs)) if len(langs) == 1 else "xx",
        "policy": "+".join(sorted({part for policy in policies for part in policy.split("+")})),
        "fillers": list(dict.fromkeys(word for source in sources for word in source.table.origin("fillers") or ())),
        "ignore_punct_case": all(source.table.origin("ignore_punct_case") for source in sources),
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


def _rows(
    sources: Sequence[Source], schema: pa.Schema, kept: np.ndarray, renamings: Mapping[str, Renaming]
) -> Iterator[pa.Table]:
    start = 0
    with progress("write", total=int(kept.sum())) as bar:
        for source, batch in kept_batches(sources, schema, schema.names, kept):
            for column, (rows, prefixes) in renamings.items():
                changed, old = pa.array(rows[start : start + len(batch)]), batch[column]
                new = pc.binary_join_element_wise(prefixes[source.name], old, "")
                batch = with_column(batch, column, pc.if_else(changed, new, old))
                if column == "id":
                    original = pc.coalesce(batch[ORIGINAL_ID.name], pc.if_else(changed, old, None))
                    batch = with_column(batch, ORIGINAL_ID.name, original)
            start += len(batch)
            bar.update(len(batch))
            yield batch
