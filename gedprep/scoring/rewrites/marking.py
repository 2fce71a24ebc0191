"""From answers to edits and labels on the gold's tokens, by the engine and the policy that made the gold's own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from gedprep.core.errors import GedprepError
from gedprep.core.label_options import LabelOptions, LabelSettings
from gedprep.labelling.options import MOST_TOKENS
from gedprep.labelling.rewrites import label_rewrites
from gedprep.labelling.rewritten_essays import corrected_sentences
from gedprep.screening import SlipError, Verdict, rules, screen_all
from gedprep.screening.rules import Rule
from gedprep.table import Row
from gedprep.table.label_record import LabelRecord
from gedprep.text.retokenising import retokenised
from gedprep.text.scripts import has_long_run
from gedprep.text.spacing import detokenize
from gedprep.text.spoken import spoken_tokens
from gedprep.text.tokenizer import Tokenized, fold, tokenize

# Aligning an essay takes memory that grows with the square of its length.
MOST_ESSAY_TOKENS = 20_000
_MOST_CHARACTERS = 10 * MOST_ESSAY_TOKENS


class Answer(NamedTuple):
    # One gold row for the sentence, or for each of an essay's.
    rows: list[Row]
    text: str | None
    # Its line or key, for messages.
    place: str

    @property
    def source(self) -> str:
        return " ".join(map(source_text, self.rows))


class MarkedAnswer(NamedTuple):
    id: str
    # As a `System` keeps it.
    answer: Row
    # The screening rules that applied to it.
    rules: list[Rule]


class _Pair(NamedTuple):
    row: Row
    source: list[str]
    # None if there is no change to score.
    rewrite: list[str] | None
    rules: list[Rule]


@dataclass
class Marker:
    """A worker. What screening leaves out counts as no change, unless `keep_unusable`."""

    system_name: str
    record: LabelRecord
    # For each of the record's variants.
    options: Mapping[LabelSettings, LabelOptions]
    joiners: str
    keep_unusable: bool

    def load(self) -> None:
        """The engine is loaded by the first batch that changes anything."""

    def __call__(self, batch: list[Answer]) -> list[MarkedAnswer]:
        by_settings: dict[LabelSettings, list[_Pair]] = defaultdict(list)
        for answer, verdict in zip(batch, self._verdicts(batch), strict=True):
            settings = self.record.of_row(answer.rows[0])
            by_settings[settings] += self._pairs(answer, verdict, self.options[settings])
        return [marked for settings, pairs in by_settings.items() for marked in _marked(pairs, self.options[settings])]

    def _verdicts(self, batch: list[Answer]) -> list[Verdict]:
        pairs = [(answer.source, answer.text or "") for answer in batch]
        try:
            return screen_all(pairs, stop_at_slip=not self.keep_unusable)
        except SlipError as slip:
            raise GedprepError(f"{self.system_name}: from {batch[slip.index].place} on, {slip.ADVICE}") from None

    def _pairs(self, answer: Answer, verdict: Verdict, options: LabelOptions) -> list[_Pair]:
        sources = [list(map(fold, row["tokens"])) for row in answer.rows]
        text = answer.text if self.keep_unusable else verdict.text
        rewrites = None
        if answer.text is None:
            verdict = Verdict(None, rules.NO_ANSWER)
        elif _is_too_long(answer.text, MOST_TOKENS[options.engine] * len(sources)):
            verdict = Verdict(None, rules.TOO_LONG)
        elif text is not None:
            rewrites = self._rewrites(sources, text, options)
            verdict = verdict if rewrites else Verdict(None, rules.TOO_LONG)
        pairs: list[_Pair] = []
        end = -1
        for row, source, rewrite in zip_longest(answer.rows, sources, rewrites or ()):
            end += len(source_text(row)) + 1
            applied = [rules.UNWRAPPED] if verdict.is_unwrapped and not pairs else []
            # Of an essay that stops early, only the last sentences are cut off.
            if verdict.rule and (verdict.covers is None or verdict.covers < end):
                applied.append(verdict.rule)
            if rewrite and rewrite != source and max(len(source), len(rewrite)) > MOST_TOKENS[options.engine]:
                rewrite, applied = None, [rules.TOO_LONG]
            pairs.append(_Pair(row, source, rewrite, applied))
        return pairs

    def _rewrites(self, sources: list[list[str]], text: str, options: LabelOptions) -> list[list[str]] | None:
        """The tokens that stand for each sentence. None if there are too many."""
        whole = [token for source in sources for token in source]
        if text == " ".join(whole):
            return sources
        if options.finds_disfluencies:
            cut = spoken_tokens(text, options.lang, options.fillers, options.segmenter)
        else:
            cut = tokenize(text, options.lang, options.segmenter)
        if len(cut.tokens) > MOST_ESSAY_TOKENS:
            return None
        rewrite = retokenised(whole, cut, self.joiners, options.lang)
        if len(sources) == 1:
            return [rewrite]
        # Spaced by rule, so that the answer's own spacing cannot move a boundary.
        spaced, offsets = detokenize(rewrite)
        return corrected_sentences(sources, spaced, Tokenized(rewrite, offsets))


def source_text(row: Row) -> str:
    """As `label` screened it, if the table says."""
    return row.get("text") or " ".join(row["tokens"])


def _is_too_long(text: str, most_tokens: int) -> bool:
    return len(text) > _MOST_CHARACTERS or len(text.split()) > most_tokens or has_long_run(text)


def _marked(pairs: list[_Pair], options: LabelOptions) -> Iterator[MarkedAnswer]:
    rows = label_rewrites([pair.row for pair in pairs], [pair.rewrite for pair in pairs], options)
    for pair, row in zip(pairs, rows, strict=True):
        edits = [edit[:4] for edit in row.edits or ()]
        answer = {"predictions": row.labels, "predicted_types": row.error_types, "proposed": edits}
        yield MarkedAnswer(pair.row["id"], answer, pair.rules)
