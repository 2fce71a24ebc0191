"""`enrich complexity`: which words a reader would find hard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.detect import load_detector
from gedprep.enrich.word_rule import WEIGHTS, complex_probability
from gedprep.errors import GedprepError, input_error
from gedprep.execution import Enricher, enrich
from gedprep.files import StrPath
from gedprep.own_process import import_spacy
from gedprep.summary import Summary
from gedprep.table import Step, Table, TableSource, open_table
from gedprep.table.schema import fields
from gedprep.text.tokenizer import blank_pipeline
from gedprep.text.transcript import MARKUP, default_fillers


def enrich_complexity(
    table: TableSource,
    output: StrPath,
    *,
    model: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Add `complex_score`, from 0 to 1, and `complex`, which says whether it reaches 0.5 or the model's threshold.

    `model` is a detector that `train` made from CWI data; without it, a rule for English looks at each word's frequency
    and shape. Punctuation, numbers and filled pauses score 0 either way.
    """
    table = open_table(table)
    lang = table.setting("label", "lang", "en")
    fillers = [filler.lower() for filler in table.setting("label", "fillers") or default_fillers(lang)]
    settings = {"lang": lang, "fillers": fillers}
    scorer: _Rule | _Model
    if model:
        if not Path(model).is_dir():
            raise input_error(model, None, "no such model folder; `gedprep train` makes one")
        scorer = _Model(Path(model).resolve())
        step = Step.of("enrich complexity", {**settings, "model": model}, inputs=[Path(model)], libraries=["spacy"])
        # PyTorch spreads one model over the cores, and each further worker would hold another copy.
        jobs = 1 if jobs is None else jobs
    elif lang == "en":
        scorer = _Rule()
        libraries = ["errant", "spacy", "wordfreq"]
        step = Step.of("enrich complexity", {**settings, "weights": WEIGHTS}, libraries=libraries)
    else:
        raise GedprepError(f"the default rule is for English, and {table.name} is in {lang!r}; train one for --model")
    return enrich(table, output, _Complexity(scorer, lang, fillers), step, jobs=jobs, scheduler=scheduler)


@dataclass
class _Model:
    folder: Path

    def load(self) -> None:
        self._detector = load_detector(self.folder)
        self.threshold = self._detector.threshold

    def scores(self, sentences: list[list[str]]) -> list[list[float]]:
        return self._detector.probabilities(sentences)


class _Rule:
    threshold = 0.5

    def load(self) -> None:
        pass

    def scores(self, sentences: list[list[str]]) -> list[list[float]]:
        return [
            [complex_probability(token, starts) for token, starts in zip(tokens, _starts(tokens), strict=True)]
            for tokens in sentences
        ]


def _starts(tokens: list[str]) -> list[bool]:
    """Where a capital letter is no sign of a name. A row may hold several sentences."""
    starts, expected = [], True
    for token in tokens:
        starts.append(expected)
        expected = token in (".", "!", "?") or (expected and not any(map(str.isalpha, token)))
    return starts


@dataclass
class _Complexity(Enricher):
    scorer: _Rule | _Model
    lang: str
    fillers: Sequence[str]
    adds = fields(["complex", "complex_score"])

    def load(self) -> None:
        self._like_number = blank_pipeline(self.lang).vocab.lex_attr_getters[import_spacy().attrs.LIKE_NUM]
        self.scorer.load()

    def process(self, batch: pa.Table, summary: Summary) -> dict[str, Any]:
        sentences = batch["tokens"].to_pylist()
        words = set(filter(self._is_word, {token for tokens in sentences for token in tokens}))
        scores = [
            [
                # Outside the speech policy, the tokeniser cuts `%hesitation%` after its first sign.
                score if token in words and not (before == "%" and f"%{token.lower()}" in self.fillers) else 0.0
                for (before, token), score in zip(pairwise(["", *tokens]), row, strict=True)
            ]
            for tokens, row in zip(sentences, self.scorer.scores(sentences), strict=True)
        ]
        # The flag follows the score as it is stored, in single precision.
        stored = pa.array(scores, self.adds[1].type)
        return {
            "complex": [[score >= self.scorer.threshold for score in row] for row in stored.to_pylist()],
            "complex_score": stored,
        }

    def _is_word(self, token: str) -> bool:
        if token.lower() in self.fillers or MARKUP.fullmatch(token):
            return False
        # `1990s` and `twenty-five` are numbers; `five-storey` and `10-year` are not.
        return any(
            any(map(str.isalpha, part)) and not part[0].isdigit() and not self._like_number(part)
            for part in token.split("-")
        )
