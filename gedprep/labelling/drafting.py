"""From a passage to its rows: tokens, and edits as far as they are known without ERRANT."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gedprep.core.edits import Edit, apply_edits
from gedprep.core.summary import Summary
from gedprep.formats.passages import CharacterEdits, Passage, Rewrite, TokenEdits, TokenLabels, reject
from gedprep.labelling import spoken
from gedprep.labelling.essays import Essay, OverlappingEdits
from gedprep.labelling.options import LONGEST_RUN, MOST_CHARACTERS, LabelOptions, Origin
from gedprep.table.building import Row
from gedprep.text.tokenizer import Span, Tokenized, fold, split_on_spaces, tokenize

_LONG_RUN = re.compile(rf"(?<!\S)\S{{{LONGEST_RUN + 1}}}")


class Invalid(Exception):
    """Its arguments are the reason and the detail."""


class Draft(NamedTuple):
    row: Row
    # The corrected tokens, if the edits have yet to be found.
    corrected: list[str] | None = None
    needs_types: bool = False


def draft(passage: Passage, origin: Origin, options: LabelOptions, summary: Summary) -> Iterator[Draft]:
    if origin.essays:
        yield from _essay_drafts(passage, origin, options, summary)
        return
    moved = None
    offsets: list[Span] | None
    if passage.offsets is not None:
        tokens, offsets = [passage.text[start:end] for start, end in passage.offsets], passage.offsets
    elif origin.raw:
        tokens, offsets = _tokens(passage.text, origin, options)
    elif options.rules.spoken:
        (tokens, offsets), moved = spoken.without_fillers(passage.text, options.fillers)
    else:
        tokens = passage.text.split()
        offsets = None if " ".join(tokens) == passage.text else split_on_spaces(passage.text).offsets
    for annotation in passage.annotations:
        row = Row(origin.id_prefix + passage.id, annotation.annotator, passage.text, tokens, offsets, passage.fields)
        if isinstance(annotation, TokenEdits):
            row.edits = annotation.edits
            if moved is not None:
                shifted = [spoken.shifted_edit(edit, tokens, moved, options.fillers) for edit in row.edits]
                row.edits = [edit for edit in shifted if edit]
                summary.count("edits left out because they concern only filled pauses", times=shifted.count(None))
            yield _with_edits(row, row.edits, options.retype, options, summary)
        elif isinstance(annotation, Rewrite):
            plain = not origin.raw and not options.rules.spoken
            yield Draft(
                row, annotation.corrected.split() if plain else _tokens(annotation.corrected, origin, options)[0]
            )
        else:
            if isinstance(annotation, TokenLabels):
                row.labels, row.error_types = annotation.labels, annotation.error_types
            yield Draft(row)


def _essay_drafts(passage: Passage, origin: Origin, options: LabelOptions, summary: Summary) -> Iterator[Draft]:
    cut = partial(_tokens, origin=origin, options=options)
    essay = Essay(passage.text, cut, fold if origin.normalize else str, summary)
    annotations, placed = [], []
    for annotation in passage.annotations:
        try:
            placed.append(essay.place(annotation.edits) if isinstance(annotation, CharacterEdits) else [])
            annotations.append(annotation)
        except OverlappingEdits as error:
            skip = options.skip_invalid or annotation.annotator not in (options.annotator or [annotation.annotator])
            reason = "an annotator's essay with corrections that overlap"
            reject(
                summary,
                skip,
                origin.path,
                passage.line,
                reason,
                str(error),
                {"text": passage.text, "edits": annotation},
            )
    sentences = list(essay.sentences(placed))
    summary.count("essays split into sentences", times=bool(sentences))
    if not sentences:
        summary.drop("empty essay", f"{origin.path.name}:{passage.id}")
    for number, (text, (tokens, offsets), shares) in enumerate(sentences, 1):
        for annotation, edits in zip(annotations, shares, strict=True):
            identifier = f"{origin.id_prefix}{passage.id}.{number}"
            row = Row(identifier, annotation.annotator, text, tokens, offsets, passage.fields)
            if isinstance(annotation, CharacterEdits):
                row.edits = edits
                yield _with_edits(row, edits, True, options, summary)
            else:
                yield Draft(row)


def _with_edits(row: Row, edits: list[Edit], needs_types: bool, options: LabelOptions, summary: Summary) -> Draft:
    if not options.realign:
        return Draft(row, None, needs_types and bool(edits))
    corrected = apply_edits(row.tokens, edits)
    summary.count("uncorrected or overlapping edits lost to --realign", times=corrected.spans.count(None))
    return Draft(row, corrected.tokens)


def _tokens(text: str, origin: Origin, options: LabelOptions) -> Tokenized:
    if not origin.raw:
        return spoken.without_fillers(text, options.fillers)[0] if options.rules.spoken else split_on_spaces(text)
    if len(text) > MOST_CHARACTERS:
        raise Invalid("too long", f"{len(text):,} characters, where the limit is {MOST_CHARACTERS:,}")
    if len(text) > LONGEST_RUN and _LONG_RUN.search(text):
        raise Invalid("too long", f"more than {LONGEST_RUN:,} characters without a space")
    if options.rules.spoken:
        return spoken.spoken_tokens(text, options.lang, options.fillers)
    return tokenize(text, options.lang)
