"""The last step of every stage that makes a table."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.core.addresses import as_addresses
from gedprep.core.files import StrPath
from gedprep.core.summary import Summary
from gedprep.table.parquet import check_table_output, is_single_file, write_parquet
from gedprep.table.provenance import Step, encode_metadata
from gedprep.table.reading import Table


def write_table(
    output: StrPath | None,
    schema: pa.Schema,
    batches: Iterable[pa.Table],
    step: Step,
    summary: Summary,
    history: Iterable[dict[str, Any]] = (),
) -> Table:
    """Write `batches` atomically or, with no output, hold them in memory.

    `summary` is reported, and must be complete by now: it goes into the metadata.
    """
    check_table_output(output, step.input_paths)
    schema = schema.with_metadata(encode_metadata([*history, step.record(summary)]))
    if "audio" in schema.names:
        batches = map(_with_addresses, batches)
    if output is None:
        table = Table(pa.concat_tables([schema.empty_table(), *batches]))
    else:
        write_parquet(Path(output), schema, batches)
        if Path(output).suffix and not is_single_file(Path(output)):
            summary.warn(
                f"{output} is a folder of Parquet parts, whatever its name; `gedprep export` writes other formats"
            )
        table = Table(output)
    summary.report(step.stage, output)
    return table


def _with_addresses(batch: pa.Table) -> pa.Table:
    """A recording in a bucket is stored as its address."""
    stored, field = batch["audio"].to_pylist(), batch.field("audio")
    if (addresses := as_addresses(stored)) == stored:
        return batch
    return batch.set_column(batch.column_names.index("audio"), field, pa.array(addresses, field.type))
