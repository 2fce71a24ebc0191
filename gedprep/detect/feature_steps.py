"""Which `enrich` stage made each column of a table, and from what. A model keeps these steps with it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core import remote
from gedprep.core.errors import input_error
from gedprep.detect.rows import vector_type
from gedprep.table import Table
from gedprep.table.schema import PREDICTED_COLUMNS, TOKEN_COLUMNS

FeatureStep = Mapping[str, Any]

SYNTAX, COMPLEXITY, NGRAMS = "enrich syntax", "enrich complexity", "enrich ngrams"
TIMING, PROSODY = "enrich timing", "enrich prosody"
_SIGNAL_COLUMNS = [name for name in TOKEN_COLUMNS if name.startswith(("f0_", "energy_"))]
_FIXED_COLUMNS = {
    SYNTAX: ("lemma", "upos", "xpos", "head", "deprel"),
    COMPLEXITY: ("complex", "complex_score"),
    TIMING: ("start_s", "end_s", "pause_before_s", "pause_after_s", "after_filler"),
    PROSODY: ("duration_s", "pause_before_s", "pause_after_s", *_SIGNAL_COLUMNS),
}
_SAME_SOURCE = {
    SYNTAX: "parser",
    COMPLEXITY: "rule or model",
    NGRAMS: "store or model (or, for --self, the text of one table, which `split` then parts)",
}


def feature_steps(table: Table) -> list[dict[str, Any]]:
    """With paths that hold from any folder."""
    return [
        {
            "stage": step["stage"],
            "settings": step["settings"],
            "versions": step["versions"],
            # The first input is the table.
            "files": {entry["path"]: str(remote.located(entry["path"]).resolve()) for entry in step["inputs"][1:]},
        }
        for step in table.provenance
        if step["stage"].startswith("enrich ")
    ]


def columns_of(step: FeatureStep) -> Iterator[tuple[Sequence[str], str | None, str | None]]:
    """Each group of columns that a step may have made, with the kind and name of its store or model."""
    from gedprep.enrich.language_model import SCORE_COLUMNS
    from gedprep.enrich.store import GRAM_COLUMNS

    settings = step["settings"]
    if step["stage"] != NGRAMS:
        yield _FIXED_COLUMNS.get(step["stage"]) or settings.get("adds", ()), None, None
        return
    for name in [*settings["counts"], "self"] if settings["self_counts"] else settings["counts"]:
        yield [f"{name}_{column}" for column in GRAM_COLUMNS], "counts", name
    for name in settings["kenlm"]:
        yield [f"{name}_{column}" for column in SCORE_COLUMNS], "kenlm", name


def all_features(tables: Sequence[Table]) -> list[str]:
    """What `features=all` stands for: the token-level columns that `enrich` made alike in all the tables."""
    first, steps = tables[0], feature_steps(tables[0])
    groups = (group for step in steps for group in columns_of(step))
    made = {column: _encoding(column, kind) for columns, kind, _ in groups for column in columns}
    usable = {field.name for field in first.schema if field.name in made and not vector_type(field.type)}
    for table in tables:
        unlike = {*_made_otherwise(steps, [*made], table), *_mixed(table)}
        usable &= {*table.token_columns} - table.correction_columns - _from_predictions(table) - unlike
    # A parser may leave a field empty.
    usable = {column for column in usable if any(_has_values(batch[column]) for batch in first.batches([column]))}
    if not usable:
        raise input_error(first.name, None, "features=all needs a column that `gedprep enrich` added to every table")
    return [column + made[column] for column in first.columns if column in usable]


def check_features(steps: Sequence[FeatureStep], columns: Sequence[str], table: Table) -> None:
    """A column of the same name from another parser or corpus means something else, and the model would misread it."""
    for column, stage in _mixed(table).items():
        if column in columns:
            advice = f"run `gedprep {stage}` on the combined table"
            raise input_error(table.name, None, f"its parts' columns {column!r} were not made alike; {advice}")
    for column, stage in _made_otherwise(steps, columns, table).items():
        raise input_error(
            table.name,
            None,
            f"its column {column!r} was not made like the training table's; run `gedprep {stage}` with the same "
            + _SAME_SOURCE[stage],
        )


def _from_predictions(table: Table) -> set[str]:
    columns = set(PREDICTED_COLUMNS)
    for settings in (step["settings"] for step in feature_steps(table)):
        if columns.intersection(settings.get("needs", ())):
            columns.update(settings["adds"])
    return columns


def _mixed(table: Table) -> dict[str, str]:
    """Those columns, with their stages, that had several sources when tables were combined."""
    sources: dict[str, list[tuple[str, object]]] = {}
    mixed: dict[str, str] = {}
    for step in table.provenance:
        if step["stage"] == "combine" and len(step["settings"].get("corpora", ())) > 1:
            mixed = {column: its[0][0] for column, its in sources.items() if its.count(its[0]) < len(its)}
        for column, source in _sources([step]).items():
            earlier = [] if mixed.pop(column, None) else sources.get(column, [])
            sources[column] = [*earlier, source]
    return mixed


def _has_values(lists: pa.ChunkedArray) -> bool:
    return pc.count(pc.list_flatten(lists)).as_py() > 0


def _encoding(column: str, kind: str | None) -> str:
    if kind == "counts":
        return ":log"
    if kind == "kenlm" and column.endswith("_order"):
        return ":onehot"
    # With a place for every lemma, those weights alone would outnumber the rest of the network.
    return {"lemma": ":common", "head": ":offset"}.get(column, "")


def _made_otherwise(steps: Sequence[FeatureStep], columns: Sequence[str], table: Table) -> dict[str, str]:
    """Those columns, with their stages, whose source is recorded on both sides and differs."""
    ours, theirs = _sources(steps), _sources(feature_steps(table))
    known = (column for column in columns if column in ours and column in theirs)
    return {column: ours[column][0] for column in known if ours[column] != theirs[column]}


def _sources(steps: Sequence[FeatureStep]) -> dict[str, tuple[str, object]]:
    sources: dict[str, tuple[str, object]] = {}
    for step in steps:
        stage, settings = step["stage"], step["settings"]
        for columns, kind, name in columns_of(step):
            source: object = None
            if stage == SYNTAX:
                source = settings.get("model") or sorted(step["versions"].keys() - {"gedprep"})
            elif stage == COMPLEXITY:
                source = settings.get("contents") if "model" in settings else settings["lang"]
            elif stage == NGRAMS:
                source = settings.get("contents", {}).get(f"{kind} {name}")
            sources |= dict.fromkeys(columns, (stage, source))
    return {column: (stage, source) for column, (stage, source) in sources.items() if source is not None}
