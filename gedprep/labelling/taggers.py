"""Which model gives a run's edits their types."""

from dataclasses import replace
from pathlib import Path

from gedprep.core.addresses import as_addresses
from gedprep.core.errors import GedprepError
from gedprep.core.files import checked_path
from gedprep.core.fingerprints import content_hash
from gedprep.core.label_options import GIVEN, LabelOptions
from gedprep.text.spacy_model import has_spacy_model, model_for, model_version
from gedprep.text.udpipe_model import default_treebank, is_treebank, udpipe_model

SPACY, UDPIPE, NO_TAGGER = "spacy", "udpipe", "none"


def chosen_tagger(options: LabelOptions) -> str | None:
    """As a table records it: spacy, none, a treebank or a file's full path. None for English. Nothing is fetched."""
    tagger = options.tagger
    if options.lang == "en":
        if tagger:
            raise GedprepError("English always gets ERRANT's types; --tagger needs another language, named with --lang")
        return None
    if options.spacy_model and tagger not in (None, SPACY):
        raise GedprepError(f"--spacy-model has no use when the tagger is {tagger}")
    if tagger is None:
        return SPACY if options.spacy_model or has_spacy_model(options.lang) else NO_TAGGER
    if tagger == UDPIPE:
        return default_treebank(options.lang, "--tagger")
    if tagger in (SPACY, NO_TAGGER) or is_treebank(tagger):
        return tagger
    if not checked_path(tagger).is_file():
        raise GedprepError(
            f"the tagger {tagger!r} is not spacy, udpipe, none, a UDPipe treebank or a file; a spaCy model's folder "
            "goes to --spacy-model"
        )
    return as_addresses(str(checked_path(tagger).resolve()))


def with_model(options: LabelOptions) -> LabelOptions:
    """With the tagger chosen and its model fetched. `spacy_model` becomes the model's own folder, if one is used."""
    options = replace(options, tagger=chosen_tagger(options))
    if options.tagger in (None, SPACY):
        return replace(options, spacy_model=model_for(options.lang, options.spacy_model))
    tagger_model(options)
    return options


def tagger_model(options: LabelOptions) -> Path | None:
    """After `with_model`: a spaCy model's folder, a UDPipe model's file, or None."""
    if options.tagger in (None, SPACY, NO_TAGGER, GIVEN):
        return options.spacy_model
    return udpipe_model(str(options.tagger), "--tagger", "--tagger none")


def tagger_version(model: Path) -> dict[str, str]:
    """For the provenance."""
    return model_version(model) if model.is_dir() else {model.name: content_hash(model)}


def types_note(options: LabelOptions) -> str:
    """For the summary of a run outside English."""
    if model := tagger_model(options):
        return f"error types come from the tagger {next(iter(tagger_version(model)))}"
    return "without a tagger, the error types are PUNCT, ORTH, WO, SPELL and OTHER; --tagger udpipe may give more"
