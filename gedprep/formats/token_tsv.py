"""Reading token labels: a token and its label on each line, and a blank line after each sentence."""

import csv
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

from gedprep.classes import CATEGORIES
from gedprep.edits import UNCORRECTED_TYPES
from gedprep.files import read_lines
from gedprep.formats.delimited import plain_name
from gedprep.formats.passages import DEFAULT_ANNOTATOR, Passage, Reader, ReadOptions, TokenLabels, Unannotated
from gedprep.summary import Summary

MASKED = "NA"
_BINARY = {"c": 0, "0": 0, "-": 0, "correct": 0, "i": 1, "1": 1, "incorrect": 1, MASKED.lower(): None}
_TYPE = re.compile(rf"[MRU](:\S+)?|{'|'.join([*CATEGORIES, *UNCORRECTED_TYPES])}")
_TOKEN_HEADINGS = {"token", "tokens", "word", "form"}
_SAMPLE_LINES = 5000


class TokenTsvReader(Reader):
    fixed_tokens = True
    gives_labels = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        lines = (line for line in read_lines(path, options.encoding) if line.strip())
        sample = list(islice(lines, _SAMPLE_LINES))
        labelled, self._delimiter, self._column = _layout(sample)
        self._unlabelled = not labelled and all(len(line.split()) == 1 for line in sample)
        self._quoted = self._saved_with_quotes()

    @staticmethod
    def recognises(path: Path, opening: list[str], options: ReadOptions) -> bool:
        labelled, delimiter, _ = _layout(opening)
        rows = [_cells(line, delimiter, False) for line in opening]
        if options.columns or any(
            len(row) > 1 and "source" in (plain_name(cell.strip('"')) for cell in row) and not _has_label(row)
            for row in rows
        ):
            return False
        one_word = sum(len(row[0].split()) == 1 for row in rows if row)
        return 2 * min(labelled, one_word) > sum(map(bool, rows))

    def passages(self, summary: Summary) -> Iterator[Passage]:
        for ordinal, rows in enumerate(self._sentences(summary), 1):
            if problem := next(filter(None, (self._problem(*row) for row in rows)), None):
                record = "\n".join("\t".join(cells) for _, cells in rows)
                self.reject(summary, problem[0], "invalid token line", problem[1], record)
                continue
            tokens = [cells[0].replace('\\"', '"') for _, cells in rows]
            ends = accumulate(len(token) + 1 for token in tokens)
            offsets = [(end - 1 - len(token), end - 1) for token, end in zip(tokens, ends, strict=True)]
            yield Passage(str(ordinal), rows[0][0], " ".join(tokens), [self._annotation(rows)], {}, offsets)

    def _annotation(self, rows: list[tuple[int, list[str]]]) -> TokenLabels | Unannotated:
        if self._unlabelled:
            return Unannotated()
        values = [cells[self._column] for _, cells in rows]
        labels = [_BINARY.get(value.lower(), 1) for value in values]
        return TokenLabels(DEFAULT_ANNOTATOR, labels, [None if value.lower() in _BINARY else value for value in values])

    def _problem(self, line: int, cells: list[str]) -> tuple[int, str] | None:
        if not cells[0]:
            return line, "the token is empty"
        if self._unlabelled:
            return (line, "a label follows tokens that had none") if len(cells) > 1 else None
        if len(cells) < 2 or not _is_label(cells[self._column]):
            found = repr(cells[self._column][:40]) if len(cells) > 1 else "none"
            return line, f"the label must be c, i, 0, 1, {MASKED} or an ERRANT type, but is {found}"
        return None

    def _sentences(self, summary: Summary) -> Iterator[list[tuple[int, list[str]]]]:
        rows: list[tuple[int, list[str]]] = []
        header = self._header_line()
        for line, text in enumerate(read_lines(self.path, self.options.encoding), 1):
            cells = _cells(text, self._delimiter, self._quoted)
            if cells and line <= header:
                summary.count("title or header lines skipped", f"{self.path.name}, line {line}")
            elif cells:
                rows.append((line, cells))
            elif rows:
                yield rows
                rows = []
        if rows:
            yield rows

    def _header_line(self) -> int:
        """The last line of a title or of column names, or 0. A title stands apart and has no label."""
        last = 0
        for line, text in enumerate(islice(read_lines(self.path, self.options.encoding), 20), 1):
            cells = _cells(text, self._delimiter, self._quoted)
            if _has_label(cells):
                return last
            if not cells or (len(cells) > 1 and plain_name(cells[0]) in _TOKEN_HEADINGS):
                last = line
        return 0

    def _saved_with_quotes(self) -> bool:
        """A spreadsheet quotes every cell that holds a quote or a comma. To a script, a quote is just a token."""
        cell = rf'(?:"(?:[^"]|"")*+"|[^"{self._delimiter}]*+)'
        well_quoted = re.compile(rf"{cell}(?:{self._delimiter}{cell})*")
        evidence = False
        for line in read_lines(self.path, self.options.encoding):
            if '"' in line:
                if not well_quoted.fullmatch(line.strip(" \n")):
                    return False
                evidence |= line.count('"') > 2 or re.match(r'"[^"]*[,;]', line) is not None
        return evidence


def _layout(lines: list[str]) -> tuple[int, str, int]:
    """The delimiter and the column, the last or the second, under which most lines have a label; and how many do."""
    layouts = []
    for delimiter in "\t" if any("\t" in line for line in lines) else ",; ":
        rows = [row for line in lines if len(row := _cells(line, delimiter, False)) > 1]
        # In running text, the second word is often `I`.
        for column in (-1,) if delimiter == " " else (-1, 1):
            layouts.append((sum(_is_label(row[column].strip('"')) for row in rows), delimiter, column))
    return max(layouts, key=lambda layout: layout[0])


def _cells(line: str, delimiter: str, quoted: bool) -> list[str]:
    """Without the empty cells at the end, and so an empty list between sentences."""
    line = line[:100_000].strip(" \n\ufeff")
    if quoted and '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        # The token may itself be the comma.
        cells = line.split() if delimiter == " " else line.split(delimiter)
        cells = [delimiter, *cells[2:]] if delimiter in ",;" and cells[:2] == ["", ""] and any(cells) else cells
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_label(value: str) -> bool:
    return value.lower() in _BINARY or _TYPE.fullmatch(value) is not None


def _has_label(cells: list[str]) -> bool:
    return len(cells) > 1 and (_is_label(cells[1]) or _is_label(cells[-1]))
