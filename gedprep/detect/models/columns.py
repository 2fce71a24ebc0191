"""Table columns as input features and as auxiliary objectives."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.table import Row, Table

MASKED = -100
KINDS = ("onehot", "real", "log", "raw")
MAX_CATEGORIES = 10_000
DEFAULT_WEIGHT = 0.1


@dataclass
class ColumnCode:
    """How a column's values become numbers. `fitted` learns that from the training rows."""

    column: str
    kind: str
    weight: float = DEFAULT_WEIGHT
    categories: list[str] = field(default_factory=list)
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def parse(cls, written: str, table: Table, *, objective: bool) -> "ColumnCode":
        """`COLUMN[:KIND]`, and for an objective `[:WEIGHT]` after that."""
        name, *options = (part.strip() for part in written.split(":"))
        column = table.column_named(name)
        stored = table.schema.field(column).type
        value = stored.value_type if pa.types.is_list(stored) or pa.types.is_large_list(stored) else stored
        if pa.types.is_nested(value):
            raise GedprepError(f"column {column!r} holds {value}; a feature or objective needs text or numbers")
        code = cls(column, "real" if pa.types.is_floating(value) or pa.types.is_integer(value) else "onehot")
        for option in options:
            if option in KINDS:
                code.kind = option
            elif objective and option.replace(".", "", 1).isdecimal():
                code.weight = float(option)
            else:
                weight = ", or a weight such as 0.1" if objective else ""
                raise GedprepError(f"in {written!r}, {option!r} must be one of {', '.join(KINDS)}{weight}")
        return code

    def fitted(self, rows: Sequence[Row]) -> "ColumnCode":
        if self.kind == "onehot":
            counts = Counter(value for row in rows for value in self._names(row) if value is not None)
            known = len(counts)
            code = replace(self, categories=sorted(counts, key=lambda name: (-counts[name], name))[:MAX_CATEGORIES])
        else:
            numbers = np.concatenate([self._numbers(row) for row in rows])
            numbers = numbers[~np.isnan(numbers)]
            known, code = len(numbers), self
            if known and self.kind != "raw":
                code = replace(self, mean=float(numbers.mean()), deviation=float(numbers.std()) or 1.0)
        if not known:
            raise GedprepError(f"column {self.column!r} is null in every training row")
        return code

    def encode(self, row: Row) -> np.ndarray:
        """Category numbers, with 0 for one not seen in training and MASKED for null; or reals, with NaN for null."""
        if self.kind == "onehot":
            return np.array([MASKED if name is None else self._number.get(name, 0) for name in self._names(row)], int)
        return ((self._numbers(row) - self.mean) / self.deviation).astype(np.float32)

    def as_input(self, encoded: np.ndarray) -> np.ndarray:
        """A null is all zeros but for a flag of its own, in the last place."""
        if self.kind != "onehot":
            return np.stack([np.nan_to_num(encoded), np.isnan(encoded)], -1).astype(np.float32)
        vectors = np.zeros((len(encoded), self.input_size), np.float32)
        vectors[np.arange(len(encoded)), np.where(encoded == MASKED, -1, encoded)] = 1
        return vectors

    @property
    def output_size(self) -> int:
        return len(self.categories) + 1

    @property
    def input_size(self) -> int:
        return self.output_size + 1

    @cached_property
    def _number(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.categories, 1)}

    def _values(self, row: Row) -> list[Any]:
        """A column with one value per row gives it to every token."""
        cell = row[self.column]
        if not isinstance(cell, list):
            return [cell] * len(row["tokens"])
        if len(cell) != len(row["tokens"]):
            raise GedprepError(f"in row {row['id']}, column {self.column!r} does not hold one value per token")
        return cell

    def _names(self, row: Row) -> list[str | None]:
        names = [_category(value) for value in self._values(row)]
        if self.column == "error_types" and row.get("labels"):
            # There a null on a correct token is a value: no error.
            return ["c" if label == 0 else name for name, label in zip(names, row["labels"], strict=True)]
        return names

    def _numbers(self, row: Row) -> np.ndarray:
        try:
            numbers = np.array([math.nan if value in (None, "") else float(value) for value in self._values(row)])
        except (TypeError, ValueError):
            raise GedprepError(f"in row {row['id']}, column {self.column!r} is not a number; use :onehot") from None
        numbers[np.isinf(numbers)] = math.nan
        return np.sign(numbers) * np.log1p(np.abs(numbers)) if self.kind == "log" else numbers


def _category(value: Any) -> str | None:
    # pandas turns whole numbers into floats, and nulls into NaN.
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return None if value is None else str(value)
