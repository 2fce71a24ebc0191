"""Making the labelled rows of one chunk of clean text."""

import pickle
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa

from gedprep.core.edits import Edit
from gedprep.core.own_process import skip_pandas_import
from gedprep.core.policies import Policy, token_labels
from gedprep.core.summary import Summary
from gedprep.corpora.corrupting.clean_text import CleanText, Cutter
from gedprep.corpora.corrupting.patterns import ErrorSpan
from gedprep.table.building import COLUMNS, LabelledRow, to_arrow
from gedprep.table.schema import fields
from gedprep.text.spoken import written_words
from gedprep.text.tokenizer import fold

SCHEMA = pa.schema(fields([*COLUMNS, "document"]))
TOKENS, INCORRECT = "tokens", "incorrect tokens"


class TextChunk(NamedTuple):
    # The number of its first passage in the whole run.
    first: int
    passages: list[CleanText]


class ErrorSource(Protocol):
    """The patterns of a table, or the built-in rules."""

    def errors_in(
        self, sentences: Sequence[Sequence[str]], rng: random.Random, rate: float
    ) -> Iterator[list[ErrorSpan]]: ...


class Corrupter:
    def __init__(self, source: ErrorSource, cutter: Cutter, policy: Policy, seed: int, rate: float) -> None:
        # A worker is sent along with every chunk, so what is large is packed only once.
        self._packed = pickle.dumps(source)
        self._cutter, self._policy, self._seed, self._rate = cutter, policy, seed, rate

    def load(self) -> None:
        skip_pandas_import()
        self._source: ErrorSource = pickle.loads(self._packed)

    def __call__(self, chunk: TextChunk, /) -> tuple[pa.Table, Summary]:
        summary, rows = Summary(), []
        rng = random.Random(f"{self._seed} {chunk.first}")
        cut = list(self._cutter(chunk.passages, summary))
        folded = [list(map(fold, clean)) for sentences in cut for clean in sentences]
        errors = self._source.errors_in(folded, rng, self._rate)
        for number, (passage, sentences) in enumerate(zip(chunk.passages, cut, strict=True), chunk.first):
            for place, clean in enumerate(sentences, 1):
                tokens, edits = with_errors(clean, next(errors))
                words = written_words(tokens, (), raw=False) if self._policy.spoken else ()
                labels, types = token_labels(len(tokens), edits, self._policy, words)
                name, columns = f"synthetic-{self._seed}:{number}.{place}", {"document": passage.document}
                rows.append(LabelledRow(name, "0", " ".join(tokens), tokens, None, columns, edits, labels, types))
                summary.count(TOKENS, times=len(tokens))
                summary.count(INCORRECT, times=labels.count(1))
        summary.kept = len(rows)
        return to_arrow(rows, SCHEMA), summary


def with_errors(clean: list[str], errors: Sequence[ErrorSpan]) -> tuple[list[str], list[Edit]]:
    """The faulty tokens, and the edits that restore `clean`."""
    tokens: list[str] = []
    edits, position = [], 0
    for start, end, wrong, kind in errors:
        tokens += clean[position:start]
        edits.append(Edit(len(tokens), len(tokens) + len(wrong), " ".join(clean[start:end]), kind))
        tokens += wrong
        position = end
    tokens += clean[position:]
    # Errors may cancel out, as in `very very`, or leave no token to label.
    return (tokens, edits) if tokens and list(map(fold, tokens)) != list(map(fold, clean)) else (clean, [])
