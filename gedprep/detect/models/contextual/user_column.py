"""Vectors that the user computed, and stored in a column with a list of numbers for each token."""

from collections.abc import Sequence

import numpy as np
import torch

from gedprep.core.errors import GedprepError
from gedprep.detect.models.contextual.source import VectorSource
from gedprep.table import Row


class UserColumn(VectorSource):
    def __init__(self, column: str, size: int) -> None:
        if not size:
            raise GedprepError(f"column {column!r} must hold, for each token, a list of equally many numbers")
        self.identity = self.column = column
        self.size = size

    def vectors(self, rows: Sequence[Row], keep: bool) -> list[torch.Tensor]:
        return [self._matrix(row) for row in rows]

    def _matrix(self, row: Row) -> torch.Tensor:
        matrix = row[self.column] if row["tokens"] else np.zeros((0, self.size), np.float32)
        if getattr(matrix, "shape", None) != (len(row["tokens"]), self.size) or not np.isfinite(matrix).all():
            raise GedprepError(
                f"in row {row['id']}, column {self.column!r} must hold {self.size} numbers for each token"
            )
        return torch.from_numpy(matrix)
