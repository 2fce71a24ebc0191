"""Hashes that are the same in every run, by which work is recognised as done and rows as seen.

A stage reports what it reads by asking for it here: `content_hash` for what it opens, and `is_present` or `look_for`
for what it would open if it were there. A pipeline records those answers, and skips the stage while they hold.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from gedprep.core import remote
from gedprep.core.addresses import as_addresses
from gedprep.core.files import check_file


@dataclass
class Reads:
    """What a stage read, by absolute path or address."""

    # None for a file that was not there.
    hashes: dict[str, str | None] = field(default_factory=dict)
    # The arguments of each `look_for`, and a hash of the names that it found.
    searches: list[tuple[str, str, Sequence[str], str]] = field(default_factory=list)

    def are_unchanged(self) -> bool:
        return all(
            _names_hash(_search(remote.located(folder), pattern, suffixes)) == names
            for folder, pattern, suffixes, names in self.searches
        ) and all(
            path.exists() and _hash(path) == sha256 if sha256 else not path.is_file()
            for path, sha256 in zip(map(remote.fetched, self.hashes), self.hashes.values(), strict=True)
        )


_reads: ContextVar[Reads | None] = ContextVar("reads", default=None)


@contextmanager
def recording_reads() -> Iterator[Reads]:
    token = _reads.set(reads := Reads())
    try:
        yield reads
    finally:
        _reads.reset(token)
    # The rest were the stage's own scratch files.
    reads.hashes = {path: sha256 for path, sha256 in reads.hashes.items() if not sha256 or Path(path).exists()}


def fingerprint(value: object) -> str:
    """Of anything that JSON can hold. A `Path` counts as where it leads, however it was typed."""
    return joint_hash([json.dumps(as_addresses(value), sort_keys=True, default=os.path.realpath)])


def joint_hash(texts: Iterable[str]) -> str:
    running = hashlib.sha256()
    for text in texts:
        running.update(text.encode(errors="surrogateescape"))
    return running.hexdigest()


def content_hash(path: Path) -> str:
    """SHA-256 of a file, or of the names and hashes of a folder's files."""
    sha256 = _hash(path := remote.fetched(path))
    if reads := _reads.get():
        reads.hashes.setdefault(str(path.absolute()), sha256)
    return sha256


def is_present(path: Path) -> bool:
    """Whether an optional input is there, such as a corpus's metadata."""
    path = remote.fetched(path)
    present, reads = path.is_file(), _reads.get()
    if reads and (key := str(path.absolute())) not in reads.hashes:
        reads.hashes[key] = _hash(path) if present else None
    return present


def look_for(folder: Path, pattern: str, suffixes: Iterable[str] = ()) -> list[Path]:
    """The files that match a glob pattern and, in any letter case, one of `suffixes`; sorted."""
    files = _search(folder, pattern, suffixes := sorted(suffixes))
    if reads := _reads.get():
        names = _names_hash(file.absolute() for file in files)
        reads.searches.append((str(folder.absolute()), pattern, suffixes, names))
    return files


def _search(folder: Path, pattern: str, suffixes: Sequence[str]) -> list[Path]:
    remote.fetch_matches(folder, pattern)
    files = (path for path in folder.glob(pattern) if not suffixes or path.suffix.lower() in suffixes)
    return sorted(filter(Path.is_file, files))


def _names_hash(files: Iterable[Path]) -> str:
    return joint_hash(f"{as_addresses(file)}\0" for file in files)


def _hash(path: Path) -> str:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return joint_hash(f"{file.relative_to(path).as_posix()}\0{_hash(file)}\n" for file in files)
    check_file(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*values: object) -> int:
    """64 bits, for when there is one for every row. Saved models hold these, so they must never change."""
    return int.from_bytes(hashlib.blake2b(json.dumps(values).encode(), digest_size=8).digest(), signed=True)
