"""Scratch folders. Each is locked while in use, so the next run can tell a killed run's from a live one's."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from gedprep.core.errors import Interrupted

_LOCK, _FILES = "lock", "files"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def scratch_folder(beside: Path | None = None, *, exclusive: bool = False) -> Iterator[Path]:
    """An empty folder next to an output, or else among the system's temporary files. It goes when the block ends.

    With `exclusive`, it is refused while another run has one for the same output.
    """
    place = beside or Path(tempfile.gettempdir(), "gedprep")
    with naming_full_disk(beside or place.parent), _locked_folder(place, beside if exclusive else None) as folder:
        yield folder


def sole_writer(folder: Path) -> AbstractContextManager[Path]:
    """Refuse a second run into `folder` for as long as this one lasts."""
    return _locked_folder(folder / "run", folder)


@contextmanager
def _locked_folder(beside: Path, exclusive_to: Path | None) -> Iterator[Path]:
    from filelock import FileLock

    beside.parent.mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(prefix=_prefix(beside), suffix=".tmp", dir=beside.parent))
    try:
        with FileLock(root / _LOCK):
            (root / _FILES).mkdir()
            if _clear_others(beside, root.name) and exclusive_to:
                raise Interrupted(f"another run is writing {exclusive_to}")
            yield root / _FILES
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _clear_others(output: Path, own: str) -> bool:
    """Remove what killed runs left beside `output`, and say whether a live run has scratch files there."""
    from filelock import FileLock, Timeout

    pattern, live = re.compile(rf"{re.escape(_prefix(output))}\w{{8}}\.tmp"), False
    for root in [path for path in output.parent.iterdir() if pattern.fullmatch(path.name) and path.name != own]:
        # It may be another user's, or have just gone.
        with suppress(OSError):
            # A run makes its files only once it holds the lock.
            if root.is_symlink() or not ((root / _FILES).exists() or (root / output.name).exists()):
                continue
            try:
                with FileLock(root / _LOCK, timeout=0):
                    pass
                shutil.rmtree(root)
            except Timeout:
                live = True
    return live


@contextmanager
def naming_full_disk(output: Path) -> Iterator[None]:
    """Arrow, safetensors and tokenizers each have their own error for a full disk, and none names the file."""
    try:
        yield
    except Interrupted:
        # It names a file already, perhaps on another disk.
        raise
    except Exception as error:
        for cause in map(os.strerror, _NO_ROOM):
            if cause in str(error):
                raise Interrupted(f"{output}: {cause}; make room and run the command again") from None
        raise


def _prefix(output: Path) -> str:
    name = os.fsencode(output.name)
    return f".{output.name if len(name) <= 200 else hashlib.sha256(name).hexdigest()}."
