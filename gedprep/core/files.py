"""Reading input files, and writing outputs whole or not at all."""

import codecs
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import platformdirs
from xopen import xopen

from gedprep.core.errors import GedprepError, input_error

StrPath = str | os.PathLike[str]

MAX_LINE_CHARACTERS = 10_000_000
_CHUNK_CHARACTERS = 1 << 16


def as_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def as_paths(paths: StrPath | Iterable[StrPath] | None) -> list[Path]:
    if paths is None:
        return []
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def check_file(path: Path) -> None:
    if not path.exists():
        raise input_error(path, None, "no such file")
    if not path.is_file():
        raise input_error(path, None, "expected a file, not a folder or a pipe")


def read_lines(path: Path, encoding: str | None = None, opened: IO[bytes] | None = None) -> Iterator[str]:
    """The lines of a plain or compressed text file, each with its line end as a plain newline.

    With `opened`, such as a member of a zip file, `path` only names it in errors.
    """
    return chain.from_iterable(map(io.StringIO, read_chunks(path, encoding, opened)))


def read_chunks(path: Path, encoding: str | None = None, opened: IO[bytes] | None = None) -> Iterator[str]:
    """The same text in pieces of many whole lines."""
    if opened is None:
        check_file(path)
    try:
        codec = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise GedprepError(f"--encoding {encoding} is not a known encoding") from None
    wrong_encoding = f"not {codec.upper()} text; name its encoding with --encoding, such as cp1252 or utf-16"
    try:
        with xopen(opened or path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec, threads=0) as stream:
            lines = 0
            while chunk := stream.read(_CHUNK_CHARACTERS):
                chunk += (rest := stream.readline(MAX_LINE_CHARACTERS))
                if "\0" in chunk:
                    raise input_error(path, lines + 1 + chunk.count("\n", 0, chunk.index("\0")), wrong_encoding)
                lines += chunk.count("\n")
                if len(rest) == MAX_LINE_CHARACTERS:
                    raise input_error(path, lines + 1, f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
                yield chunk
    except UnicodeError:
        raise input_error(path, None, wrong_encoding) from None
    except (OSError, EOFError, zlib.error) as error:
        raise input_error(path, None, f"cannot be read: {error}") from None


def cache_folder() -> Path:
    return Path(os.environ.get("GEDPREP_CACHE") or platformdirs.user_cache_dir("gedprep"))


def cached(name: str, fetch: Callable[[Path], object]) -> Path:
    """A file or folder in the cache, which only the first process to want it fetches."""
    path = cache_folder() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.exists():
                fetch(path)
    return path.resolve()


def check_output(output: Path, inputs: Iterable[Path] = (), *, owns: Callable[[Path], bool] | None = None) -> None:
    """Refuse an output that would destroy an input, or a folder that is not an earlier output of the same kind.

    `owns` is given for folder outputs, and says whether an existing folder is one that we wrote.
    """
    target = output.resolve()
    for path in inputs:
        source = path.resolve()
        if target == source or target in source.parents:
            raise GedprepError(f"writing {output} would overwrite the input {path}; choose another output")
        if source in target.parents:
            raise GedprepError(f"{output} lies inside the input {path}; choose another output")
    if not target.exists():
        return
    if owns is None and not target.is_file():
        raise GedprepError(f"{output} is not a regular file; name a file to write")
    if owns is not None and not (target.is_dir() and (not any(target.iterdir()) or owns(target))):
        raise GedprepError(f"{output} exists and holds something else; remove it or choose another output")


@contextmanager
def atomic_output(output: Path) -> Iterator[Path]:
    """Yield a path at which to create a file or folder; it replaces `output` only if the block finishes."""
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{output.name}.", suffix=".tmp", dir=output.parent))
    try:
        draft = scratch / output.name
        yield draft
        if output.is_dir():
            output.rename(scratch / f"{output.name}.old")
        draft.replace(output)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
