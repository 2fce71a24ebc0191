"""From a passage to its rows: tokens, and edits as far as they are known without ERRANT."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from gedprep.core.edits import Edit, apply_edits
from gedprep.core.label_options import LabelOptions
from gedprep.core.summary import Summary
from gedprep.formats.passages import CharacterEdits, Passage, Rewrite, TokenEdits, TokenLabels, reject
from gedprep.labelling.disfluency import marked_tokens
from gedprep.labelling.essays import EditedEssay, OverlappingEdits
from gedprep.labelling.options import MOST_CHARACTERS, Origin
from gedprep.labelling.rewritten_essays import corrected_sentences
from gedprep.table.building import LabelledRow
from gedprep.text import spoken
from gedprep.text.raw_or_tokenised import leaning
from gedprep.text.retokenising import retokenised
from gedprep.text.scripts import LONGEST_RUN, has_long_run
from gedprep.text.tokenizer import Span, Tokenized, fold, split_on_spaces, tokenize, without_placeholders


class Invalid(Exception):
    """Its arguments are the reason and the detail."""


class Draft(NamedTuple):
    row: LabelledRow
    # The corrected tokens, if the edits have yet to be found.
    corrected: list[str] | None = None
    needs_types: bool = False
    # How many tokens the correction reached, if it stops early.
    covered: int | None = None
    # Disfluencies that are known beside those that the rules find.
    known_marks: Sequence[str | None] | None = None


def draft(passage: Passage, origin: Origin, summary: Summary) -> Iterator[Draft]:
    if origin.essays or any(isinstance(each, CharacterEdits) for each in passage.annotations):
        yield from _essay_drafts(passage, origin, summary)
        return
    options, moved = origin.options, None
    offsets: list[Span] | None
    if passage.offsets is not None:
        tokens, offsets = [passage.text[start:end] for start, end in passage.offsets], passage.offsets
    elif origin.raw or origin.marks_disfluency:
        tokens, offsets = _tokens(passage.text, origin)
    else:
        # Spans and labels that a file gives count a placeholder such as `[NONE]` as a token.
        text = passage.text if origin.fixed_tokens else without_placeholders(passage.text)
        if options.spoken:
            (tokens, offsets), moved = spoken.without_fillers(text, options.fillers)
        else:
            tokens = text.split()
            offsets = None if " ".join(tokens) == text else split_on_spaces(text).offsets
    for annotation in passage.annotations:
        row = LabelledRow(
            origin.id_prefix + passage.id, annotation.annotator, passage.text, tokens, offsets, passage.fields
        )
        row.disfluency = marked_tokens(offsets or (), passage.disfluencies) if origin.marks_disfluency else None
        if isinstance(annotation, TokenEdits):
            row.edits = annotation.edits
            if moved is not None:
                shifted = [spoken.shifted_edit(edit, tokens, moved, options.fillers) for edit in row.edits]
                row.edits = [edit for edit in shifted if edit]
                summary.count("edits left out because they concern only filled pauses", times=shifted.count(None))
            yield _with_edits(row, row.edits, options.retype, options, summary)
        elif isinstance(annotation, Rewrite):
            corrected = _corrected_tokens(row, annotation.corrected, origin, summary)
            yield Draft(row, corrected, covered=_covered(row, annotation))
        else:
            if isinstance(annotation, TokenLabels):
                row.labels, row.error_types = annotation.labels, annotation.error_types
            yield Draft(row)


def _essay_drafts(passage: Passage, origin: Origin, summary: Summary) -> Iterator[Draft]:
    options = origin.options
    cut = partial(_tokens, origin=origin)
    compared = fold if origin.normalize else str
    essay = EditedEssay(passage.text, cut, compared, summary, None if origin.literal_edits else options.lang)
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
    sentences = list(essay.sentences(placed, split=origin.essays))
    summary.count("essays split into sentences", times=bool(sentences) and origin.essays)
    if not sentences:
        reason = "nothing but filled pauses" if passage.disfluencies else "empty essay"
        summary.drop(reason, f"{origin.path.name}:{passage.id}")
    sources = [sentence.tokenized.tokens for sentence in sentences]
    rewritten = {
        each.annotator: corrected_sentences(sources, each.corrected, cut(each.corrected))
        for each in annotations
        if isinstance(each, Rewrite) and each.corrected and sentences
    }
    for number, (text, (tokens, offsets), shares, base) in enumerate(sentences):
        marks = None
        if origin.marks_disfluency:
            marks = marked_tokens([(base + start, base + end) for start, end in offsets], passage.disfluencies)
        until = sentences[number + 1].start if number + 1 < len(sentences) else len(passage.text) + 1
        said = [
            comment.text
            for comment in passage.comments
            if comment.start < until and (comment.end > base or comment.start >= base or not number)
        ]
        fields = {**passage.fields, "comments": "\n".join(said)} if said else passage.fields
        for annotation, edits in zip(annotations, shares, strict=True):
            identifier = origin.id_prefix + (f"{passage.id}.{number + 1}" if origin.essays else passage.id)
            row = LabelledRow(identifier, annotation.annotator, text, tokens, offsets, fields, disfluency=marks)
            if isinstance(annotation, CharacterEdits):
                row.edits = edits
                yield _with_edits(row, edits, True, options, summary)
            elif isinstance(annotation, Rewrite):
                corrected = rewritten[row.annotator][number] if annotation.corrected else fluent_tokens(row)
                yield Draft(row, corrected, covered=_covered(row, annotation, base))
            else:
                yield Draft(row)


def _corrected_tokens(row: LabelledRow, text: str | None, origin: Origin, summary: Summary) -> list[str]:
    if text is None or (text == row.text and row.disfluency is None):
        return fluent_tokens(row)
    if not origin.raw and origin.joiners is None:
        return _tokens(text, origin).tokens if origin.options.spoken else without_placeholders(text).split()
    corrected = _raw_tokens(text, origin)
    # Even in a sheet, one side may be tokenised (`I 'm`), and spaCy would then cut the two differently.
    if not origin.raw or (origin.normalize and leaning(row.text) * leaning(text) < 0):
        source = list(map(fold, fluent_tokens(row)))
        return retokenised(source, corrected, origin.joiners or "", origin.options.lang)
    if _hides_spacing(Tokenized(row.tokens, row.offsets or []), corrected):
        summary.count("changes of spacing that tokenising hides, as from `can not` to `cannot`", row.id)
    return corrected.tokens


def _covered(row: LabelledRow, rewrite: Rewrite, base: int = 0) -> int | None:
    """`base` is where the row's text starts in its passage."""
    if rewrite.covers is None:
        return None
    offsets = split_on_spaces(row.text).offsets if row.offsets is None else row.offsets
    return bisect_left(offsets, rewrite.covers - base, key=lambda span: span[0])


