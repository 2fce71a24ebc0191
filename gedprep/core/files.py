"""Paths, and writing outputs whole or not at all."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gedprep.core import remote
from gedprep.core.addresses import UNNAMED, as_addresses, cache_folder, remote_folder
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.scratch import scratch_folder

StrPath = str | os.PathLike[str]

STANDARD_OUTPUT = Path("-")
_HOW_TO_REPLACE = "remove it first or, for export, give --overwrite"
_LONGEST_NAME, _LONGEST_PATH = 255, 3800


def checked_path(given: StrPath) -> Path:
    """The path of an input, or of the fresh copy of one that has an address. Refuses a text passed in its place."""
    path = remote.located(given)
    names = [os.fsencode(name) for name in path.parts]
    if any(len(name) > _LONGEST_NAME or b"\0" in name for name in names) or sum(map(len, names)) > _LONGEST_PATH:
        shown = as_addresses(str(given))[:60]
        raise GedprepError(f"expected a file's name, but this is no name that a file could have: {shown!r}…")
    if path.is_relative_to(remote_folder() / UNNAMED):
        raise GedprepError(f"{path} is on a host that you have not named; to allow it, add the host to GEDPREP_HOSTS")
    return remote.fetched(path)


def local_name(name: str) -> str:
    """For a library that takes a model's name or its folder."""
    return str(checked_path(name)) if remote.is_remote(name) else name


def as_path(path: StrPath | None) -> Path | None:
    return None if path is None else checked_path(path)


def as_paths(paths: StrPath | Iterable[StrPath] | None) -> list[Path]:
    if paths is None:
        return []
    return list(map(checked_path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def check_file(path: Path) -> None:
    if not checked_path(path).exists():
        raise input_error(path, None, "no such file")
    if not path.is_file():
        raise input_error(path, None, "expected a file, not a folder or a pipe")


@dataclass(frozen=True)
class Ancestor:
    """A file that an input was made from, as its provenance records it."""

    path: Path
    sha256: str
    # Where the input is. A relative path was often typed from there.
    folder: Path = Path()

    def is_at(self, target: Path) -> bool:
        places = [remote.located(self.path).resolve(), (self.folder / self.path).resolve()]
        if target in places:
            return True
        # If the file itself is found, this is only a copy.
        return self.path.name == target.name and self._has_contents(target) and not any(map(self._has_contents, places))

    def _has_contents(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256


# How a cluster's worker, which may not see our cache, comes by each file that `cached` has given.
cached_elsewhere: dict[Path, tuple[Any, ...]] = {}


def cached(name: str, fetch: Callable[[Path], object]) -> Path:
    """A file or folder in the cache, which only the first process to want it fetches."""
    path = cache_folder() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.exists():
                fetch(path)
    cached_elsewhere[path.resolve()] = _shared_or_cached, (str(path.resolve()), name, fetch)
    return path.resolve()


def _shared_or_cached(shared: str, name: str, fetch: Callable[[Path], object]) -> Path:
    return Path(shared) if Path(shared).exists() else cached(name, fetch)


def output_path(output: StrPath) -> Path:
    remote.fetch_output(output)
    if (path := checked_path(output)) == STANDARD_OUTPUT:
        raise GedprepError("this output cannot go to standard output (-); name a file or folder")
    return path.resolve()


def protect_inputs(output: Path, inputs: Iterable[Path | Ancestor]) -> None:
    target = output_path(output)
    for path in inputs:
        if isinstance(path, Ancestor):
            if target.exists() and path.is_at(target):
                raise GedprepError(f"{output} is what the input was made from; to replace it, {_HOW_TO_REPLACE}")
            continue
        source = remote.located(path).resolve()
        if target == source or target in source.parents:
            raise GedprepError(f"writing {output} would overwrite the input {path}; choose another output")
        if source in target.parents:
            raise GedprepError(f"{output} lies inside the input {path}; choose another output")


def check_output(output: Path, inputs: Iterable[Path | Ancestor] = ()) -> None:
    """Refuse a single file that would replace an input or a folder. `FolderKind` does the same for folders."""
    protect_inputs(output, inputs)
    target = output_path(output)
    if target.exists() and not target.is_file():
        raise GedprepError(f"{output} is not a regular file; name a file to write")


def check_editable_output(output: Path, overwrite: bool) -> None:
    """A sheet that is meant for editing by hand may hold hours of work."""
    if output_path(output).exists() and not overwrite:
        raise GedprepError(f"{output} exists, and may have been edited by hand; to replace it, give --overwrite")


@contextmanager
def atomic_output(output: Path) -> Iterator[Path]:
    """Yield a path at which to create a file; it replaces `output` only if the block finishes."""
    output = output_path(output)
    with scratch_folder(output) as scratch:
        draft = scratch / output.name
        yield draft
        apply_umask(draft)
        remote.publish(draft, output)
        draft.replace(output)


def apply_umask(draft: Path) -> None:
    """Some libraries write through a private temporary file. Asking for the umask would change it for other threads."""
    probe = draft.with_name(f"{draft.name[:40]}.mode")
    probe.mkdir()
    mode = probe.stat().st_mode & 0o777
    for path in [draft, *(draft.rglob("*") if draft.is_dir() else ())]:
        if path.is_file() and not path.is_symlink() and path.stat().st_mode & 0o666 != mode & 0o666:
            path.chmod(mode & 0o666)
