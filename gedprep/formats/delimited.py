"""Sheets of named columns, in CSV, TSV or JSON lines, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from gedprep.errors import GedprepError, input_error
from gedprep.files import MAX_LINE_CHARACTERS, read_lines
from gedprep.formats.json_lines import as_text, field_types, read_objects
from gedprep.summary import Summary

HEADER_SEARCH_LINES = 50
# In a sheet of ours, this column names the row's cells to which `spreadsheet_safe` added an apostrophe, between pipes.
ESCAPED_COLUMN = "apostrophe_added_to"
# A line that names this many roles is the header, whatever text the rows below it hold.
_CONVINCING_ROLES = 3
_DELIMITERS = "\t,;|"
# A sheet of one column has no delimiter, and its commas are text.
_NO_DELIMITER = "\0"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_FORMULA = re.compile(r"\s*[=+\-@](?![-=+]*$|\d+(?:\.\d+)?$)")


class Record(NamedTuple):
    line: int
    # Stripped text by role; None for an empty cell or an absent column.
    roles: dict[str, str | None]
    # Every cell by its column's name. Only JSON gives values other than text.
    cells: dict[str, Any]


def spreadsheet_safe(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def plain_name(name: str) -> str:
    """A column's name without the differences that typing makes."""
    return re.sub(r"[\s_-]+", "_", name.strip().strip("\ufeff#").strip().casefold())


