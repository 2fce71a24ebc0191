"""What the `speech` policy does to tokens and edits."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from gedprep.core.classes import ERRANT_TYPES, type_operation
from gedprep.core.edits import Edit
from gedprep.text.scripts import has_unspaced
from gedprep.text.tokenizer import Span, Tokenized, fold, split_on_spaces, tokenize
from gedprep.text.transcript import MARKUP, said_words, spoken_offsets

_SENTENCE_PUNCTUATION = re.compile(r"[.,!?;:…。，、！？；：]+")
_CLITICS = frozenset({"'s", "n't", "'re", "'ve", "'ll", "'d", "'m"})
_FUSED = frozenset({("gon", "na"), ("wan", "na"), ("got", "ta")})
_JOINERS = frozenset("-‐‑'/")


def spoken_tokens(text: str, lang: str, fillers: Sequence[str], segmenter: str | None = None) -> Tokenized:
    """The tokens of a raw transcript, without its filled pauses, and with markup and partial words left whole."""
    offsets = spoken_offsets(text, fillers, lambda said: tokenize(said, lang, segmenter).offsets)
    return Tokenized([text[start:end] for start, end in offsets], offsets)


def without_fillers(text: str, fillers: Sequence[str]) -> tuple[Tokenized, list[int]]:
    """The same for tokenised text; and, for each boundary between its tokens, where that boundary is now."""
    said = said_words(text, fillers)
    offsets = split_on_spaces(text).offsets
    stays = [not said[start:end].isspace() for start, end in offsets]
    kept = [span for span, stay in zip(offsets, stays, strict=True) if stay]
    return Tokenized([text[start:end] for start, end in kept], kept), list(accumulate(stays, initial=0))


def shifted_edit(edit: Edit, tokens: list[str], moved: list[int], fillers: Sequence[str]) -> Edit | None:
    """The edit on `tokens`, which have lost their fillers. None if it concerned only those."""
    start, end = moved[edit.start], moved[edit.end]
    correction = without_fillers(" ".join(edit.correction_tokens), fillers)[0].tokens
    if end - start == edit.end - edit.start and correction == edit.correction_tokens:
        return edit._replace(start=start, end=end)
    if start == end if edit.uncorrected else tokens[start:end] == correction:
        return None
    edit = edit._replace(start=start, end=end, correction=" ".join(correction))
    if edit.type and type_operation(edit.type) not in (None, edit.operation):
        retyped = edit.operation + edit.type[1:]
        lost_category = edit.type in ERRANT_TYPES and retyped not in ERRANT_TYPES
        edit = edit._replace(type=f"{edit.operation}:OTHER" if lost_category else retyped)
    return edit


def written_words(tokens: Sequence[str], offsets: Sequence[Span], raw: bool) -> Iterator[range]:
    """The runs of tokens that are pieces of one written word, such as `it 's` and `well - known`."""
    forms = [fold(token).lower() for token in tokens]

    def touches_previous(index: int) -> bool:
        return 0 < index < len(forms) and offsets[index - 1][1] == offsets[index][0]

    def is_piece(index: int) -> bool:
        if forms[index] in _JOINERS:
            inside = touches_previous(index) and touches_previous(index + 1)
            return inside and _is_word(forms[index - 1]) and _is_word(forms[index + 1])
        return _is_word(forms[index]) and not MARKUP.fullmatch(forms[index]) and not has_unspaced(forms[index])

    def continues(index: int) -> bool:
        if raw:
            return touches_previous(index) and is_piece(index - 1) and is_piece(index)
        pair = (forms[index - 1], forms[index])
        return (pair[1] in _CLITICS and _is_word(pair[0])) or pair in _FUSED

    start = 0
    for index in range(1, len(forms) + 1):
        if index == len(forms) or not continues(index):
            if index - start > 1:
                yield range(start, index)
            start = index


def is_only_written(edit: Edit, tokens: Sequence[str]) -> bool:
    """Whether the edit does no more than add sentence punctuation and change case."""
    if edit.uncorrected:
        return False
    # By pieces, since the tokeniser leaves the full stop on `Mr.` and `I.`.
    said = _pieces(tokens[edit.start : edit.end])[::-1]
    for piece in _pieces(edit.correction_tokens):
        if said and piece.replace(".", "") == said[-1].replace(".", "") and piece.count(".") >= said[-1].count("."):
            said.pop()
        elif not _SENTENCE_PUNCTUATION.fullmatch(piece):
            return False
    return not said


def _pieces(tokens: Sequence[str]) -> list[str]:
    """Words and marks. A full stop within `u.s` stays in its word, and one within a number becomes part of it."""
    text = re.sub(r"(?<=\d)\.(?=\d)", "·", fold(" ".join(tokens)).casefold())
    return re.sub(r"(?<=\w)\.(?!\w)", " .", text).split()


def tidies_after_filler(edit: Edit, text: str, tokens: Sequence[str], offsets: Sequence[Span]) -> bool:
    """Whether the edit only drops a comma beside a filler, or hands a filler's capital on to the next word."""
    if edit.end != edit.start + 1 or edit.uncorrected:
        return False
    token, (start, end) = tokens[edit.start], offsets[edit.start]
    # Only fillers stand between tokens.
    before = text[offsets[edit.start - 1][1] if edit.start else 0 : start].strip()
    after = text[end : offsets[edit.end][0] if edit.end < len(offsets) else None].strip()
    if edit.correction_tokens == [token[0].upper() + token[1:]]:
        return before[:1].isupper()
    return token == "," and not edit.correction_tokens and bool(before or after)


def _is_word(form: str) -> bool:
    return any(map(str.isalnum, form))
