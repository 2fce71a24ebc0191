"""Which rows are not independent of each other, and so are split, held out and resampled together."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from gedprep.table.reading import Row, Table

GROUP_COLUMNS = ("recording", "document", "audio", "id")


def grouping_columns(table: Table, chosen: str | None = None) -> list[str]:
    """A row is grouped by the first of these in which it has a value."""
    # A reader may know its corpus's own unit.
    names = [chosen and table.scalar_column("--group", chosen), table.origin("group"), *GROUP_COLUMNS]
    scalar = {field.name for field in table.schema if not pa.types.is_nested(field.type)}
    return [name for name in dict.fromkeys(names[: names.index("id") + 1]) if name and name in scalar]


def is_empty(value: object) -> bool:
    """An empty cell is "" from a CSV and NaN from pandas."""
    return not value.strip() if isinstance(value, str) else value is None or value != value


def group_of(row: Row, columns: Sequence[str] = GROUP_COLUMNS) -> tuple[str, str]:
    return next(((name, str(row[name])) for name in columns if not is_empty(row.get(name))), ("id", row["id"]))


def gathered(rows: Iterable[Row], column: str, hashes: np.ndarray) -> Iterator[list[Row]]:
    """The rows that share a value, in the order of their first. `hashes` holds that of each row's value.

    Rows are held only while they wait for others, so hardly any are if those with one value stand together.
    """
    is_last = np.zeros(len(hashes), bool)
    is_last[len(hashes) - 1 - np.unique(hashes[::-1], return_index=True)[1]] = True
    unfinished: dict[str, list[Row]] = {}
    waiting: deque[list[Row]] = deque()
    for row, last in zip(rows, is_last, strict=True):
        if (value := row[column]) not in unfinished:
            waiting.append(unfinished.setdefault(value, []))
        (unfinished.pop(value) if last else unfinished[value]).append(row)
        while waiting and waiting[0][0][column] not in unfinished:
            yield waiting.popleft()
    yield from waiting


def sentences_of(table: Table, columns: Iterable[str] | None = None) -> Iterator[list[Row]]:
    """The rows of each id together: one for each annotator."""
    hashes = np.fromiter((hash(row["id"]) for row in table.rows(["id"])), np.int64)
    return gathered(table.rows(None if columns is None else ["id", *columns]), "id", hashes)


def joined_by_id(keys: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Groups that share an id all take the least of their keys."""
    order = np.lexsort((keys, ids))
    ordered_ids, ordered_keys = ids[order], keys[order]
    clash = (ordered_ids[1:] == ordered_ids[:-1]) & (ordered_keys[1:] != ordered_keys[:-1])
    if not clash.any():
        return keys
    parent: dict[int, int] = {}

    def root(key: int) -> int:
        while (above := parent.get(key, key)) != key:
            parent[key] = parent.get(above, above)
            key = parent[key]
        return key

    for first, second in np.unique(np.stack([ordered_keys[:-1][clash], ordered_keys[1:][clash]], 1), axis=0).tolist():
        low, high = sorted((root(first), root(second)))
        parent[high] = low
    distinct, places = np.unique(keys, return_inverse=True)
    return np.array([root(key) for key in distinct.tolist()], keys.dtype)[places]
