"""Words over the F0 and energy curves, and the alignments that look wrong."""

import math
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.ticker import MaxNLocator

from gedprep.audio.decoding import audio_seconds
from gedprep.audio.paths import Move, audio_path
from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath
from gedprep.core.printing import printable
from gedprep.core.summary import log
from gedprep.report import charts
from gedprep.report.blocks import Block, Chart, Note, Quoted, Section, Sentences, counted
from gedprep.report.marking import Row, marked, marked_columns
from gedprep.report.sources import sample
from gedprep.speech.curves import read_curves
from gedprep.speech.recordings import locate_audio
from gedprep.table import Table

_EXAMPLES, _EXAMPLES_FROM = 3, 200
_SUSPECTS_DRAWN, _SUSPECTS_QUOTED = 2, 100
_SECONDS_DRAWN, _MARGIN_S = 6.0, 0.2
_LINES, _LETTERS_ACROSS = 3, 110


class Word(NamedTuple):
    text: str
    start: float
    end: float
    incorrect: bool


def speech(table: Table, audio_root: StrPath | None, quote: bool) -> Iterator[Section]:
    if not {"start_s", "end_s"} <= set(table.columns):
        return
    extra = ("audio", "start_s", "end_s", "alignment_score", "alignment_suspect")
    columns = [*marked_columns(table), *(name for name in extra if name in table.columns)]
    drawing = _Drawing(table, audio_root)
    if quote and "audio" in table.columns:
        rows = _one_per_text(sample(table, _EXAMPLES_FROM, columns).to_pylist())
        # Rows with errors first, since those are what the curves are meant to explain.
        sound = sorted(
            (row for row in rows if not row.get("alignment_suspect")),
            key=lambda row: 1 not in (row.get("labels") or ()),
        )
        if blocks := drawing.of(sound, _EXAMPLES):
            yield Section("Words, F0 and energy", blocks)
    if {"alignment_score", "alignment_suspect"} <= set(table.columns):
        yield Section("Suspect alignments", list(_suspects(table, columns, drawing, quote)))


def _suspects(table: Table, columns: list[str], drawing: "_Drawing", quote: bool) -> Iterator[Block]:
    measured = table.to_arrow(["id", "alignment_score", "alignment_suspect"])
    texts = measured.group_by("id").aggregate([("alignment_score", "min"), ("alignment_suspect", "any")])
    scores = texts["alignment_score_min"].to_numpy()
    suspect = texts["alignment_suspect_any"].fill_null(False).to_numpy()
    scored = np.isfinite(scores)
    unscored = f" {counted(int((~scored).sum()), 'transcript')} could not be aligned at all." * (not scored.all())
    yield Note(f"Suspect: {suspect.sum():,} of {counted(len(texts), 'transcript')}.{unscored}")
    if scored.any():
        figure = charts.new_figure(6, 2.2)
        axes = figure.subplots()
        sides = [scores[scored & ~suspect], scores[scored & suspect]]
        bars = axes.hist(sides, 30, stacked=True, color=[charts.BLUE, charts.RED])[2]
        axes.set(xlabel="alignment score (higher is better)", ylabel="transcripts")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        charts.legend(figure, list(bars), ["accepted", "suspect"])  # type: ignore[arg-type]
        yield charts.saved(figure, "How well the transcripts fit their audio")
    if not quote or not suspect.any():
        return
    worst = texts.filter(suspect).sort_by([("alignment_score_min", "ascending"), ("id", "ascending")])["id"][
        :_SUSPECTS_QUOTED
    ]
    found = pa.concat_tables(batch.filter(pc.is_in(batch["id"], worst)) for batch in table.batches(columns))
    rows = _one_per_text(found.sort_by("alignment_score").to_pylist())
    if len(rows) < suspect.sum():
        yield Note(f"The {len(rows)} worst:")
    remarks = ("no score" if row["alignment_score"] is None else f"score {row['alignment_score']:.2f}" for row in rows)
    yield Sentences([Quoted(marked(row), remark) for row, remark in zip(rows, remarks, strict=True)])
    yield from drawing.of(rows, _SUSPECTS_DRAWN)


