"""Savings that are safe only in a process of our own: the command line's or a worker's, never a user's program.

`benchmarks/own_process.py` measures each of them.
"""

import atexit
import gc
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_claimed = False


def claim_process() -> None:
    global _claimed
    _claimed = True
    # A batch is hundreds of thousands of small objects, which the collector would otherwise scan again and again.
    gc.set_threshold(200_000)
    # It would also scan all that the libraries hold, just before the process ends.
    atexit.register(gc.freeze)


def may_fork() -> bool:
    """A user's program may have threads that hold locks, and so may torch."""
    return _claimed and sys.platform == "linux" and "torch" not in sys.modules


def import_spacy() -> ModuleType:
    """spaCy loads torch and h5py if they are installed, and its own command line, which cost a process seconds."""
    with _hidden("torch"), _hidden("h5py"), _deferred("spacy.cli.info", "info"):
        return importlib.import_module("spacy")


def skip_pandas_import() -> None:
    """Arrow imports pandas to build its first array, in case it is given a Series."""
    import pyarrow as pa

    with _hidden("pandas"):
        pa.array([])


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    if not _claimed or module in sys.modules:
        yield
        return
    blocker = _ImportBlocker(module)
    sys.meta_path.insert(0, blocker)
    try:
        yield
    finally:
        sys.meta_path.remove(blocker)


@contextmanager
def _deferred(module: str, function: str) -> Iterator[None]:
    """Meanwhile, the module is only that function, which imports the real one if it is ever called."""
    if not _claimed or module in sys.modules:
        yield
        return
    sys.modules[module] = stand_in = ModuleType(module)
    setattr(stand_in, function, lambda *given, **named: pkgutil.resolve_name(f"{module}:{function}")(*given, **named))
    try:
        yield
    finally:
        del sys.modules[module]


class _ImportBlocker:
    def __init__(self, module: str) -> None:
        self._module = module

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == self._module:
            raise ModuleNotFoundError(name=name)
