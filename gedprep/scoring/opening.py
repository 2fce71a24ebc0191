"""Opening the files of gold labels and of systems' predictions."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from gedprep.core.errors import GedprepError, input_error
from gedprep.labelling.stage import as_table
from gedprep.scoring.gold import Gold
from gedprep.scoring.pairing import pair_predictions
from gedprep.scoring.shelf import Shelf
from gedprep.scoring.system import System
from gedprep.table import Table, TableSource, is_table

_HOW_TO_ASK = "to score its labels as if they were predictions, give --labels-as-predictions"


def own_predictions(gold: Gold) -> System:
    gold.table.require("predictions")
    return _system(gold.table, None)


@contextmanager
def open_predictions(gold: Gold, source: TableSource, labels_asked_for: bool, **flags: Any) -> Iterator[System]:
    """A table's `predictions`, or the labels of a token file or an M2 file. `flags` are for reading such a file."""
    with closing(Shelf()) as answers:
        with as_table(source, **flags) as table:
            from_labels = labels_asked_for or not is_table(source)
            if not from_labels and "predictions" not in table.columns:
                raise input_error(
                    table.name, None, f"no column 'predictions'; `gedprep predict` adds it, or {_HOW_TO_ASK}"
                )
            pair_predictions(gold, table, from_labels, answers)
        system = System(table.name, answers) if from_labels else _system(table, answers)
        if from_labels and not labels_asked_for:
            if is_gold_itself(gold, source):
                raise GedprepError(f"{table.name} is the gold file itself; {_HOW_TO_ASK}")
            warn_of_gold_source(gold, table.as_input["sha256"], system)
        yield system


def is_gold_itself(gold: Gold, source: object) -> bool:
    own = Path(gold.table.name)
    return isinstance(source, str | PathLike) and own.exists() and own.samefile(source)


def warn_of_gold_source(gold: Gold, sha256: str, system: System) -> None:
    if any(given["sha256"] == sha256 for step in gold.table.provenance for given in step["inputs"]):
        system.summary.warn(f"the gold labels were made from {system.name} or a copy, so it is scored against itself")


def _system(table: Table, answers: Shelf | None) -> System:
    return System(table.name, answers, table.setting("predict", "classes", 2), table.setting("predict", "threshold"))
