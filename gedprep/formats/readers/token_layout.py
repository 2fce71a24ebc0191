"""Which columns of a token file hold the tokens and the labels, and how its cells are written."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from gedprep.core.classes import CATEGORIES
from gedprep.core.edits import UNCORRECTED_TYPES
from gedprep.core.errors import input_error
from gedprep.core.files import read_lines
from gedprep.formats.sheets.grid import plain_name

BINARY_LABELS = {"c": 0, "0": 0, "-": 0, "i": 1, "1": 1, "na": None}
_TYPE = re.compile(rf"[MRU](:\S+)?|{'|'.join([*CATEGORIES, *UNCORRECTED_TYPES])}")
_TOKEN_HEADINGS = {"token", "tokens", "word", "form"}
_LABEL_HEADINGS = {"label", "labels", "gold", "gold_label"}
_INVERTED_HEADINGS = {"correct", "is_correct", "ok", "grammatical"}
_SAMPLE_LINES, _TITLE_LINES = 5000, 20


class TokenLayout:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        sample = list(islice(read_lines(path, encoding), _SAMPLE_LINES))
        self._delimiter = likeliest_delimiter(sample)
        self._quoted = self._saved_with_quotes(encoding)
        rows = list(map(self.cells, sample))
        # The last line of a title or of column names, or 0.
        self.header_line = _header_line(rows)
        names = list(map(plain_name, rows[self.header_line - 1])) if self.header_line else []
        rows = list(filter(None, rows[self.header_line :]))
        numbered = all(len(row) > 2 and row[0].isdigit() for row in rows)
        self.token = next((place for place, name in enumerate(names) if name in _TOKEN_HEADINGS), int(numbered))
        # None for a file of tokens alone.
        self.label = self._label_column(names, rows) if any(len(row) > 1 for row in rows) else None

    def cells(self, line: str) -> list[str]:
        return split_cells(line, self._delimiter, self._quoted)

    def _label_column(self, names: list[str], rows: list[list[str]]) -> int:
        """The one so named, else the last or the one after the token."""
        if named := [place for place, name in enumerate(names) if name in _LABEL_HEADINGS]:
            return named[0]
        columns = {place: [cell(row, place) for row in rows] for place in (-1, self.token + 1)}
        # A column of mere 0 and 1 may be a feature.
        fit = {place: (sum(map(is_label, values)), not set(values) <= {"0", "1"}) for place, values in columns.items()}
        if len(set(fit.values())) == 1 and columns[-1] != columns[self.token + 1]:
            problem = "two columns could hold the labels; keep one, or add a header with `token` and `label`"
            raise input_error(self._path, None, problem)
        place = max(fit, key=fit.__getitem__)
        if cell(names, place) in _INVERTED_HEADINGS and not fit[place][1]:
            problem = f"the column {names[place]!r} suggests that 1 means correct, but here 1 means incorrect"
            raise input_error(self._path, self.header_line, f"{problem}; write c and i, or name it `label`")
        return place

    def _saved_with_quotes(self, encoding: str | None) -> bool:
        """A spreadsheet quotes every cell that holds a quote or a comma. To a script, a quote is just a token."""
        one = rf'(?:"(?:[^"]|"")*+"|[^"{self._delimiter}]*+)'
        well_quoted = re.compile(rf"{one}(?:{self._delimiter}{one})*")
        evidence = False
        for line in read_lines(self._path, encoding):
            if '"' in line:
                if not well_quoted.fullmatch(line.strip(" \n")):
                    return False
                evidence |= line.count('"') > 2 or re.search(r'"[^"]*[,;]"', line) is not None
        return evidence


def likeliest_delimiter(lines: Sequence[str]) -> str:
    if any("\t" in line for line in lines):
        return "\t"
    return max(",; ", key=lambda mark: sum(has_label(split_cells(line, mark, False), mark) for line in lines))


def split_cells(line: str, delimiter: str, quoted: bool) -> list[str]:
    """Without the empty cells at the end, and so an empty list between sentences."""
    line = line[:100_000].strip(" \n\ufeff")
    if quoted and '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split() if delimiter == " " else line.split(delimiter)
        # The token may itself be the comma.
        cells = [delimiter, *cells[2:]] if delimiter in ",;" and cells[:2] == ["", ""] and any(cells) else cells
    cells = [text.strip() for text in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def cell(cells: list[str], place: int) -> str:
    """Empty if the row is too short. A lone cell is a token, not the last column."""
    return cells[place] if len(cells) > (1 if place < 0 else place) else ""


def is_label(value: str) -> bool:
    return value.lower() in BINARY_LABELS or _TYPE.fullmatch(value) is not None


def has_label(cells: list[str], delimiter: str = "\t") -> bool:
    # Running text is full of `I`.
    return any(is_label(text.strip('"')) for text in (cells[1:][-1:] if delimiter == " " else cells[1:]))


def _header_line(rows: list[list[str]]) -> int:
    """A title stands apart and has no label."""
    last = 0
    for line, cells in enumerate(rows[:_TITLE_LINES], 1):
        if has_label(cells):
            return last
        names = set(map(plain_name, cells))
        if names & _TOKEN_HEADINGS and names & _LABEL_HEADINGS:
            return line
        if not cells or (len(cells) > 1 and names & _TOKEN_HEADINGS):
            last = line
    return 0
