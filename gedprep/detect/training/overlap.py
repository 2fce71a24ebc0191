"""What a run's dev rows share with its training rows, and what a student learns through its teachers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gedprep.core.errors import GedprepError
from gedprep.core.fingerprints import content_hash
from gedprep.core.summary import Summary
from gedprep.detect.cards import described, format_of, read_card
from gedprep.detect.rows import TEACHER
from gedprep.detect.seen_rows import SeenRows
from gedprep.detect.training.spool import Spool
from gedprep.table import Table

# A few short sentences recur by chance, even under the same id.
_SUSPECT_SHARE = 0.5


def dev_overlap(dev: Spool, seen: SeenRows, summary: Summary) -> int:
    """Report and return how many dev rows have a sentence that is trained on, here or in an earlier stage."""
    same_rows = same_texts = 0
    for row in dev.rows("id", "tokens"):
        if (same_row := seen.has_row(row)) or seen.has_text(row["tokens"]):
            same_rows, same_texts = same_rows + same_row, same_texts + 1
    summary.notes.append(f"{same_texts:,} of {len(dev):,} dev sentences also occur in train")
    if same_texts > _SUSPECT_SHARE * len(dev):
        what = "dev is the training table" if same_rows == len(dev) else "most dev sentences are training sentences"
        summary.warn(f"{what}, so its scores will be high, and the epoch, threshold and calibration poorly chosen")
    return same_texts


def teachers_rows(tables: Sequence[Table], classes: int, summary: Summary) -> Iterator[SeenRows]:
    """A test row that a teacher trained on is no fair test of its student."""
    taught = [table for table in tables if TEACHER in table.columns]
    if not taught:
        tables[0].require(TEACHER)
    if classes != 2:
        raise GedprepError("distillation learns a teacher's probability of an error, so it needs --classes 2")
    for table in taught:
        steps = [step for step in table.provenance if step["stage"] == "predict"]
        entries = [entry for step in steps for entry in step["inputs"][1:]]
        folders = [
            path for own in entries if format_of(path := Path(own["path"])) and content_hash(path) == own["sha256"]
        ]
        known = [described(path, read_card(path, format_of(path) or ""))["seen"] for path in folders]
        if not entries or len(list(filter(None, known))) < len(entries):
            summary.warn(f"the teacher of {table.name} is not at hand, so `evaluate` cannot refuse its training rows")
        yield from filter(None, known)
