"""`compare`: several systems on the same gold, and whether their differences are real."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, checked_path
from gedprep.labelling.stage import as_table
from gedprep.scoring.accounting import DisagreementTally, shares_of_difference
from gedprep.scoring.comparison_view import as_latex, as_markdown
from gedprep.scoring.comparison_view import render as render
from gedprep.scoring.inputs.gold import Gold
from gedprep.scoring.inputs.opening import ScoringOptions, holds_predictions, open_predictions
from gedprep.scoring.inputs.system import System
from gedprep.scoring.results import Comparison, Difference, Disagreements, ScoreDifference
from gedprep.scoring.rewrites.opening import open_rewrites
from gedprep.scoring.scorecard import Scorecard
from gedprep.scoring.significance import difference, holm
from gedprep.table import TableSource, is_table, open_table

Output: TypeAlias = TableSource | list[str]


def compare(
    table: TableSource,
    systems: Sequence[Output] | Mapping[str, Output],
    *,
    examples: int = 3,
    bootstrap: int = 1000,
    columns: Mapping[str, str] | None = None,
    keep_unusable: bool = False,
    allow_missing: bool = False,
    labels_as_predictions: bool = False,
    fold: int | None = None,
    part: str | None = None,
    group: str | None = None,
    seed: int = 1,
    allow_training_rows: bool = False,
    lang: str | None = None,
    spacy_model: StrPath | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> Comparison:
    """Score two or more systems against a table's labels, and test whether each differs from the first.

    Args:
        table: The gold: a table, or a file that `label` reads.
        systems: Each is a table with predictions, a token TSV, an M2 file, rewritten text as `evaluate` takes it, or a
            list of rewritten sentences. A dict gives them names.
        examples: How many sentences to show on which a system is better than the first, and how many on which worse.
        bootstrap: The number of resamples for the intervals, and of shuffles for the test.
        labels_as_predictions: Score a table's `labels` as if a system had made them.
        columns: For a sheet of rewrites, the column that plays a role: `id`, `document`, `source` or `corrected`.
        keep_unusable: Score every answer as it stands, with nothing unwrapped, left out or refused.
        allow_missing: Count sentences without an answer as unchanged, however many they are.
        fold: Score only this fold.
        part: Score only this part, such as `test`.
        group: The column whose values are resampled. By default `recording`, else `document`, `audio` or `id`.
        seed: Of the resampling.
        allow_training_rows: Score rows that the model trained on.
        lang: The language of rewritten text. By default the table's.
        spacy_model: A folder with the spaCy model to use; nothing is fetched.
        encoding: Of the text files. By default UTF-8.
        jobs: The number of worker processes.
    """
    if bootstrap < 1 or seed < 0 or examples < 0:
        raise GedprepError("--bootstrap must be at least 1, and --seed and --examples cannot be negative")
    named = _named(systems)
    options = ScoringOptions(columns, keep_unusable, allow_missing, lang, spacy_model, encoding, jobs)
    with ExitStack() as files:
        gold = Gold(files.enter_context(as_table(table, **options.for_reading)), fold, part, group, ())
        opened = [_opened(gold, source, labels_as_predictions, options) for source in named.values()]
        first, *others = cards = [Scorecard(gold, files.enter_context(system), 2) for system in opened]
        tallies = [DisagreementTally(examples) for _ in others]
        for sentence in gold.scored_sentences(()):
            rows = first.add(sentence)
            for card, tally in zip(others, tallies, strict=True):
                tally.add(rows, card.add(sentence))
    scores = [card.result(bootstrap, seed, allow_training_rows) for card in cards]
    differences = [
        _difference(first, card, tally.result(), bootstrap, seed) for card, tally in zip(others, tallies, strict=True)
    ]
    _correct_for_number(differences)
    _correct_for_number([each["spans"] for each in differences if each["spans"]])
    result: Comparison = {
        "systems": dict(zip(named, scores, strict=True)),
        "differences": dict(zip(list(named)[1:], differences, strict=True)),
        "resamples": bootstrap,
        "markdown": "",
        "latex": "",
    }
    return {**result, "markdown": as_markdown(result), "latex": as_latex(result)}


def named_on_command_line(arguments: Sequence[str]) -> dict[str, str]:
    """Each is a path, or NAME=PATH."""
    split = [
        ("", given) if "=" not in given or Path(given).exists() or remote.is_remote(given) else given.split("=", 1)
        for given in arguments
    ]
    defaults = iter(_names([path for name, path in split if not name]))
    names = [name or next(defaults) for name, _ in split]
    _check_distinct(names)
    return {name: path for name, (_, path) in zip(names, split, strict=True)}


def _named(systems: Sequence[Output] | Mapping[str, Output]) -> dict[str, Output]:
    if isinstance(systems, str) or not isinstance(systems, Sequence | Mapping) or len(systems) < 2:
        raise GedprepError("`compare` needs two or more systems; for one, use `gedprep evaluate`")
    if isinstance(systems, Mapping):
        return {str(name): source for name, source in systems.items()}
    _check_distinct(names := _names(systems))
    return dict(zip(names, systems, strict=True))


def _names(systems: Sequence[Output]) -> list[str]:
    """Each file's stem or, where two share that, its name or its whole path."""
    paths = [given if isinstance(given, str | PathLike) else getattr(given, "path", None) for given in systems]
    forms = [
        (Path(path).stem, Path(path).name, str(path)) if path else (f"system {number}",) * 3
        for number, path in enumerate(as_addresses(paths), 1)
    ]
    times = Counter(form for choices in forms for form in set(choices))
    return [next((form for form in choices if form and times[form] == 1), choices[-1]) for choices in forms]


def _check_distinct(names: list[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise GedprepError(
                f"{name} is given twice; to compare a system with itself, give it two names, as NAME=FILE"
            )


def _opened(gold: Gold, source: Any, labels_asked_for: bool, options: ScoringOptions) -> AbstractContextManager[System]:
    if _is_rewritten_text(source, options.encoding):
        return open_rewrites(gold, source, options)
    # The flag is for the tables that need it. In a model's table, the labels are the gold's.
    has_predictions = is_table(source) and "predictions" in open_table(source).columns
    return open_predictions(gold, source, labels_asked_for and not has_predictions, options)


def _is_rewritten_text(source: Any, encoding: str | None) -> bool:
    if not isinstance(source, str | PathLike):
        return isinstance(source, list | tuple)
    if (path := checked_path(source)).is_dir():
        return not any(path.glob("*.parquet"))
    return not is_table(path) and not holds_predictions(path, encoding)


def _difference(
    first: Scorecard, other: Scorecard, disagreements: Disagreements, bootstrap: int, seed: int
) -> Difference:
    ours, theirs = first.corrections.counts, other.corrections.counts
    spans = ours.cells(), theirs.cells()
    paired = len(ours) == len(theirs) > 0 and np.array_equal(spans[0].groups, spans[1].groups)
    by_type, false_alarms = shares_of_difference(first.tally, other.tally)
    return {
        **difference(first.tally.counts.cells(), other.tally.counts.cells(), bootstrap, seed),
        "spans": difference(*spans, bootstrap, seed) if paired else None,
        "by_type": by_type,
        "false_alarms": false_alarms,
        "disagreements": disagreements,
    }


def _correct_for_number(family: Sequence[ScoreDifference]) -> None:
    p_values = {place: test["p"] for place, test in enumerate(family) if test["p"] is not None}
    for place, adjusted in zip(p_values, holm(list(p_values.values())), strict=True):
        family[place]["p_adjusted"] = adjusted
