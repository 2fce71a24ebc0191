"""Hashes that are the same in every run, by which work is recognised as done and rows as seen."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from gedprep.core.files import check_file


def fingerprint(value: object) -> str:
    """Of anything that JSON can hold. A `Path` counts as where it leads, however it was typed."""
    return joint_hash([json.dumps(value, sort_keys=True, default=os.path.realpath)])


def joint_hash(texts: Iterable[str]) -> str:
    running = hashlib.sha256()
    for text in texts:
        running.update(text.encode(errors="surrogateescape"))
    return running.hexdigest()


def content_hash(path: Path) -> str:
    """SHA-256 of a file, or of the names and hashes of a folder's files."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return joint_hash(f"{file.relative_to(path).as_posix()}\0{content_hash(file)}\n" for file in files)
    check_file(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*values: object) -> int:
    """64 bits, for when there is one for every row. Saved models hold these, so they must never change."""
    return int.from_bytes(hashlib.blake2b(json.dumps(values).encode(), digest_size=8).digest(), signed=True)
