"""Writing a table as one Parquet file or a folder of parts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gedprep.files import atomic_output, check_output
from gedprep.summary import Summary
from gedprep.table.provenance import METADATA_KEY, Step, encode_metadata
from gedprep.table.reading import BATCH_ROWS, Table

GROUPS_PER_PART = 64
_PART_NAME = re.compile(r"part-\d+\.parquet")


def check_table_output(output: Path, inputs: Iterable[Path]) -> None:
    check_output(output, inputs, owns=None if _is_single_file(output) else _is_table_folder)


def write_table(
    output: Path,
    schema: pa.Schema,
    batches: Iterable[pa.Table],
    step: Step,
    summary: Summary,
    history: Iterable[dict[str, Any]] = (),
) -> Table:
    """Write `batches` atomically and report `summary`, which must be complete by now: it goes into the metadata."""
    check_table_output(output, step.input_paths)
    schema = schema.with_metadata(encode_metadata([*history, {**asdict(step), "summary": summary.to_json()}]))
    groups = rebatch(batches, BATCH_ROWS)
    with atomic_output(output) as draft:
        if _is_single_file(output):
            _write_file(draft, schema, groups)
        else:
            draft.mkdir()
            _write_file(draft / "part-00000.parquet", schema, islice(groups, GROUPS_PER_PART))
            for number, first in enumerate(groups, 1):
                part = chain([first], islice(groups, GROUPS_PER_PART - 1))
                _write_file(draft / f"part-{number:05d}.parquet", schema, part)
    if output.suffix and not _is_single_file(output):
        summary.warn(f"{output} is a folder of Parquet parts, whatever its name; `gedprep export` writes other formats")
    summary.report(step.stage, output)
    return Table(output)


def rebatch(batches: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """The same rows in batches of exactly `rows`, but for the last."""
    waiting: pa.Table | None = None
    for batch in batches:
        waiting = batch if waiting is None else pa.concat_tables([waiting, batch])
        while waiting.num_rows >= rows:
            yield waiting.slice(0, rows)
            waiting = waiting.slice(rows)
    if waiting:
        yield waiting


def _write_file(path: Path, schema: pa.Schema, groups: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=False) as writer:
        for group in groups:
            writer.write_table(group.combine_chunks())


def _is_single_file(output: Path) -> bool:
    return output.suffix.lower() == ".parquet"


def _is_table_folder(folder: Path) -> bool:
    try:
        return all(
            _PART_NAME.fullmatch(file.name) and METADATA_KEY in (pq.read_schema(file).metadata or {})
            for file in folder.iterdir()
        )
    except (pa.ArrowException, OSError):
        return False
