"""Reading plain or compressed text."""

import codecs
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from xopen import xopen

from gedprep.core import remote
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import check_file

MAX_LINE_CHARACTERS = 10_000_000
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_BLOCK_CHARACTERS = 1 << 16
_OPENING_CHARACTERS = 1 << 20
_DOCUMENT_STARTS = {
    b"%PDF": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"\xd0\xcf\x11\xe0": "an old or locked Word or Excel file",
    b"PK\x03\x04": "a zip file",
}


def read_lines(path: Path, encoding: str | None = None, opened: IO[bytes] | None = None) -> Iterator[str]:
    """The lines of a file, each with its line end as a plain newline.

    With `opened`, such as a member of a zip file, `path` only names it in errors.
    """
    return chain.from_iterable(map(io.StringIO, read_chunks(path, encoding, opened)))


def read_chunks(path: Path, encoding: str | None = None, opened: IO[bytes] | None = None) -> Iterator[str]:
    """The same text in pieces of many whole lines."""
    unfinished: list[str] = []
    lines = 0
    for block in read_blocks(path, encoding, opened):
        if end := block.rfind("\n") + 1:
            yield "".join([*unfinished, block[:end]])
            unfinished, lines = [], lines + block.count("\n")
        unfinished.append(block[end:])
        if sum(map(len, unfinished)) > MAX_LINE_CHARACTERS:
            raise input_error(path, lines + 1, f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    if rest := "".join(unfinished):
        yield rest


def opening_lines(path: Path, encoding: str | None, count: int) -> list[str]:
    """The first lines, of which the last is cut short if they are very long."""
    text = ""
    for block in read_blocks(path, encoding):
        text += block
        if len(text) >= _OPENING_CHARACTERS or text.count("\n") >= count:
            break
    return list(islice(io.StringIO(text), count))


def read_blocks(
    path: Path, encoding: str | None = None, opened: IO[bytes] | None = None, *, newline: str | None = None
) -> Iterator[str]:
    """The text in pieces that may end anywhere. With `newline=""`, line ends stay as they are."""
    codec = codec_for(path, encoding)
    wrong_encoding = f"not {codec.upper()} text; name its encoding with --encoding, such as cp1252 or utf-16"
    if encoding:
        wrong_encoding += f"; if the files differ in encoding, add one for this file: --encoding {path.name}=NAME"
    lines = 0
    with open_bytes(path, opened) as stored:
        stream = io.TextIOWrapper(stored, "utf-8-sig" if codec == "utf-8" else codec, newline=newline)
        try:
            while block := stream.read(_BLOCK_CHARACTERS):
                if "\0" in block:
                    raise input_error(path, lines + 1 + block.count("\n", 0, block.index("\0")), wrong_encoding)
                lines += block.count("\n")
                yield block
        except UnicodeError:
            raise input_error(path, None, wrong_encoding) from None


@contextmanager
def open_bytes(path: Path, opened: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked. One that is cut off or corrupt is reported by name."""
    if opened is None:
        check_file(path)
    try:
        with xopen(opened or path, "rb", threads=0) as stream:
            yield stream
    except Exception as error:
        # The classes of the other decompressors' errors depend on the platform and the Python version.
        ours = isinstance(error, OSError | EOFError | zlib.error | lzma.LZMAError)
        if not ours and not any(name in type(error).__module__ for name in ("zstd", "zlib", "igzip")):
            raise
        raise input_error(path, None, f"cannot be read; is it cut off or damaged? ({error})") from None


def codec_for(path: Path, encoding: str | None) -> str:
    """`encoding` is a name, or a list such as `cp1252,b.txt=utf-8` that gives some files their own."""
    chosen: dict[bool, str] = {}
    for entry in (encoding or "").split(","):
        file, _, name = entry.strip().rpartition("=")
        applies = not file or path.resolve() == remote.located(file).resolve() or path.name == file
        if applies and (first := chosen.setdefault(bool(file), name)) != name:
            raise GedprepError(f"--encoding gives {path.name} both {first} and {name}; name a file, as in FILE={name}")
    name = chosen.get(True) or chosen.get(False) or "utf-8"
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise GedprepError(f"--encoding {name} is not a known encoding") from None


def document_kind(start: bytes) -> str | None:
    """What a file is, by its first 100 bytes, if it is a document or an archive and not plain text."""
    if start.startswith(b"PK") and b"mimetypeapplication/vnd.oasis.opendocument" in start[:100]:
        return "an OpenDocument file"
    return next((kind for magic, kind in _DOCUMENT_STARTS.items() if start.startswith(magic)), None)


def plain_suffix(path: Path) -> str:
    """In lower case, and without that of a compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path).suffix.lower()
