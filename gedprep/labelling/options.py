"""The options of `label` as they apply to its inputs, and the limits on those."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath
from gedprep.core.label_options import GIVEN, LabelOptions, LabelSettings
from gedprep.core.options import declared
from gedprep.core.policies import POLICIES
from gedprep.formats.passages import PassageReader
from gedprep.formats.tabular.records import Source
from gedprep.labelling.taggers import with_model

# Tokens on either side of a pair that has to be aligned or typed, by engine.
MOST_TOKENS = {"fast": 2000, "errant": 300}
# Of raw text.
MOST_CHARACTERS = 500_000


def options_for_rewrites(settings: LabelSettings, lang: str | None, spacy_model: StrPath | None) -> LabelOptions:
    """To label a system's rewrites as a row of the gold was labelled. A `lang` that the user gave wins."""
    recorded = settings.recorded()
    if settings.policy not in POLICIES:
        del recorded["policy"]
    if settings.tagger == GIVEN or lang not in (None, settings.lang):
        del recorded["tagger"]
    options = LabelOptions(**recorded, spacy_model=spacy_model)
    return with_model(replace(options, lang=lang or settings.lang))


def given_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """None leaves an option to its default, or to what the input shows."""
    return {name: value for name, value in arguments.items() if value is not None}


def check_fillers_apply(given: Mapping[str, Any], settings: Iterable[LabelSettings]) -> None:
    if "fillers" in given and not any(each.spoken for each in settings):
        raise GedprepError("--fillers needs --policy speech")


def check_applicable(options: LabelOptions, readers: Sequence[PassageReader]) -> None:
    """A flag that did nothing would leave the user believing that it had."""
    for option in declared(options):
        obeyed = any(option.name in reader.flags for reader in readers)
        if option.applies_to and getattr(options, option.name) and not obeyed:
            raise GedprepError(f"{option.flag} applies only to {option.applies_to}")
    if options.tokenize and all(reader.fixed_tokens for reader in readers):
        raise GedprepError(f"--tokenize cannot apply to {readers[0].path}: its annotation counts its own tokens")
    if options.segmenter and (options.tokenize is False or all(reader.fixed_tokens for reader in readers)):
        raise GedprepError("--segmenter cuts raw text, and this text is tokenised")
    needs_edits = options.policy != "default" or options.retype or options.realign
    needs_edits = needs_edits or options.ignore_punct_case or options.finds_disfluencies
    for reader in readers:
        if needs_edits and reader.gives_labels:
            raise GedprepError(
                f"{reader.path} gives labels, not edits, so --policy, --retype, --realign, --disfluencies and "
                "--ignore-punct-case cannot apply to it"
            )


@dataclass(frozen=True)
class Origin:
    """What a worker needs to know about one input, or about those of its rows that are labelled alike."""

    path: Source
    id_prefix: str
    raw: bool
    normalize: bool
    essays: bool = False
    literal_edits: bool = False
    marks_disfluency: bool = False
    fixed_tokens: bool = False
    # If the source is tokenised and its corrections are raw: the marks that the source leaves inside a word.
    joiners: str | None = None
    options: LabelOptions = field(kw_only=True)

    def __getstate__(self) -> dict[str, Any]:
        """A worker reads no input, but on a cluster it would fetch each `Path` that it is sent."""
        options = copy(self.options)
        vars(options).update(source=None, corrected=(), audio_root=None)
        return vars(self) | {
            "path": PurePath(self.path) if isinstance(self.path, Path) else self.path,
            "options": options,
        }
