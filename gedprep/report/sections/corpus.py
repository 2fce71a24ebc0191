"""Sizes and error types: overall, by group and by fold."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.ticker import MaxNLocator

from gedprep.core.printing import printable
from gedprep.report import charts
from gedprep.report.blocks import Block, Chart, Grid, Note, Section, number
from gedprep.report.statistics import OPERATION_NAMES, stats
from gedprep.table import Table
from gedprep.table.schema import is_reserved
from gedprep.table.selection import PARTS

Figures = Mapping[str, Any]

GROUPS_SHOWN = 12
TYPES_DRAWN = 25
_COLUMNS_CHOSEN = 3
_FOLDS_DRAWN = 50
_SIZES = {
    "texts": "rows",
    "distinct_texts": "texts",
    "tokens": "tokens",
    "documents": "documents",
    "recordings": "recordings",
    "speakers": "speakers",
    "annotators": "annotators",
    "edits": "edits",
    "edits_per_100_tokens": "edits per 100 tokens",
    "incorrect_per_100_tokens": "% of tokens incorrect",
}


def sizes(heading: str, figures: Mapping[str, Figures]) -> Grid:
    keys = [key for key in _SIZES if any(own[key] is not None for own in figures.values())]
    if all(own["texts"] == own["distinct_texts"] for own in figures.values()):
        keys.remove("distinct_texts")
    rows = [[printable(name), *(number(own[key]) for key in keys)] for name, own in figures.items()]
    return Grid([printable(heading), *(_SIZES[key] for key in keys)], rows)


def error_types(figures: Figures) -> Iterator[Section]:
    if not figures["edits"]:
        return
    types = _commonest_types(figures)
    figure = charts.new_figure(charts.WIDE, 2 + charts.slanted_height([*types, *OPERATION_NAMES.values()]))
    panels = figure.subplots(1, 2, width_ratios=[4, len(types) + 1]) if types else [figure.subplots()]
    operations = {OPERATION_NAMES[name]: own for name, own in figures["operations"].items()}
    for axes, parts in zip(panels, [operations, {name: figures["types"][name] for name in types}], strict=False):
        shares = [100 * own["share"] for own in parts.values()]
        (drawn,) = charts.grouped_columns(axes, list(parts), {0: shares}, "% of edits")
        axes.bar_label(drawn, fmt="{:.1f}", fontsize=7, padding=2)
        axes.margins(y=0.1)
    rows = [
        [printable(name), number(own["count"]), number(100 * own["share"])]
        for name, own in [*operations.items(), *figures["types"].items()]
    ]
    chart = charts.saved(figure, "Edits by operation and by type" + _cut_off(figures))
    yield Section("Error types", [chart, Grid(["", "edits", "%"], rows, folded="Figures")])


def groups(table: Table, by: str | None) -> Iterator[Section]:
    for column in [by] if by else _columns_with_few_values(table):
        figures = stats(table, by=column)
        largest = sorted(figures["groups"], key=lambda name: -figures["groups"][name]["tokens"])[:GROUPS_SHOWN]
        shown = {name: own for name, own in figures["groups"].items() if name in largest}
        blocks: list[Block] = [sizes(column, shown)]
        if len(shown) < len(figures["groups"]):
            blocks.insert(0, Note(f"The {len(shown)} largest of {len(figures['groups']):,} groups."))
        if figures["types"]:
            blocks.append(_types_by_group(figures, shown))
        yield Section(f"By {printable(column)}", blocks)


def annotations_per_recording(table: Table) -> Iterator[Section]:
    if "recording" not in table.columns:
        return
    rows = Counter((row["recording"], row["id"]) for row in table.rows(["recording", "id"]) if row["recording"])
    if not rows:
        return
    transcripts = Counter(recording for recording, _ in rows)
    annotations = Counter(recording for recording, _ in rows.elements())
    figure = charts.new_figure(charts.WIDE, 2.2)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, counts, noun in zip(panels, (transcripts, annotations), ("transcripts", "annotations"), strict=True):
        recordings = Counter(counts.values())
        axes.bar(list(recordings), list(recordings.values()), color=charts.BLUE)
        axes.set(xlabel=f"{noun} of one recording", xlim=(0.4, max(*recordings, 5) + 0.6))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    panels[0].set_ylabel("recordings")
    caption = f"Transcripts and annotations per recording: {rows.total() / len(annotations):.1f} annotations on average"
    yield Section("Annotations per recording", [charts.saved(figure, caption)])


def fold_balance(table: Table) -> Iterator[Section]:
    for column in (name for name in ("fold", "split") if name in table.columns):
        folds = stats(table, by=column)["groups"]
        folds = {name: folds[name] for name in PARTS if name in folds} | folds
        if len(folds) < 2:
            continue
        grid = sizes(column, folds)
        drawn = [_balance(column, folds), grid._replace(folded="Figures")] if len(folds) <= _FOLDS_DRAWN else None
        yield Section(f"{column.capitalize()} balance", drawn or [grid])


def _balance(column: str, folds: Mapping[str, Figures]) -> Block:
    decimals = {"texts": 0, "tokens": 0, "incorrect_per_100_tokens": 1}
    keys = [key for key in decimals if all(own[key] is not None for own in folds.values())]
    figure = charts.new_figure(charts.WIDE, 0.5 + 0.22 * len(folds))
    for axes, key in zip(figure.subplots(1, len(keys)), keys, strict=True):
        charts.bars(axes, list(folds), [own[key] for own in folds.values()], _SIZES[key], decimals[key])
    return charts.saved(figure, f"Balance by {column}")


def _columns_with_few_values(table: Table) -> list[str]:
    """The corpus's own columns, and then its annotators, where they form a few groups of several rows."""
    own = [field.name for field in table.schema if not is_reserved(field.name) and not pa.types.is_nested(field.type)]
    values: dict[str, set[Any]] = {name: set() for name in [*own, "annotator"]}
    for batch in table.batches(list(values)):
        for name, seen in values.items():
            if len(seen) <= GROUPS_SHOWN:
                seen.update(value for value in pc.unique(batch[name]).to_pylist() if value not in (None, ""))
    most = min(GROUPS_SHOWN, len(table) // 2)
    return [name for name, seen in values.items() if 2 <= len(seen) <= most][:_COLUMNS_CHOSEN]


def _commonest_types(figures: Figures) -> list[str]:
    return sorted(figures["types"], key=lambda name: -figures["types"][name]["count"])[:TYPES_DRAWN]


def _cut_off(figures: Figures) -> str:
    return f" (the {TYPES_DRAWN} commonest types)" if len(figures["types"]) > TYPES_DRAWN else ""


def _types_by_group(overall: Figures, groups: Mapping[str, Figures]) -> Chart:
    types = _commonest_types(overall)
    edited = {name: own for name, own in groups.items() if own["edits"]} or groups
    shares = 100 * np.array(
        [[own["types"].get(name, {"share": 0})["share"] for name in types] for own in edited.values()]
    )
    figure = charts.new_figure(min(charts.WIDE, 3 + 0.5 * len(types)), 0.3 * len(edited) + charts.slanted_height(types))
    axes = figure.subplots()
    axes.pcolormesh(
        *(np.arange(size + 1) - 0.5 for size in shares.shape[::-1]),
        shares,
        cmap="Blues",
        vmin=0,
        edgecolors="white",
        linewidth=1,
    )
    for (row, column), share in np.ndenumerate(shares):
        ink = "white" if share > 0.6 * shares.max() else "black"
        axes.text(column, row, f"{share:.1f}", ha="center", va="center", fontsize=7, color=ink, in_layout=False)
    charts.name_columns(axes, types)
    axes.set_yticks(range(len(edited)), map(charts.label, edited))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return charts.saved(figure, f"Error types by {overall['by']}, in % of each group's edits{_cut_off(overall)}")
