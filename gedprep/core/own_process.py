"""Savings that are safe only in a process of our own: the command line's or a worker's, never a user's program."""

import atexit
import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_own = False


def claim_process() -> None:
    global _own
    _own = True
    # A batch is hundreds of thousands of small objects, which the collector would otherwise scan again and again.
    gc.set_threshold(200_000)
    # It would also scan all that the libraries hold, just before the process ends.
    atexit.register(gc.freeze)


def import_spacy() -> ModuleType:
    """spaCy loads torch whenever it is installed, which costs each process a second or two."""
    with _hidden("torch"):
        return importlib.import_module("spacy")


def spare_pandas() -> None:
    """Arrow imports pandas to build its first array, in case it is given a Series."""
    import pyarrow as pa

    with _hidden("pandas"):
        pa.array([])


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    if not _own or module in sys.modules:
        yield
        return
    refusal = _Refusal(module)
    sys.meta_path.insert(0, refusal)
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)


class _Refusal:
    def __init__(self, module: str) -> None:
        self._module = module

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == self._module:
            raise ModuleNotFoundError(name=name)