class Sheet:
    """Finds the header and the columns that play `roles`. `columns` maps a role to a column of another name.

    `column_of` gives the column of each role that is present, and `others` the type of every other column.
    """

    def __init__(
        self,
        path: Path,
        roles: Sequence[str],
        required: Sequence[str],
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.path, self._encoding = path, encoding
        named = {plain_name(role): name for role, name in (columns or {}).items()}
        for role in named.keys() - roles:
            raise GedprepError(f"--column: {role!r} is not a role; the roles are {', '.join(roles)}")
        taken = {plain_name(name) for name in named.values()}
        self._wanted = {role: named.get(role, role) for role in roles if role in named or role not in taken}
        self._roles = roles
        opening = list(islice(read_lines(path, encoding), HEADER_SEARCH_LINES))
        self.is_json = re.match(r'\s*(\[\s*)?\{\s*"', "".join(opening)) is not None
        self._header_line: int | None = None
        if self.is_json:
            types = field_types(found for _, found in read_objects(path, encoding))
        else:
            self._header_line, self._delimiter, self._header = self._find_header(opening)
            self._quoted = self._delimiter != "\t" or self._tabs_with_quoting(opening[self._header_line - 1])
            self._names = self._column_names()
            types = dict.fromkeys(filter(None, self._names), pa.string())
            types.pop(ESCAPED_COLUMN, None)
        self.column_of = self._match_roles(list(types), [*required, *named])
        self.others = {name: kind for name, kind in types.items() if name not in self.column_of.values()}

    def records(self, summary: Summary | None = None) -> Iterator[Record]:
        """Every row that is not empty."""
        for line, cells in read_objects(self.path, self._encoding) if self.is_json else self._named_rows(summary):
            roles: dict[str, str | None] = dict.fromkeys(self._roles)
            for role, name in self.column_of.items():
                roles[role] = (as_text(cells.get(name)) or "").strip() or None
            yield Record(line, roles, cells)

    def seconds(self, record: Record, role: str) -> float | None:
        """A time, written with a decimal point or a decimal comma."""
        written = record.roles[role]
        if written is not None and not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", written):
            raise input_error(self.path, record.line, f"{role} must be a number of seconds, not {written!r}")
        return None if written is None else float(written.replace(",", "."))

    def _find_header(self, opening: list[str]) -> tuple[int, str, list[str]]:
        """The line, under whichever delimiter, that names the most roles."""
        wanted = {plain_name(name) for name in self._wanted.values()}
        candidates = [
            (number, delimiter, [cell.strip() for cell in _split(line, delimiter)])
            for number, line in enumerate(opening, 1)
            if line.strip()
            for delimiter in _DELIMITERS
        ]
        if not candidates:
            raise input_error(self.path, None, "the file is empty")
        number, delimiter, cells = max(
            candidates,
            key=lambda found: (
                min(len(wanted & set(map(plain_name, found[2]))), _CONVINCING_ROLES),
                -found[0],
                len(found[2]),
            ),
        )
        return number, delimiter if len(cells) > 1 else _NO_DELIMITER, cells

    def _tabs_with_quoting(self, header: str) -> bool:
        """Spreadsheets put some TSV cells in quotes; to scripts, a quote is a token. The whole file tells which."""
        if header.lstrip().startswith('"'):
            return True
        ragged = bare_quote = bare_comma = quoted_quote = quoted_comma = False
        for line in islice(read_lines(self.path, self._encoding), self._header_line, None):
            cells = line.rstrip("\n").split("\t")
            ragged |= len(cells) != len(self._header) and bool(line.strip())
            for cell in cells:
                if _QUOTED_CELL.fullmatch(cell):
                    quoted_quote |= '"' in cell[1:-1]
                    quoted_comma |= "," in cell
                else:
                    bare_quote |= '"' in cell
                    bare_comma |= "," in cell
        if ragged and self._is_rectangular_when_quoted():
            return True
        return not bare_quote and (quoted_quote or (quoted_comma and not bare_comma))

    def _is_rectangular_when_quoted(self) -> bool:
        try:
            return all(len(cells) == len(self._header) for _, cells in self._rows(quoted=True))
        except GedprepError:
            return False

    def _column_names(self) -> list[str]:
        """A column without a name gets one if it holds anything and is not past the last name."""
        names = list(self._header)
        while names and not names[-1]:
            names.pop()
        if unnamed := [index for index, name in enumerate(names) if not name]:
            for _, cells in self._rows(self._quoted):
                for index in unnamed:
                    if any(cells[index : index + 1]):
                        names[index] = f"column_{index + 1}"
        for name in filter(None, names):
            if names.count(name) > 1:
                raise input_error(self.path, self._header_line, f"two columns are named {name!r}")
        return names

    def _match_roles(self, names: list[str], required: list[str]) -> dict[str, str]:
        column_of = {}
        for role, wanted in self._wanted.items():
            alike = [name for name in names if plain_name(name) == plain_name(wanted)]
            if len(alike) > 1 and (self.is_json or wanted not in alike):
                problem = f"both {alike[0]!r} and {alike[1]!r} could be the {role} column; keep one spelling"
                raise input_error(self.path, self._header_line, problem)
            if alike:
                column_of[role] = wanted if wanted in alike else alike[0]
        for role in required:
            if role not in column_of:
                found = ", ".join(repr(name[:40]) for name in names[:30])
                problem = f"no column {self._wanted.get(role, role)!r} among {found}; name it with --column {role}=NAME"
                raise input_error(self.path, self._header_line, problem)
        return column_of

    def _named_rows(self, summary: Summary | None) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, cells in self._rows(self._quoted):
            if any(cells[len(self._names) :]):
                problem = f"{len(cells)} cells under {len(self._names)} column names"
                raise input_error(
                    self.path, line, f"{problem}; a cell that holds {self._delimiter!r} must be in quotes"
                )
            if list(map(plain_name, filter(None, cells))) != list(map(plain_name, filter(None, self._header))):
                yield line, _unescaped({name: cell for name, cell in zip(self._names, cells, strict=False) if name})
            elif summary:
                summary.count("repeated header rows skipped", f"line {line}")

    def _rows(self, quoted: bool) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        skipped = self._header_line or 0
        lines = islice(read_lines(self.path, self._encoding), skipped, None)
        reader = csv.reader(
            # A space after a closing quote would count as a fault.
            (line.rstrip(" \n") + "\n" for line in lines),
            delimiter=self._delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = skipped + 1
        try:
            for cells in reader:
                if any(stripped := [cell.strip() for cell in cells]):
                    yield line, stripped
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            problem = f"the quotes in this row do not pair up ({error}); within a quoted cell, write a quote twice"
            raise input_error(self.path, line, problem) from None


def _unescaped(cells: dict[str, str]) -> dict[str, str | None]:
    escaped = cells.pop(ESCAPED_COLUMN, "").split("|")
    return {name: (cell.removeprefix("'") if name in escaped else cell) or None for name, cell in cells.items()}


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000].rstrip("\n")], delimiter=delimiter, skipinitialspace=True), [])