def _one_per_text(rows: list[Row]) -> list[Row]:
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row["id"], row)
    return list(first.values())


def timed_words(row: Row) -> list[Word]:
    """Tokens that share their times, such as `it` and `'s`, are one word."""
    unknown = [None] * len(row["tokens"])
    tokens = zip(row["tokens"], *(row.get(name) or unknown for name in ("start_s", "end_s", "labels")), strict=True)
    timed = (token for token in tokens if all(time is not None and math.isfinite(time) for time in token[1:3]))
    words = []
    for (start, end), group in groupby(timed, key=lambda token: token[1:3]):
        pieces = list(group)
        words.append(Word("".join(piece[0] for piece in pieces), start, end, any(piece[3] for piece in pieces)))
    return words


class _Drawing:
    def __init__(self, table: Table, audio_root: StrPath | None) -> None:
        self._move = locate_audio(table, audio_root)[0] if audio_root and "audio" in table.columns else Move()
        given = {name: table.setting("enrich prosody", name) for name in ("pitch_floor", "pitch_ceiling")}
        self._pitch_range = {name: value for name, value in given.items() if value}

    def of(self, rows: list[Row], count: int) -> list[Block]:
        """Charts of the first rows that have times. The rest of a report is still worth having without its audio."""
        blocks: list[Block] = []
        for row in islice((row for row in rows if row.get("audio") and timed_words(row)), count):
            try:
                blocks.append(self._chart(row))
            except GedprepError as error:
                hint = (
                    ""
                    if self._move != Move() or audio_path(row["audio"]).exists()
                    else "; --audio-root finds moved recordings"
                )
                message = printable(f"No curves for {row['id']}: {error}{hint}")
                log.warning(f"warning: {message}")
                blocks.append(Note(message))
        return blocks

    def _chart(self, row: Row) -> Chart:
        path = self._move(row["audio"]) or row["audio"]
        every = timed_words(row)
        # Of a long row, the stretch around its first error.
        centre = next((word.start for word in every if word.incorrect), every[0].start)
        first = max(min(centre - _SECONDS_DRAWN / 2, every[-1].end - _SECONDS_DRAWN), every[0].start)
        words = [word for word in every if first <= word.start <= first + _SECONDS_DRAWN]
        start = max(words[0].start - _MARGIN_S, 0)
        end = min(words[-1].end + _MARGIN_S, start + 2 * _SECONDS_DRAWN, audio_seconds(path))
        curves = read_curves(path, start, end, **self._pitch_range)
        figure = charts.new_figure(charts.WIDE, 2.9)
        top, bottom = figure.subplots(2, 1, sharex=True)
        top.plot(*curves.f0, color=charts.BLUE)
        bottom.plot(*curves.energy, color=charts.GREEN)
        top.set(ylabel="F0, Hz")
        bottom.set(ylabel="energy, dB", xlabel="seconds", xlim=(start, end))
        free_from = [-math.inf] * _LINES
        for word in words:
            shade = "#fbdcc8" if word.incorrect else "#f1f3f5"
            for axes in (top, bottom):
                axes.axvspan(word.start, word.end, facecolor=shade, edgecolor="white", linewidth=1.5, zorder=0)
            # A word that would run into the one before goes up a line.
            text, middle = charts.label(word.text), (word.start + min(word.end, end)) / 2
            half = (len(text) + 0.5) * (end - start) / _LETTERS_ACROSS / 2
            line = next((line for line, free in enumerate(free_from) if free <= middle - half), 0)
            free_from[line] = middle + half
            where = (middle, 1.05 + 0.16 * line)
            ink = charts.RED if word.incorrect else "black"
            top.text(*where, text, ha="center", color=ink, transform=top.get_xaxis_transform())
        part = f" ({len(words)} of its {len(every)} words)" if len(words) < len(every) else ""
        key = ", with incorrect words in orange" * any(word.incorrect for word in words)
        return charts.saved(figure, f"{row['id']}{part}: words over F0 and energy{key}")
