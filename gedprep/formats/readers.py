"""The formats that `label` reads, and how a file's format is recognised."""

from itertools import islice
from pathlib import Path

from gedprep.errors import check_choice, input_error
from gedprep.files import read_lines
from gedprep.formats.cwi import CwiReader
from gedprep.formats.essay_json import EssayJsonReader
from gedprep.formats.fce_xml import FceXmlReader
from gedprep.formats.m2 import M2Reader
from gedprep.formats.pairs import PairsReader
from gedprep.formats.passages import Reader, ReadOptions
from gedprep.formats.token_tsv import TokenTsvReader

# The first that recognises a file reads it.
READERS: dict[str, type[Reader]] = {
    "fce-xml": FceXmlReader,
    "essay-json": EssayJsonReader,
    "m2": M2Reader,
    "cwi": CwiReader,
    "token-tsv": TokenTsvReader,
    "pairs": PairsReader,
}
_ALIASES = {"csv": "pairs", "tsv": "pairs", "jsonl": "pairs"}
_OPENING_LINES = 200
_BINARY_SUFFIXES = {".xlsx", ".xls", ".ods", ".docx", ".pdf", ".zip", ".parquet"}


def open_reader(path: Path, name: str | None, options: ReadOptions) -> Reader:
    if path.suffix.lower() in _BINARY_SUFFIXES:
        raise input_error(path, None, f"`label` reads text, not {path.suffix} files; save or unpack it as text or CSV")
    if name is not None:
        name = _ALIASES.get(name.lower(), name.lower())
        check_choice("--format", name, READERS)
        return READERS[name](path, options)
    lines = (line.strip(" \n\ufeff") for line in read_lines(path, options.encoding) if line.strip())
    opening = list(islice(lines, _OPENING_LINES))
    if not opening:
        raise input_error(path, None, "the file is empty")
    for reader in READERS.values():
        if reader.recognises(path, opening, options):
            return reader(path, options)
    raise input_error(
        path,
        None,
        "cannot tell this file's format. For a sentence a line, use --source and --corrected; for a sheet, name the "
        f"text's column with --column source=NAME; or give --format ({', '.join(READERS)})",
    )
