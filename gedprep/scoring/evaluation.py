"""`evaluate`: one system's scores."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from gedprep.core.classes import SCHEME_NAMES, Scheme
from gedprep.core.errors import GedprepError, check_choice
from gedprep.core.files import StrPath
from gedprep.labelling.stage import as_table
from gedprep.scoring.evaluation_view import render as render
from gedprep.scoring.inputs.gold import Gold
from gedprep.scoring.inputs.opening import ScoringOptions, open_predictions, own_predictions
from gedprep.scoring.results import Evaluation
from gedprep.scoring.rewrites.opening import Corrected, open_rewrites
from gedprep.scoring.scorecard import Scorecard
from gedprep.table import TableSource
from gedprep.table.schema import PREDICTED_COLUMNS


def evaluate(
    table: TableSource,
    *,
    predictions: TableSource | None = None,
    corrected: Corrected | None = None,
    requests: StrPath | None = None,
    labels_as_predictions: bool = False,
    columns: Mapping[str, str] | None = None,
    keep_unusable: bool = False,
    allow_missing: bool = False,
    by: str | Sequence[str] = (),
    fold: int | None = None,
    part: str | None = None,
    classes: Scheme | None = None,
    bootstrap: int = 1000,
    group: str | None = None,
    seed: int = 1,
    allow_training_rows: bool = False,
    encoding: str | None = None,
    lang: str | None = None,
    spacy_model: StrPath | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """Score a table's predictions, those in the file `predictions`, or the rewritten text `corrected`.

    Args:
        table: The gold: a table, or a file that `label` reads.
        predictions: A table with predictions, a token TSV or an M2 file, with the gold's sentences in their order.
        corrected: A file with a line for each sentence, a list of strings, a folder of essays, or a sheet or rows with
            `id`, `source` or `document`. It may also be a chat file, or a batch's results.
        requests: The batch's requests, if the results' ids are not the gold's.
        by: Also score each value of these columns.
        classes: Also score the types in this scheme: 4, 25, 55 or "own". By default the model's.
        bootstrap: The number of resamples for the intervals; 0 for none.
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
    if bootstrap < 0 or seed < 0:
        raise GedprepError("--bootstrap and --seed cannot be negative")
    if isinstance(predictions, list | tuple) or (predictions is not None and corrected is not None):
        raise GedprepError("`evaluate` scores one system; for several, use `gedprep compare GOLD A B...`")
    if (columns or requests or keep_unusable or allow_missing) and corrected is None:
        raise GedprepError("--column, --requests, --allow-missing and --keep-unusable need --corrected")
    if labels_as_predictions and predictions is None:
        raise GedprepError("--labels-as-predictions needs --predictions")
    options = ScoringOptions(columns, keep_unusable, allow_missing, lang, spacy_model, encoding, jobs, requests)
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
        check_choice("--classes", classes, SCHEME_NAMES)
        card = Scorecard(gold, system, classes)
        predicted_columns = set(PREDICTED_COLUMNS).intersection(opened.columns) if system.answers is None else ()
        for sentence in gold.scored_sentences(predicted_columns):
            card.add(sentence)
        return card.result(bootstrap, seed, allow_training_rows)
