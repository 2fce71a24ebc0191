"""Reading token labels: a token and its label on each line, and a blank line after each sentence."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from gedprep.core.files import read_lines
from gedprep.core.summary import Summary
from gedprep.formats.passages import DEFAULT_ANNOTATOR, Passage, PassageReader, ReadOptions, TokenLabels, Unannotated
from gedprep.formats.readers.token_layout import (
    BINARY_LABELS,
    TokenLayout,
    cell,
    has_label,
    is_label,
    likeliest_delimiter,
    split_cells,
)
from gedprep.formats.sheets.grid import plain_name

# Each token's line number and cells.
_Sentence = list[tuple[int, list[str]]]


class TokenTsvReader(PassageReader):
    fixed_tokens = True
    gives_labels = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._layout = TokenLayout(path, options.encoding)

    @staticmethod
    def recognises(path: Path, opening: list[str], options: ReadOptions) -> bool:
        delimiter = likeliest_delimiter(opening)
        rows = [row for line in opening if (row := split_cells(line, delimiter, False))]
        headers = [row for row in rows if len(row) > 1 and not has_label(row)] + rows[:1]
        if options.columns or any(plain_name(name.strip('"')) == "source" for row in headers for name in row):
            return False
        if ".tsv" in path.suffixes and all(len(line.split()) == 1 for line in opening):
            return True
        return 2 * sum(has_label(row, delimiter) and not any(" " in text for text in row) for row in rows) > len(rows)

    def passages(self, summary: Summary) -> Iterator[Passage]:
        for ordinal, rows in enumerate(self._sentences(summary), 1):
            if problem := next(filter(None, (self._problem(*row) for row in rows)), None):
                record = "\n".join("\t".join(cells) for _, cells in rows)
                self.reject(summary, problem[0], "invalid token line", problem[1], record)
                continue
            tokens = [cells[self._layout.token].replace('\\"', '"') for _, cells in rows]
            ends = accumulate(len(token) + 1 for token in tokens)
            offsets = [(end - 1 - len(token), end - 1) for token, end in zip(tokens, ends, strict=True)]
            yield Passage(str(ordinal), rows[0][0], " ".join(tokens), [self._annotation(rows)], {}, offsets)

    def _annotation(self, rows: _Sentence) -> TokenLabels | Unannotated:
        if self._layout.label is None:
            return Unannotated()
        values = [cells[self._layout.label] for _, cells in rows]
        types = [None if value.lower() in BINARY_LABELS else value for value in values]
        return TokenLabels(DEFAULT_ANNOTATOR, [BINARY_LABELS.get(value.lower(), 1) for value in values], types)

    def _problem(self, line: int, cells: list[str]) -> tuple[int, str] | None:
        if not cell(cells, self._layout.token):
            return line, "the token is empty"
        if self._layout.label is None:
            return (line, "a label follows tokens that had none") if len(cells) > 1 else None
        if not is_label(value := cell(cells, self._layout.label)):
            return line, f"the label must be c, i, 0, 1, NA or an ERRANT type, but is {value[:40]!r}"
        return None

    def _sentences(self, summary: Summary) -> Iterator[_Sentence]:
        rows: _Sentence = []
        for line, text in enumerate(read_lines(self.path, self.options.encoding), 1):
            cells = self._layout.cells(text)
            if cells and line <= self._layout.header_line:
                summary.count("title or header lines skipped", f"{self.path.name}, line {line}")
            elif cells:
                rows.append((line, cells))
            elif rows:
                yield rows
                rows = []
        if rows:
            yield rows
