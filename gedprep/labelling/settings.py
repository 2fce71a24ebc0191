"""What a labelling worker needs to know about the run, and about each input file."""

from dataclasses import dataclass
from pathlib import Path

from gedprep.labelling.policies import Policy

# Tokens on either side of a pair that has to be aligned or typed, by engine.
MOST_TOKENS = {"fast": 2000, "errant": 300}
# Characters of raw text, and of one run without a space, on which spaCy's tokeniser takes quadratic time.
MOST_CHARACTERS, LONGEST_RUN = 500_000, 2000


@dataclass(frozen=True)
class Settings:
    policy: Policy
    lang: str
    fillers: tuple[str, ...]
    ignore_punct_case: bool
    annotators: frozenset[str]
    retype: bool
    realign: bool
    engine: str
    # None if ERRANT is not needed, or lacks the language.
    spacy_model: Path | None
    skip_invalid: bool


@dataclass(frozen=True)
class Origin:
    path: Path
    id_prefix: str
    raw: bool
    normalize: bool
    essays: bool
