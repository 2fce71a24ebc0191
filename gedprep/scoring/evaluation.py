"""`evaluate`: one system's scores."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, check_choice
from gedprep.labelling.stage import as_table
from gedprep.scoring.evaluation_view import render as render
from gedprep.scoring.gold import Gold
from gedprep.scoring.opening import open_predictions, own_predictions
from gedprep.scoring.scorecard import Scorecard
from gedprep.table import TableSource
from gedprep.table.schema import PREDICTED_COLUMNS

ONE_SYSTEM = "`evaluate` scores one system; for several, use `gedprep compare GOLD A B...`"


def evaluate(
    table: TableSource,
    *,
    predictions: TableSource | None = None,
    labels_as_predictions: bool = False,
    by: str | Sequence[str] = (),
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    bootstrap: int = 1000,
    group: str | None = None,
    seed: int = 1,
    allow_training_rows: bool = False,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Score a table's predictions, or those in the file `predictions`, against its labels.

    `precision`, `recall` and `f05` run from 0 to 1, and are the mean of those in `by_annotator`; `tp`, `fp` and `fn`
    are sums. `intervals` come from `bootstrap` resamples of the groups.
    """
    if bootstrap < 0 or seed < 0:
        raise GedprepError("--bootstrap and --seed cannot be negative")
    if isinstance(predictions, list | tuple):
        raise GedprepError(ONE_SYSTEM)
    if labels_as_predictions and predictions is None:
        raise GedprepError("--labels-as-predictions needs --predictions")
    with ExitStack() as files:
        opened = files.enter_context(as_table(table, encoding=encoding))
        gold = Gold(opened, fold, part, group, [by] if isinstance(by, str) else by or ())
        if predictions is not None:
            system = files.enter_context(open_predictions(gold, predictions, labels_as_predictions, encoding=encoding))
        else:
            system = own_predictions(gold)
        classes = system.classes if classes is None else classes
        check_choice("--classes", classes, SCHEMES)
        card = Scorecard(gold, system, classes)
        own_columns = set(PREDICTED_COLUMNS).intersection(opened.columns) if system.answers is None else ()
        for sentence in gold.scored_sentences(own_columns):
            card.add(sentence)
        return card.result(bootstrap, seed, allow_training_rows)
