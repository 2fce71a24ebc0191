"""Rows of named values that come from memory or from a plug-in, and so need no parsing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gedprep.core.errors import input_error
from gedprep.core.fingerprints import joint_hash
from gedprep.table.foreign import as_arrow, is_frame, is_in_memory


@dataclass(frozen=True)
class Records:
    """Stands where a file's path would. It can be read any number of times."""

    path: Path
    _rows: Callable[[], Iterable[Any]]
    unit = "row"

    @classmethod
    def in_memory(cls, data: Any) -> "Records":
        """From a pandas frame, an Arrow table, a `datasets.Dataset`, or dicts or (source, corrected) pairs."""
        name = Path("data")
        if is_frame(data):
            if len(set(data.columns)) < len(data.columns):
                raise input_error(name, None, "two of the frame's columns have the same name")
            return cls(name, lambda: data.astype(object).where(data.notna(), None).to_dict("records"))
        if is_in_memory(data):
            batches = as_arrow(data).to_batches(1024)
            return cls(name, lambda: (row for batch in batches for row in batch.to_pylist()))
        rows = list(data)
        return cls(name, lambda: rows)

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, row in enumerate(self._rows(), 1):
            if isinstance(row, tuple | list) and len(row) == 2:
                row = dict(zip(("source", "corrected"), row, strict=True))
            if not isinstance(row, Mapping):
                raise input_error(self, number, f"expected a dict or a (source, corrected) pair, not {row!r:.60}")
            yield number, {str(key): _plain(value) for key, value in row.items()}

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @property
    def name(self) -> str:
        return self.path.name

    def as_input(self) -> dict[str, str]:
        return {"path": "", "sha256": joint_hash(map(repr, self))}

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers need only the name, for their messages."""
        return Records, (self.path, tuple)


# What a reader reads.
Source = Path | Records


def _plain(value: Any) -> Any:
    """The value that JSON would hold."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float) and value != value:
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
