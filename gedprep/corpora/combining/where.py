"""`--where`: one DuckDB expression, which sees a row's columns and nothing else."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import numpy as np
import pyarrow as pa

from gedprep.core.errors import GedprepError
from gedprep.core.printing import printable

_CONFINED = (
    "SET enable_external_access = false; SET autoload_known_extensions = false; "
    "SET python_enable_replacements = false; SET lock_configuration = true"
)
_ROW = "__row"


class Condition:
    def __init__(self, text: str, schema: pa.Schema, database: duckdb.DuckDBPyConnection) -> None:
        self._text, self._database, self._known = text, database, schema.names
        # More than it uses does no harm, and saves parsing it.
        self.columns = [name for name in schema.names if name.lower().replace('"', '""') in text.lower()]
        for name, times in Counter(map(str.lower, self.columns)).items():
            if times > 1:
                raise GedprepError(f"--where cannot tell apart the columns named {name!r}, which differ only in case")
        database.execute(_CONFINED)
        empty = schema.empty_table().select(["id", *(name for name in self.columns if name != "id")])
        with self._explained():
            self._expression = duckdb.SQLExpression(text)
            kinds = database.from_arrow(empty).select(self._expression).types
        if list(map(str, kinds)) != ["BOOLEAN"]:
            raise self._error(f"it gives {', '.join(map(str, kinds))}, not true or false")
        self(empty)

    def __call__(self, batch: pa.Table) -> np.ndarray:
        """Where it is true. As a filter, DuckDB refuses aggregates and windows, which would see only this batch."""
        numbered = batch.select(self.columns).append_column(_ROW, pa.array(np.arange(len(batch))))
        passed = np.zeros(len(batch), bool)
        with self._explained():
            passed[self._database.from_arrow(numbered).filter(self._expression).select(_ROW).fetchnumpy()[_ROW]] = True
        return passed

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.PermissionException:
            raise self._error("it may use the rows' columns, but no file or address") from None
        except duckdb.Error as error:
            problem = str(error).splitlines()[0].partition("Error: ")[2] or str(error)
            if "Referenced column" in problem:
                missing = problem.removeprefix("Referenced ").partition(" in FROM")[0]
                problem = f"{missing}; text goes in single quotes, and the columns are {', '.join(self._known)}"
            raise self._error(problem) from None

    def _error(self, problem: str) -> GedprepError:
        return GedprepError(f"--where {self._text!r}: {printable(problem)}")
