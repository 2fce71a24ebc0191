"""Labels for pairs in memory."""

import html
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.core.edits import Edit, outermost_first
from gedprep.core.errors import GedprepError
from gedprep.core.label_options import LabelOptions, PairOptions
from gedprep.core.printing import printable
from gedprep.core.remote.boundary import takes_addresses
from gedprep.core.summary import Summary
from gedprep.formats.passages import DEFAULT_ANNOTATOR, Passage, Rewrite, Unannotated
from gedprep.formats.tabular.records import Records
from gedprep.labelling.labeller import label_passages, load_engine
from gedprep.labelling.options import Origin, check_fillers_apply, given_options
from gedprep.labelling.screened_passages import screened_pair
from gedprep.labelling.signatures import init_takes
from gedprep.labelling.taggers import with_model
from gedprep.table.building import LabelledRow
from gedprep.table.groups import is_empty
from gedprep.table.schema import EDIT, declared_type
from gedprep.text.language import other_language
from gedprep.text.tokenizer import split_on_spaces

_PAIRS_AT_ONCE = 512
_TYPES = {name: declared_type(name) for name in ("tokens", "offsets", "labels", "error_types")}
_TYPES["edits"] = pa.list_(pa.struct(list(EDIT)[:4]))


@dataclass(frozen=True, repr=False)
class Annotation(Mapping[str, Any]):
    """What an `Annotator` found. Without a usable correction, `labels`, `error_types` and `edits` are None.

    As a mapping it holds the same in a table's form, with a dict for each offset and edit, which suits `datasets.map`.
    """

    tokens: list[str]
    # Each token's start and end in the source.
    offsets: list[tuple[int, int]]
    labels: list[int | None] | None
    error_types: list[str | None] | None
    # Each has `start` and `end` in tokens, `correction` and `type`.
    edits: list[Edit] | None

    def __getitem__(self, key: str) -> Any:
        value = self._as_in_a_table(key)
        # `Dataset.map` takes a column's type from its first rows, and a list that is empty or all None has none. It
        # also takes a typed array in place of a value, and nothing but its name tells it from any other caller.
        if sys._getframe(1).f_globals.get("__name__") == "datasets.arrow_dataset":
            return pa.array([value], _TYPES[key])
        return value

    def _as_in_a_table(self, key: str) -> Any:
        if key == "offsets":
            return [{"start": start, "end": end} for start, end in self.offsets]
        if key == "edits" and self.edits:
            return [{name: getattr(edit, name) for name in Edit._fields[:4]} for edit in self.edits]
        return vars(self)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_TYPES)

    def __len__(self) -> int:
        return len(_TYPES)

    def __repr__(self) -> str:
        return f"<Annotation {printable(marked_text(self.tokens, self.edits, self.labels))}{self._remark}>"

    def _repr_html_(self) -> str:
        marked = '<del style="background:#f004">{}</del><ins style="background:#0a04">{}</ins><sub> {}</sub>'
        pieces = ([html.escape(text) for text in piece] for piece in _pieces(self.tokens, self.edits or (), ""))
        text = " ".join(marked.format(*piece) if piece[2] else piece[0] for piece in pieces)
        return f"<p>{text}{self._remark}</p>"

    @property
    def _remark(self) -> str:
        """Or it would look like a correct sentence."""
        return " (no labels)" if self.labels is None else ""


class Annotator:
    """Labels a source by its correction, exactly as `label` does, with the model loaded once.

    Without `lang`, a pair is English unless it is surely in another language. It can be pickled, and shared
    between threads.
    """

    @takes_addresses
    @init_takes(PairOptions)
    def __init__(self, lang: str | None = None, policy: str | None = None, **given: Any) -> None:
        """The options are those of `label` that apply to pairs.

        Args:
        """
        self._given = given_options({"lang": lang, "policy": policy, **given})
        self._options = PairOptions(**self._given)
        check_fillers_apply(self._given, [self._options])
        self._origins: dict[str, Origin] = {}
        load_engine(self._origin(self._options.lang).options)

    def __call__(self, source: str, corrected: str | None) -> Annotation:
        """Label one pair.

        Args:
            source: What the learner wrote or said.
            corrected: Its correction, or None if there is none.
        """
        return self.batch([(source, corrected)])[0]

    def batch(self, pairs: Iterable[tuple[str, str | None]]) -> list[Annotation]:
        """One result for each pair, and several times as fast as a call for each.

        Args:
            pairs: Each a source and its correction.
        """
        numbered = enumerate(pairs, 1)
        results: list[Annotation] = []
        while some := list(islice(numbered, _PAIRS_AT_ONCE)):
            rows = label_passages(list(starmap(self._passage, some)), Summary())
            results += (_annotation(row, pair[0]) for row, (_, pair) in zip(rows, some, strict=True))
        return results

    def __repr__(self) -> str:
        return f"Annotator(lang={self._options.lang!r}, policy={self._options.policy!r})"

    def _origin(self, lang: str) -> Origin:
        if lang not in self._origins:
            given: dict[str, Any] = {**self._given, "lang": lang}
            options = with_model(LabelOptions(**given))
            raw = options.tokenize is not False
            normalize = raw if options.normalize is None else options.normalize
            self._origins[lang] = Origin(Records(Path("pairs"), tuple), "", raw, normalize, options=options)
        return self._origins[lang]

    def _passage(self, number: int, pair: Any) -> tuple[Origin, Passage]:
        match pair:
            case [str(source), corrected] if is_empty(corrected) or isinstance(corrected, str):
                recognised = None if "lang" in self._given else other_language([source])
                origin = self._origin(recognised or self._options.lang)
                answer = Unannotated() if is_empty(corrected) else Rewrite(DEFAULT_ANNOTATOR, corrected)
                return origin, screened_pair(Passage("", number, source, [answer], {}), self._options)
        raise GedprepError(f"pair {number} must be a source and a correction, both strings, not {pair!r:.80}")


def _annotation(row: LabelledRow, source: str) -> Annotation:
    offsets = split_on_spaces(row.text).offsets if row.offsets is None else row.offsets
    if prompt := len(source) - len(row.text):
        offsets = [(prompt + start, prompt + end) for start, end in offsets]
    return Annotation(row.tokens, offsets, row.labels, row.error_types, row.edits)


def marked_text(tokens: list[str], edits: list[Edit] | None, labels: list[int | None] | None) -> str:
    if edits is None:
        return " ".join(f"[{token}]" if labels and labels[place] else token for place, token in enumerate(tokens))
    return " ".join(f"[{old} → {new} {kind}]" if kind else old for old, new, kind in _pieces(tokens, edits, "∅"))


def _pieces(tokens: list[str], edits: Iterable[Edit], nothing: str) -> Iterator[tuple[str, str, str]]:
    """The text, its correction and the type; the last two are empty for a token that stands."""
    position = 0
    for edit in sorted(edits, key=lambda edit: outermost_first(edit.start, edit.end)):
        yield from ((token, "", "") for token in tokens[position : edit.start])
        yield " ".join(tokens[edit.start : edit.end]) or nothing, edit.correction or nothing, edit.type or "?"
        position = max(position, edit.end)
    yield from ((token, "", "") for token in tokens[position:])
