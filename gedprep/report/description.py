"""A table's columns and provenance, as text."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from gedprep.core.printing import printable
from gedprep.table import Table
from gedprep.table.schema import is_list

_HASH_SHOWN = 12


def description(table: Table) -> str:
    width = max(len(printable(name)) for name in table.columns)
    lines = [f"{table.name}: {len(table):,} rows", "", "columns"]
    for field in table.schema:
        origin = ", from the corrections" if field.name in table.correction_columns else ""
        lines.append(f"  {printable(field.name):{width}}  {_type_name(field.type)}{origin}")
    lines += ["", "provenance" if table.provenance else "no provenance: another program saved this table"]
    for number, step in enumerate(table.provenance, 1):
        lines += [f"  {number}. {step['stage']}", *(f"     {name:8}  {text}" for name, text in _facts(step))]
    return "\n".join(map(printable, lines))


def _type_name(kind: pa.DataType) -> str:
    if is_list(kind):
        return f"list of {_type_name(kind.value_type)}"
    return f"({', '.join(field.name for field in kind)})" if pa.types.is_struct(kind) else str(kind)


def _facts(step: dict[str, Any]) -> Iterator[tuple[str, str]]:
    given = {name: value for name, value in step["settings"].items() if value not in (None, [], {})}
    if given:
        yield "settings", ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in given.items())
    for entry in step["inputs"]:
        yield "input", f"{entry['path'] or '(unnamed)'}, sha256 {entry['sha256'][:_HASH_SHOWN]}"
    yield "versions", ", ".join(f"{name} {version}" for name, version in step["versions"].items())
    if summary := step.get("summary"):
        dropped = "".join(f"; dropped {rows:,}: {reason}" for reason, rows in summary["dropped"].items())
        yield "rows", f"read {summary['read']:,}, kept {summary['kept']:,}{dropped}"
        yield from (("warning", message) for message in summary["warnings"])
