"""The folder of local copies: private, and trimmed to a size and an age without touching what a live run uses."""

import atexit
import os
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from gedprep.core.addresses import COPIES, remote_folder
from gedprep.core.errors import GedprepError
from gedprep.core.scratch import scratch_folder

DEFAULT_GIGABYTES, KEPT_DAYS = 10, 7
_SCRATCH = re.compile(r"\..+\.(partial|\w{8}\.tmp)")


def is_scratch(path: PurePath) -> bool:
    """A run's own files, beside its output."""
    return any(map(_SCRATCH.fullmatch, path.parts))


def stamp(copy: Path, version: str | None) -> None:
    """A copy's modification time is a hash of its version, so the two cannot part. Its access time is its last use."""
    os.utime(copy, (time.time(), zlib.crc32(version.encode()) >> 2 if version else time.time()))


def is_current(copy: Path, version: str | None) -> bool:
    return bool(version and copy.is_file() and copy.stat().st_mtime == zlib.crc32(version.encode()) >> 2)


def copies_in(path: Path) -> Iterator[Path]:
    """The file itself, or the files below the folder."""
    files = [path] if path.is_file() else (file for file in path.rglob("*") if file.is_file())
    return (file for file in files if not is_scratch(file.relative_to(path)))


def remove_empty_folders(path: Path) -> None:
    for folder, _, _ in os.walk(path, topdown=False):
        if not is_scratch(Path(folder).relative_to(path)):
            with suppress(OSError):
                Path(folder).rmdir()


class Lease:
    """A list of the copies that are in use. It goes with its process, however that ends."""

    def __init__(self) -> None:
        self._root, self._limit = remote_folder(), _limit()
        self._file = _process_folder(self._root) / f"{uuid.uuid4().hex}.used"

    def draft(self) -> Path:
        return self._file.with_name(uuid.uuid4().hex)

    def hold(self, path: Path) -> None:
        with _lock(self._root), self._file.open("ab") as stream:
            stream.write(os.fsencode(path) + b"\0")

    def end(self) -> None:
        # The user may have emptied the cache, and a busy lock leaves the trimming to a later run.
        with suppress(OSError):
            self._file.unlink(missing_ok=True)
            with _lock(self._root).acquire(timeout=1):
                _trim(self._root, self._limit)


def _limit() -> float:
    given = os.environ.get("GEDPREP_REMOTE_CACHE_GB") or str(DEFAULT_GIGABYTES)
    if not re.fullmatch(r"\d+(\.\d+)?", given):
        raise GedprepError(f"GEDPREP_REMOTE_CACHE_GB must be a number, not {given!r}")
    return float(given) * 1e9


def _lock(root: Path) -> Any:
    from filelock import FileLock

    return FileLock(root / "lock")


def _process_folder(root: Path) -> Path:
    root.mkdir(0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and root.stat().st_uid != os.getuid():
        raise GedprepError(f"{root} belongs to another user; set GEDPREP_CACHE to a folder of your own")
    root.chmod(0o700)
    (folder := _locked_until_exit(root)).mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _locked_until_exit(root: Path) -> Path:
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(scratch_folder(root / "leases" / "process"))


def _trim(root: Path, limit: float) -> None:
    """The least recently used go first. A stopped run's work goes only by its age, or a large run could not resume."""
    held = {Path(os.fsdecode(name)) for file in root.glob("leases/*/*/*.used") for name in _names(file)}
    around = {parent for path in held for parent in path.parents}
    oldest, idle = time.time() - KEPT_DAYS * 86_400, []
    for parent, folders, files in os.walk(root / COPIES):
        folders[:] = [name for name in folders if Path(parent, name) not in held]
        for scratch in [Path(parent, name) for name in folders if _SCRATCH.fullmatch(name)]:
            folders.remove(scratch.name)
            times = (path.stat().st_mtime for path in (scratch, *scratch.rglob("*")))
            if scratch.parent not in around and max(times) < oldest:
                shutil.rmtree(scratch)
        idle += [(path.stat(), path) for name in files if (path := Path(parent, name)) not in held]
    for status, path in sorted(idle, key=lambda entry: -entry[0].st_atime):
        limit -= status.st_size
        if limit < 0 or status.st_atime < oldest:
            path.unlink()
            with suppress(OSError):
                for folder in path.parents:
                    if folder in around:
                        break
                    folder.rmdir()


def _names(file: Path) -> list[bytes]:
    with suppress(FileNotFoundError):
        return file.read_bytes().split(b"\0")[:-1]
    return []
