"""The text to put errors into: files of plain text, and the corrected side of tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from gedprep.core.edits import apply_edits, edits_from_cell
from gedprep.core.errors import input_error
from gedprep.core.summary import Summary
from gedprep.core.text_files import read_lines
from gedprep.formats.corpus_files import CorpusFile
from gedprep.table import Row, Selection, TableSource, is_table
from gedprep.table.groups import GROUP_COLUMNS, group_of
from gedprep.text import spoken
from gedprep.text.language import language_name, other_language
from gedprep.text.moses import rejoined
from gedprep.text.sentences import sentence_starts
from gedprep.text.tokenizer import plain_spaces, tokenize

MOST_LINE_CHARACTERS, LONGEST_RUN, MOST_TOKENS = 500_000, 1000, 2000
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{LONGEST_RUN + 1}}}")
_TAGGED = re.compile(r"\s*(?>(\S+/[^\s/]+\s+){3,})")
_ANNOTATED = re.compile(r"\.(m2|jsonl?|csv|tsv|xml|xlsx|docx|conllu?)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


class CleanText(NamedTuple):
    """A line of a file, or a row of a table, which then has tokens already."""

    document: str
    text: str
    tokenized: bool


def is_text(source: TableSource) -> bool:
    if isinstance(source, str | PathLike) and not Path(source).is_file():
        return Path(source).suffix.lower() != ".parquet" and not any(Path(source).glob("*.parquet"))
    return not is_table(source)


def check_plain(file: CorpusFile) -> None:
    if _ANNOTATED.search(file.name.name):
        raise input_error(file.name, None, "this is not plain text; `gedprep label` makes a table of it, which will do")


def check_english(source: CorpusFile | Selection, encoding: str | None) -> None:
    name, stated = (
        (source.name, None) if isinstance(source, CorpusFile) else (source.table.name, source.table.recorded_lang)
    )
    texts = (passage.text for passage in passages(source, encoding, Summary()))
    if lang := other_language(texts) if stated in (None, "xx", "en") else stated:
        problem = f"it is in {language_name(lang)}, and the built-in errors are English"
        raise input_error(name, None, f"{problem}; give --like a table of errors in its language")


def passages(source: CorpusFile | Selection, encoding: str | None, summary: Summary) -> Iterator[CleanText]:
    if isinstance(source, CorpusFile):
        with source.open() as stream:
            for number, line in enumerate(read_lines(source.name, encoding, stream), 1):
                if not line.isspace():
                    yield CleanText(f"{source.name.name}:{number}", line, False)
        return
    for row in source.rows(
        name for name in (*GROUP_COLUMNS, "tokens", "edits", "labels") if name in source.table.columns
    ):
        if not is_checked(row):
            summary.drop("the row has tokens without labels, which may be errors")
        elif (clean := _corrected(row)) is None:
            summary.drop("the row has an error with no correction")
        else:
            yield CleanText(group_of(row)[1], " ".join(clean), True)


def is_checked(row: Row) -> bool:
    """Whether someone has looked for errors in all of the row."""
    if "labels" not in row:
        return row.get("edits") is not None
    return row["labels"] is not None and None not in row["labels"]


def _corrected(row: Row) -> list[str] | None:
    if row.get("edits") is None:
        return row["tokens"] if not any(row["labels"]) else None
    tokens, spans = apply_edits(row["tokens"], edits_from_cell(row["edits"]))
    return None if None in spans else tokens


@dataclass(frozen=True)
class Cutter:
    """Cuts text into sentences and tokens, as `label` would have."""

    lang: str
    segmenter: str | None
    tokenize: bool
    rejoin: bool
    # None unless the policy is for speech.
    fillers: Sequence[str] | None

    def __call__(self, passages: Sequence[CleanText], summary: Summary) -> Iterator[list[list[str]]]:
        """The sentences of each passage."""
        texts = [plain_spaces(passage.text) for passage in passages]
        joined = rejoined(pa.array(texts)).to_pylist() if self.rejoin else texts
        for passage, text, whole in zip(passages, texts, joined, strict=True):
            yield list(self._usable(passage, text if passage.tokenized else whole, summary))

    def _usable(self, passage: CleanText, text: str, summary: Summary) -> Iterator[list[str]]:
        if len(text) > MOST_LINE_CHARACTERS or _LONG_RUN.search(text):
            reason = f"a line of over {MOST_LINE_CHARACTERS:,} characters, or {LONGEST_RUN:,} without a space"
            summary.drop(reason, passage.document)
        elif not passage.tokenized and _TAGGED.fullmatch(f"{text} "):
            summary.drop("a line of word/tag pairs; take the tags off first")
        else:
            for tokens in self._sentences(text, self.tokenize and not passage.tokenized):
                if 0 < len(tokens) <= MOST_TOKENS:
                    yield tokens
                else:
                    summary.drop(f"over {MOST_TOKENS:,} tokens" if tokens else "no tokens", passage.document)

    def _sentences(self, text: str, raw: bool) -> list[list[str]]:
        if not raw:
            return [text.split() if self.fillers is None else spoken.without_fillers(text, self.fillers)[0].tokens]
        if self.fillers is None:
            cut = tokenize(text, self.lang, self.segmenter)
        else:
            cut = spoken.spoken_tokens(text, self.lang, self.fillers, self.segmenter)
        return [cut.tokens[start:end] for start, end in pairwise([0, *sentence_starts(text, cut), len(cut.tokens)])]
