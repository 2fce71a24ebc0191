"""Which rows `--fold` and `--part` mean."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.core.errors import GedprepError, check_choice, input_error
from gedprep.table.reading import Table

PARTS = ("train", "dev", "test")


def fold_numbers(table: Table) -> list[int]:
    """All the folds, also those that a user has since filtered out of the table."""
    table.require("fold")
    present = {fold for batch in table.batches(["fold"]) for fold in pc.unique(batch["fold"]).to_pylist()}
    return sorted(present.union(range(table.setting("split", "folds") or 0)) - {None})


class Selection:
    """The rows of one part. Run k tests on fold k, tunes on the next and trains on the rest.

    With neither `fold` nor `part`, every row. With `fold` alone, that run's test part.
    """

    def __init__(self, table: Table, fold: int | None = None, part: str | None = None) -> None:
        self.table = table
        self._column: str | None = None
        self._values: list[Any] = []
        if part is not None:
            check_choice("--part", part, PARTS)
        if fold is not None:
            self._column, self._values = "fold", _folds_of_part(table, fold, part or "test")
        elif part is not None:
            if "fold" in table.columns and "split" not in table.columns:
                raise input_error(table.name, None, "this table has folds, so --part needs --fold")
            table.require("split")
            self._column, self._values = "split", [part]

    def batches(self, columns: Iterable[str] | None = None) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(self.table.columns if columns is None else columns))
        if self._column is None:
            yield from self.table.batches(names)
            return
        wanted = pa.array(self._values, self.table.schema.field(self._column).type)
        for batch in self.table.batches([*names, self._column]):
            yield batch.filter(pc.is_in(batch[self._column], wanted)).select(names)

    def rows(self, columns: Iterable[str] | None = None) -> Iterator[dict[str, Any]]:
        for batch in self.batches(columns):
            yield from batch.to_pylist()


def _folds_of_part(table: Table, fold: int, part: str) -> list[int]:
    folds = fold_numbers(table)
    if fold not in folds:
        raise GedprepError(f"{table.name} has no fold {fold}; its folds are {', '.join(map(str, folds))}")
    dev = folds[(folds.index(fold) + 1) % len(folds)]
    return {"test": [fold], "dev": [dev], "train": [other for other in folds if other not in (fold, dev)]}[part]
