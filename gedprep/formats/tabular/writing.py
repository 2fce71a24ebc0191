"""Sheets that a spreadsheet shows as text, and that `Sheet` reads back exactly."""

import csv
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gedprep.core import remote
from gedprep.core.addresses import as_addresses, place_of
from gedprep.core.errors import GedprepError
from gedprep.core.files import Ancestor, atomic_output, check_output
from gedprep.formats.tabular.json_lines import as_text
from gedprep.formats.tabular.sheet import ESCAPED_COLUMN, spreadsheet_safe


def check_sheet_output(output: Path, inputs: Iterable[Path | Ancestor]) -> None:
    if output.suffix.lower() not in (".csv", ".jsonl"):
        raise GedprepError(f"{output}: the output's name must end in .csv or .jsonl")
    check_output(output, inputs)


def path_from(file: Path, target: Path) -> str:
    """How `file` names `target`: relative to its own folder, so that the two can move together."""
    target = remote.located(target)
    if len({place and place.parts[:2] for place in map(place_of, (file, target))}) > 1:
        return as_addresses(str(target))
    return Path(os.path.relpath(target, file.resolve().parent)).as_posix()


def write_sheet(output: Path, names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    """CSV or JSON lines, by the suffix. A cell that a row lacks is empty."""
    with atomic_output(output) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        if output.suffix.lower() == ".jsonl":
            for row in rows:
                stream.write(json.dumps({name: row.get(name) for name in names}, ensure_ascii=False) + "\n")
            return
        lines = [_escaped(names, row) for row in rows]
        width = len(names) + any(line[-1] for line in lines)
        header = [*map(spreadsheet_safe, names), ESCAPED_COLUMN]
        csv.writer(stream, lineterminator="\n").writerows(line[:width] for line in [header, *lines])


def _escaped(names: Sequence[str], row: Mapping[str, Any]) -> list[str]:
    cells = {name: as_text(row.get(name)) or "" for name in names}
    changed = "|".join(name for name, cell in cells.items() if spreadsheet_safe(cell) != cell)
    return [spreadsheet_safe(cell) for cell in [*cells.values(), changed]]