def fluent_tokens(row: LabelledRow) -> list[str]:
    return row.tokens if row.disfluency is None else [row.tokens[place] for place in fluent_places(row)]


def fluent_places(row: LabelledRow) -> list[int]:
    return [place for place, mark in enumerate(row.disfluency or ()) if mark is None]


def _hides_spacing(source: Tokenized, corrected: Tokenized) -> bool:
    """Whether two tokens touch on one side and stand apart on the other."""
    touching = [
        {
            pair
            for pair, (first, second) in zip(pairwise(tokens), pairwise(offsets), strict=False)
            if first[1] == second[0]
        }
        for tokens, offsets in (source, corrected)
    ]
    only_one = touching[0] ^ touching[1]
    return bool(only_one) and bool(only_one.intersection(pairwise(source.tokens), pairwise(corrected.tokens)))


def _with_edits(
    row: LabelledRow, edits: list[Edit], needs_types: bool, options: LabelOptions, summary: Summary
) -> Draft:
    if not options.realign:
        return Draft(row, None, needs_types and bool(edits))
    if row.disfluency:
        marked = [Edit(place, place + 1, "") for place, mark in enumerate(row.disfluency) if mark]
        edits = [*marked, *(edit for edit in edits if not all(row.disfluency[edit.start : edit.end] or [None]))]
    corrected = apply_edits(row.tokens, edits)
    summary.count("uncorrected or overlapping edits lost to --realign", times=corrected.spans.count(None))
    return Draft(row, corrected.tokens)


def _tokens(text: str, origin: Origin) -> Tokenized:
    if origin.raw:
        return _raw_tokens(text, origin)
    text = without_placeholders(text)
    return spoken.without_fillers(text, origin.options.fillers)[0] if origin.options.spoken else split_on_spaces(text)


def _raw_tokens(text: str, origin: Origin) -> Tokenized:
    options = origin.options
    if len(text) > MOST_CHARACTERS:
        raise Invalid("too long", f"{len(text):,} characters, where the limit is {MOST_CHARACTERS:,}")
    if has_long_run(text):
        raise Invalid("too long", f"more than {LONGEST_RUN:,} characters without a space")
    if options.finds_disfluencies or origin.marks_disfluency:
        return spoken.spoken_tokens(text, options.lang, options.fillers, options.segmenter)
    return tokenize(text, options.lang, options.segmenter)
