"""What a reader hands to `label`: passages of text, each with its annotators' work."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa

from gedprep.core.addresses import as_addresses
from gedprep.core.edits import Edit
from gedprep.core.errors import input_error, line_in
from gedprep.core.summary import Summary
from gedprep.formats.evidence import Evidence, ReadOptions, Sample
from gedprep.formats.tabular.records import Source
from gedprep.table.schema import is_reserved

DEFAULT_ANNOTATOR = "0"


class Unannotated(NamedTuple):
    annotator: str = DEFAULT_ANNOTATOR


class Rewrite(NamedTuple):
    annotator: str
    # None if the annotator found nothing to change.
    corrected: str | None
    # Whether it only spells out edits that the file states, so that it is a correction for certain.
    stated: bool = False
    # If the correction stops early: the offset in the passage's text from which tokens have no labels.
    covers: int | None = None


class TokenEdits(NamedTuple):
    annotator: str
    edits: list[Edit]


class CharacterEdit(NamedTuple):
    start: int
    end: int
    # None for an error that was found but not corrected.
    correction: str | None
    source_type: str | None = None


class CharacterEdits(NamedTuple):
    annotator: str
    edits: list[CharacterEdit]


class TokenLabels(NamedTuple):
    annotator: str
    labels: list[int | None]
    error_types: list[str | None]


Judgement = Unannotated | Rewrite | TokenEdits | CharacterEdits | TokenLabels


class Disfluency(NamedTuple):
    """In characters. `kind` is repetition, false_start, partial_word or filler."""

    start: int
    end: int
    kind: str


class Comment(NamedTuple):
    """On a span of characters."""

    start: int
    end: int
    text: str


class Passage(NamedTuple):
    """A sentence, a transcript or an essay."""

    # Unique within the file.
    id: str
    line: int | None
    text: str
    annotations: Sequence[Judgement]
    # Values for the reader's `fields`.
    fields: Mapping[str, Any]
    # Each token's span in `text`, if the reader itself fixes the tokens.
    offsets: list[tuple[int, int]] | None = None
    # Their tokens stay in the row as correct ones. A `Rewrite` corrects the text without them.
    disfluencies: Sequence[Disfluency] = ()
    # In an essay. Each goes to the column `comments` of the sentences that it touches.
    comments: Sequence[Comment] = ()


class PassageReader(ABC):
    """Reads one file. Register a new one in `recognition.py`."""

    # The more general formats of which this is a special case. It wins where their evidence is as strong, but
    # `--column` asks for the one that takes that flag.
    refines: tuple[str, ...] = ()
    # Whether the text is raw unless the user says otherwise.
    raw = False
    # Whether spans or labels count the file's own tokens, which therefore cannot change.
    fixed_tokens = False
    # Whether a passage is an essay, to be split into sentences.
    essays = False
    # Whether the passages' ids are the corpus's own, not ordinals.
    own_ids = False
    # Whether the file gives labels, so that there are no edits for a policy to work on.
    gives_labels = False
    # Whether its edits have yet to be found or typed.
    needs_errant = False
    # Whether its character edits are exact, so that `es` inserted at the end of `go` always joins it.
    literal_edits = False
    # Whether its passages have `disfluencies`.
    marks_disfluency = False
    # Whether it can read `Records`, and not only a file.
    reads_records = False
    # Which of `label`'s format-specific flags apply.
    flags: tuple[str, ...] = ()

    def __init__(self, path: Source, options: ReadOptions) -> None:
        self.source, self.path, self.options = path, Path(path), options
        # The columns that this file adds to the table.
        self.fields: dict[str, pa.DataType] = {}
        # Other files that it reads, such as the text beside a file of spans.
        self.companions: list[Path] = []
        # The file's column or tier for each role, for the summary and `inspect`.
        self.roles: dict[str, str] = {}
        # The language, if the file or its name states one.
        self.lang: str | None = None
        # Facts about the file that later stages need, for the provenance.
        self.recorded: dict[str, Any] = {}
        # The id and annotator of rows that stand for an annotator's silence, once the passages have been read.
        self.implied: list[tuple[str, str]] = []

    @staticmethod
    @abstractmethod
    def evidence(sample: Sample) -> Evidence | None:
        """What speaks for this format, with no thought of any other. It must be quick, and raise nothing."""

    @classmethod  # noqa: B027
    def read_together(cls, readers: Sequence[Self]) -> None:
        """Called once with all of a run's readers of this class, for what no single file can tell."""

    @abstractmethod
    def passages(self, summary: Summary) -> Iterator[Passage]: ...

    def reject(self, summary: Summary, line: int | None, reason: str, detail: str, record: Any, rows: int = 1) -> None:
        reject(summary, self.options.skip_invalid, self.source, line, reason, detail, record, rows)


def reject(
    summary: Summary, skip: bool, path: Source, line: int | None, reason: str, detail: str, record: Any, rows: int = 1
) -> None:
    """Stop at an invalid record or, with `skip`, count it and keep it for the rejects file."""
    if not skip:
        raise input_error(path, line, f"{reason}: {detail}; --skip-invalid leaves such rows out")
    summary.drop(reason, f"{path.name}, {line_in(path, line)}" if line else path.name, rows)
    file = as_addresses(str(path))
    summary.rejects.append({"file": file, "line": line, "reason": f"{reason}: {detail}", "record": record})


def kept_names(names: Sequence[str], taken: Sequence[str] = ()) -> dict[str, str]:
    """The table's name for each of a file's other columns: its own, behind `input_` if it collides with ours."""
    kept: dict[str, str] = {}
    for name in names:
        new = name
        while is_reserved(new) or new in taken or (new != name and (new in names or new in kept.values())):
            new = f"input_{new}"
        kept[name] = new
    return kept


def annotator_order(annotator: str) -> tuple[int, str]:
    """Sorts 2 before 10."""
    return len(annotator), annotator
