"""The look of the charts, and the kinds of chart that several sections draw."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gedprep.core.printing import printable
from gedprep.report.blocks import Chart

# Okabe and Ito's colours, which stay apart under colour blindness; then others, for many detectors.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
BLUE, RED, GREEN = COLOURS[:3]
WIDE = 9.0
_LONGEST_LABEL = 32
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    # A token between dollar signs is not a formula.
    "text.parse_math": False,
    # Text stays editable, and the PDF has no Type 3 font, which publishers refuse.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    # Without it, ids are random and equal runs would write different files.
    "svg.hashsalt": "gedprep",
}


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn within this. It shuts out the user's own matplotlib settings, and restores them."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws an SVG's text in its own fonts. Only the PDF lacks such letters, as the manual says.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def saved(figure: Figure, caption: str) -> Chart:
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    # The layout is settled, and working it out again would double the time that the PDF takes.
    figure.set_layout_engine(None)
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Chart(printable(caption), svg.getvalue(), pdf.getvalue())


def label(text: object) -> str:
    """Text from a corpus or a user, cut to fit. Paths and types differ most at their ends."""
    whole, half = printable(text), _LONGEST_LABEL // 2
    return whole if len(whole) <= _LONGEST_LABEL else f"{whole[: half - 1]}…{whole[-half:]}"


def colour(place: int) -> Any:
    return COLOURS[place] if place < len(COLOURS) else colormaps["tab20b"]((place * 3) % 20)


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    figure.legend(handles, [label(name) for name in names], loc="outside upper center", ncols=3)


def slanted_height(names: Iterable[str]) -> float:
    """The inches that `name_columns` takes below the axes."""
    return 0.2 + 0.052 * max(len(label(name)) for name in names)


def name_columns(axes: Axes, names: Sequence[str]) -> None:
    axes.set_xticks(range(len(names)), map(label, names), rotation=45, ha="right", rotation_mode="anchor")


def bars(axes: Axes, names: Sequence[str], values: Sequence[float], axis: str, decimals: int = 1) -> None:
    """Horizontal bars from the top down, each with its value."""
    drawn = axes.barh(range(len(names)), values, 0.72, color=BLUE)
    axes.bar_label(drawn, [f"{value:,.{decimals}f}" for value in values], padding=3, fontsize=8)
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set(xlabel=axis, ylim=(len(names) - 0.4, -0.6), xlim=(0, 1.18 * max(values) or 1), xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)


def grouped_columns(axes: Axes, names: Sequence[str], series: Mapping[int, Sequence[float]], axis: str) -> list[Any]:
    """For each name, a column from each series. A series' key picks its colour; NaN draws nothing."""
    width, places = 0.8 / len(series), np.arange(len(names))
    drawn = [
        axes.bar(places - 0.4 + (place + 0.5) * width, values, width, color=colour(key))
        for place, (key, values) in enumerate(series.items())
    ]
    name_columns(axes, names)
    axes.set(ylabel=axis, xlim=(-0.6, len(names) - 0.4))
    axes.axhline(0, color="#888888", linewidth=0.8)
    axes.grid(axis="y")
    return drawn
