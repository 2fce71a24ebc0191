"""`evaluate`: one system's scores."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from gedprep.core.classes import SCHEMES
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import StrPath
from gedprep.labelling.stage import as_table
from gedprep.scoring.evaluation_view import render as render
from gedprep.scoring.inputs.gold import Gold
from gedprep.scoring.inputs.opening import ScoringOptions, open_predictions, own_predictions
from gedprep.scoring.rewrites.opening import Corrected, open_rewrites
from gedprep.scoring.scorecard import Scorecard
from gedprep.table import TableSource
from gedprep.table.schema import PREDICTED_COLUMNS


def evaluate(
    table: TableSource,
    *,
    predictions: TableSource | None = None,
    corrected: Corrected | None = None,
    labels_as_predictions: bool = False,
    columns: Mapping[str, str] | None = None,
    keep_unusable: bool = False,
    by: str | Sequence[str] = (),
    fold: int | None = None,
    part: str | None = None,
    classes: int | None = None,
    bootstrap: int = 1000,
    group: str | None = None,
    seed: int = 1,
    allow_training_rows: bool = False,
    encoding: str | None = None,
    lang: str | None = None,
    spacy_model: StrPath | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Score a table's predictions, those in the file `predictions`, or the rewritten text `corrected`.

    `corrected` is a file with a line for each sentence, a sheet or rows with `id` or `document`, or a list of strings.
    `precision`, `recall` and `f05` run from 0 to 1, and are the mean of those in `by_annotator`; `tp`, `fp` and `fn`
    are sums. `spans` has the same for edits. `intervals` come from `bootstrap` resamples of the groups.
    """
    if bootstrap < 0 or seed < 0:
        raise GedprepError("--bootstrap and --seed cannot be negative")
    if isinstance(predictions, list | tuple) or (predictions is not None and corrected is not None):
        raise GedprepError("`evaluate` scores one system; for several, use `gedprep compare GOLD A B...`")
    if (columns or keep_unusable) and corrected is None:
        raise GedprepError("--column and --keep-unusable need --corrected")
    if labels_as_predictions and predictions is None:
        raise GedprepError("--labels-as-predictions needs --predictions")
    options = ScoringOptions(columns, keep_unusable, lang, spacy_model, encoding, jobs)
    with ExitStack() as files:
        opened = files.enter_context(as_table(table, **options.for_reading))
        gold = Gold(opened, fold, part, group, [by] if isinstance(by, str) else by or ())
        if predictions is not None:
            system = files.enter_context(open_predictions(gold, predictions, labels_as_predictions, options))
        elif corrected is not None:
            system = files.enter_context(open_rewrites(gold, corrected, options))
        else:
            system = own_predictions(gold)
        classes = system.classes if classes is None else classes
        check_choice("--classes", classes, SCHEMES)
        card = Scorecard(gold, system, classes)
        own_columns = set(PREDICTED_COLUMNS).intersection(opened.columns) if system.answers is None else ()
        for sentence in gold.scored_sentences(own_columns):
            card.add(sentence)
        return card.result(bootstrap, seed, allow_training_rows)
