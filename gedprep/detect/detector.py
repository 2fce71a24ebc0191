"""What every kind of detector can do, given its tokens' class probabilities. Nothing here needs torch."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple, overload

import numpy as np

from gedprep.core.classes import Scheme, scheme_of
from gedprep.core.errors import GedprepError
from gedprep.corpora.overlap.seen_rows import SeenRows
from gedprep.detect.context import AFTER, BEFORE, NO_CONTEXT, Context, parts_of
from gedprep.detect.essays import Essay, Finding, Prediction, corrected, essay_findings, essay_language, split_essay
from gedprep.detect.suggesting.suggester import Suggester
from gedprep.detect.text_features import TextFeatures
from gedprep.table import Row
from gedprep.text.written_words import IgnoredWords

# Contextual vectors take kilobytes a token.
_TOKENS_PREPARED_AT_ONCE = 50_000
# And states take ten.
_TOKENS_WITH_STATES_AT_ONCE = 5_000


class Outputs(NamedTuple):
    """For each token of a row: each class's probability, and its states if they were asked for."""

    probabilities: np.ndarray
    states: np.ndarray


@dataclass(kw_only=True, eq=False, repr=False)
class Detector(ABC):
    """A loaded model, which several threads may share.

    Public: `check`, `fix`, `probabilities`, `threshold`, `threshold_for`, `classes`, `class_names` and `columns`.
    """

    # The correct class comes first.
    class_names: tuple[str, ...]
    # The probability from which a token is marked.
    threshold: float = 0.5
    # How it was made: the preset, the language, the label policy, the data and the dev scores.
    record: dict[str, Any] = field(default_factory=dict)
    # None if it was trained elsewhere.
    seen: SeenRows | None = None
    # Those that chose its epoch and threshold. None if they were not recorded.
    dev_rows: SeenRows | None = None
    # What it needs to predict, beside tokens.
    columns: Sequence[str] = ()
    context: Context = NO_CONTEXT
    suggester: Suggester | None = None
    precision: str = "fp32"
    libraries: Sequence[str] = ("torch", "transformers")
    _lock: Any = field(default_factory=threading.RLock)

    def __repr__(self) -> str:
        return f"<gedprep detector of {self.classes} classes, with the threshold {self.threshold}>"

    @property
    def classes(self) -> int:
        """How many there are, with the correct one."""
        return len(self.class_names)

    @property
    def scheme(self) -> Scheme:
        return scheme_of(self.class_names)

    @abstractmethod
    def outputs(self, rows: Sequence[Row], layers: Sequence[int] = ()) -> list[Outputs]:
        """For each row, which has at least one token. Its states are those of `layers`, side by side."""

    @overload
    def check(
        self, text: str, *, threshold: float | None = None, lang: str | None = None, ignore: Iterable[str] = ()
    ) -> list[Finding]: ...

    @overload
    def check(
        self, text: list[str], *, threshold: float | None = None, lang: str | None = None, ignore: Iterable[str] = ()
    ) -> list[list[Finding]]: ...

    def check(
        self, text: Any, *, threshold: float | None = None, lang: str | None = None, ignore: Iterable[str] = ()
    ) -> Any:
        """The findings in an essay as it was typed; for a list of essays, a list of them for each.

        Args:
            text: An essay, or a list of them.
            threshold: The probability from which a token is marked; by default the model's.
            lang: The text's language, which is otherwise recognised. One that the model has not learnt is refused,
                and "xx" checks any text.
            ignore: Names, terms and phrases that are not to be marked.
        """
        many = not isinstance(text, str | bytes | dict) and hasattr(text, "__iter__")
        ignored = IgnoredWords(ignore)
        essays = [self.split(essay, lang, ignored) for essay in (text if many else [text])]
        findings = self.check_essays(essays, [self.threshold_for(threshold=threshold)] * len(essays))
        return findings if many else findings[0]

    def fix(
        self, text: str, *, threshold: float | None = None, lang: str | None = None, ignore: Iterable[str] = ()
    ) -> str:
        """The essay with the first suggestion of each `confident` finding in place.

        Args:
            text: An essay.
            threshold: As for `check`.
            lang: As for `check`.
            ignore: As for `check`.
        """
        return corrected(text, self.check([text], threshold=threshold, lang=lang, ignore=ignore)[0])

    def split(self, text: str, lang: str | None = None, ignored: IgnoredWords | None = None) -> Essay:
        fillers = self.record["fillers"] if self.record["policy"] == "speech" else None
        essay = split_essay(text, essay_language(text, self.record, lang), fillers, self.record.get("segmenter"))
        return essay.ignoring(ignored.spans(text)) if ignored else essay

    def check_essays(self, essays: Sequence[Essay], thresholds: Sequence[float]) -> list[list[Finding]]:
        rows: list[Row] = []
        for number, essay in enumerate(essays):
            columns = {name: iter(values) for name, values in essay.columns.items()}
            for place, sentence in enumerate(essay.sentences):
                measured = {name: list(islice(values, len(sentence.tokens))) for name, values in columns.items()}
                rows.append(measured | {"id": f"{number}.{place}", "document": number, "tokens": sentence.tokens})
        if self.context:
            rows = [row | added for row, added in zip(rows, self.context.of(rows), strict=True)]
        with self._lock:
            if self.columns:
                self._text_features.add_to(rows)
            results = iter(self.predict_rows(rows, min(thresholds, default=None)))
        return [
            essay_findings(essay, islice(results, len(essay.sentences)), threshold, self.class_names)
            for essay, threshold in zip(essays, thresholds, strict=True)
        ]

    def threshold_for(self, precision: float | None = None, *, threshold: float | None = None) -> float:
        """The lowest threshold that had at least this precision on dev; else `threshold`, or the model's own."""
        for name, value in (("--precision", precision), ("--threshold", threshold)):
            if value is not None and not 0 <= value <= 1:
                raise GedprepError(f"{name} must be from 0 to 1, not {value}")
        if precision is None:
            return self.threshold if threshold is None else threshold
        if threshold is not None:
            raise GedprepError("give --threshold or --precision, not both")
        if not (curve := self.record.get("dev_precisions")):
            raise GedprepError("this model has no record of its precision on dev; give --threshold instead")
        if not (enough := [float(at) for at, reached in curve.items() if reached >= precision]):
            raise GedprepError(
                f"no threshold had a precision of {precision} on dev; the best was {max(curve.values())}"
            )
        return min(enough)

    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Each token's probability of the label 1, for lists of tokens that have nothing to do with each other."""
        if self.columns:
            raise GedprepError(f"this model needs more than tokens: the columns {', '.join(self.columns)}")
        return [row.probabilities.tolist() for row in self.predict_rows([{"tokens": tokens} for tokens in sentences])]

    def predict_rows(self, rows: Sequence[Row], suggest_from: float | None = None) -> list[Prediction]:
        """With `suggest_from`, tokens of at least that probability get guesses, if the model has learnt any."""
        suggester = None if suggest_from is None else self.suggester
        # Without other inputs, a sentence that several annotators share is predicted once.
        texts = (tuple(tuple(row.get(name) or ()) for name in (BEFORE, "tokens", AFTER)) for row in rows)
        keys = range(len(rows)) if self.columns else list(texts)
        distinct = [entry for entry in dict(zip(keys, rows, strict=True)).items() if entry[1]["tokens"]]
        distinct.sort(key=lambda entry: sum(map(len, parts_of(entry[1]))))
        at_once = _TOKENS_WITH_STATES_AT_ONCE if suggester else _TOKENS_PREPARED_AT_ONCE
        shares = np.cumsum([len(row["tokens"]) for _, row in distinct]) // at_once
        results = {}
        for _, share in groupby(zip(shares, distinct, strict=True), key=itemgetter(0)):
            batch = dict(entry for _, entry in share)
            with self._lock:
                outputs = self.outputs(list(batch.values()), suggester.layers if suggester else ())
            marked = []
            for (key, row), (classes, states) in zip(batch.items(), outputs, strict=True):
                results[key] = Prediction(error_probabilities(classes), classes[:, 1:].argmax(1) + 1)
                marked.append((row["tokens"], states, results[key].probabilities >= (suggest_from or 0)))
            if suggester:
                for key, guesses in zip(batch, suggester.guesses(marked), strict=True):
                    results[key] = results[key]._replace(guesses=guesses, cutoff=suggester.cutoff)
        return [results.get(key, Prediction(np.zeros(0, np.float32), np.zeros(0, np.int64))) for key in keys]

    @cached_property
    def _text_features(self) -> TextFeatures:
        return TextFeatures(self.columns, self.record.get("feature_steps", ()))


def knows_all_rows(seen: SeenRows | None, record: dict[str, Any]) -> bool:
    """Not if the model, a member of it or one of its teachers was trained elsewhere."""
    return seen is not None and not record.get("has_unknown_rows")


def error_probabilities(class_probabilities: np.ndarray) -> np.ndarray:
    return class_probabilities[:, 1:].sum(1).clip(max=1)


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def by_row(matrix: np.ndarray, lengths: Sequence[int]) -> list[np.ndarray]:
    return np.split(matrix, np.cumsum(lengths)[:-1])
