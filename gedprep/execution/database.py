"""DuckDB, held to a memory limit."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from gedprep.core.errors import GedprepError

DEFAULT_MEMORY = "512MB"
# Every thread has tables and buffers of its own, so more of them need a higher limit.
_MEGABYTES_PER_THREAD = 128
MIN_MEMORY = f"{_MEGABYTES_PER_THREAD}MB"


def check_memory(memory: str) -> int:
    """The limit in megabytes."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([MG])(?:I?B)?", str(memory).strip().upper())
    megabytes = int(float(match[1]) * (1000 if match[2] == "G" else 1)) if match else 0
    if megabytes < _MEGABYTES_PER_THREAD:
        raise GedprepError(f"--memory takes a size of {MIN_MEMORY} or more, such as 2GB, not {memory!r}")
    return megabytes


@contextmanager
def connect(
    memory: str = DEFAULT_MEMORY, scratch: Path | None = None, jobs: int | None = 1
) -> Iterator[duckdb.DuckDBPyConnection]:
    """What does not fit in `memory` spills into `scratch`."""
    megabytes = check_memory(memory)
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{megabytes}MB",
        "threads": min(jobs or os.cpu_count() or 1, megabytes // _MEGABYTES_PER_THREAD),
        "temp_directory": str(scratch / "duckdb") if scratch else "",
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=settings) as database:
        database.execute("SET enable_progress_bar = false")
        try:
            yield database
        except duckdb.OutOfMemoryException:
            raise GedprepError(f"{memory} is too little memory here; run again with a higher --memory") from None
        except duckdb.IOException as error:
            raise GedprepError(str(error).splitlines()[0]) from None
        except RuntimeError as error:
            # DuckDB's answer to Ctrl-C.
            if "interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise


def literal(path: Path) -> str:
    """A path that DuckDB will not take for a pattern or an address."""
    return glob.escape(str(path.resolve()))
