"""The formats that `label` reads, and how a file's format is recognised."""

from itertools import islice
from pathlib import Path

from gedprep.core.errors import check_choice, input_error
from gedprep.core.files import read_lines
from gedprep.formats.passages import PassageReader, ReadOptions
from gedprep.formats.readers.cwi import CwiReader
from gedprep.formats.readers.essay_json import EssayJsonReader
from gedprep.formats.readers.fce_xml import FceXmlReader
from gedprep.formats.readers.m2 import M2Reader
from gedprep.formats.readers.pairs import PairsReader
from gedprep.formats.readers.plugins import plugin_readers
from gedprep.formats.readers.token_tsv import TokenTsvReader
from gedprep.formats.sheets.records import Records, Source

# The first that recognises a file reads it.
READERS: dict[str, type[PassageReader]] = {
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


def open_reader(path: Source, name: str | None, options: ReadOptions) -> PassageReader:
    if isinstance(path, Records):
        return PairsReader(path, options)
    for plugin_name, plugin in plugin_readers().items():
        if plugin.recognises(path) if name is None else plugin_name == name:
            pairs = PairsReader(Records(path, plugin(path, options.encoding or "utf-8").records), options)
            pairs.raw = not plugin.tokenized
            return pairs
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


def is_plain_text(path: Path, encoding: str | None) -> bool:
    return not {".m2", ".tsv", ".csv", ".json", ".jsonl", ".xml", ".conllu"}.intersection(
        map(str.lower, path.suffixes[-2:])
    )
