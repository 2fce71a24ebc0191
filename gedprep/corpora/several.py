"""What the stages that make one table out of several inputs share."""

from collections.abc import Iterable, Iterator
from typing import Any

from gedprep.core.errors import GedprepError
from gedprep.core.summary import Summary
from gedprep.table import Table


def listed(given: Any) -> list[Any]:
    """An argument that takes one value or several."""
    return list(given) if isinstance(given, list | tuple | Iterator) else [] if given is None else [given]


def joint_history(tables: Iterable[Table]) -> list[dict[str, Any]]:
    """A past that several have in common stands once."""
    return list({repr(step): step for table in tables for step in table.provenance}.values())


def check_rows_left(summary: Summary, problem: str) -> None:
    if not summary.kept:
        reasons = "".join(f"; dropped {rows:,}: {reason}" for reason, rows in summary.dropped.items())
        raise GedprepError(problem + reasons)
