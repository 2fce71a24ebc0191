"""`enrich complexity`. It stands here, above the other enrichers, because its scores may come from a detector."""

from dataclasses import dataclass
from pathlib import Path

from gedprep.core.errors import input_error
from gedprep.core.files import StrPath, checked_path
from gedprep.core.summary import Summary
from gedprep.detect.loading import load_detector
from gedprep.enrich.complexity import Complexity, RuleScorer, Scorer
from gedprep.enrich.word_rule import WEIGHTS
from gedprep.execution import enrich
from gedprep.table import Step, Table, TableSource, open_table
from gedprep.text.transcript import default_fillers


def enrich_complexity(
    table: TableSource,
    output: StrPath | None = None,
    *,
    model: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Add `complex_score`, from 0 to 1, and `complex`, which says whether it reaches 0.5 or the model's threshold.

    Punctuation, numbers and filled pauses score 0.

    Args:
        table: The table to add them to.
        output: Where to write the result. Without it, the table is held in memory.
        model: A detector that `train` made from CWI data. Without it, a rule looks at each word's frequency in the
            table's language, and at its shape.
        jobs: The number of worker processes; by default one for each core, or with a model, one.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
    """
    table = open_table(table)
    lang = table.lang
    fillers = [filler.lower() for filler in table.label_settings.fillers or default_fillers(lang)]
    settings = {"lang": lang, "fillers": fillers}
    scorer: Scorer
    if model:
        if not checked_path(model).is_dir():
            raise input_error(model, None, "no such model folder; `gedprep train` makes one")
        scorer = _ModelScorer(Path(model).resolve())
        step = Step.of(
            "enrich complexity", {**settings, "model": Path(model)}, inputs=[Path(model)], libraries=["spacy"]
        )
        step.settings["contents"] = step.inputs[0]["sha256"]
        # On rows that it has learnt, a model's scores give their labels away.
        if (seen := load_detector(model, "cpu").seen) and seen.ids_in(table):
            step.from_corrections = [field.name for field in Complexity.adds]
        # PyTorch spreads one model over the cores, and each further worker would hold another copy.
        jobs = 1 if jobs is None else jobs
    else:
        scorer = RuleScorer(lang)
        libraries = ["errant", "spacy", "wordfreq"]
        step = Step.of("enrich complexity", {**settings, "weights": WEIGHTS}, libraries=libraries)
    return enrich(table, output, Complexity(scorer, lang, fillers), step, jobs=jobs, scheduler=scheduler)


@dataclass
class _ModelScorer:
    folder: Path

    def load(self) -> None:
        self._detector = load_detector(self.folder)
        self.threshold = self._detector.threshold

    def scores(self, sentences: list[list[str]], summary: Summary) -> list[list[float]]:
        return self._detector.probabilities(sentences)
