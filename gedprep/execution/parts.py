"""Finished batches kept on disk beside the output, so that an interrupted stage can carry on."""

import json
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from gedprep.core.errors import GedprepError, Interrupted
from gedprep.core.files import StrPath, output_path
from gedprep.core.scratch import naming_full_disk, scratch_folder
from gedprep.core.summary import Summary, log, progress
from gedprep.execution.workers import Worker, parallel_map

_CHECKSUM_BYTES = 4


@dataclass
class _PartWriter:
    """Wraps a worker that returns rows and their summary, and saves both.

    A cluster's worker may not see the folder, and so returns the part, to be saved by the command.
    """

    worker: Worker
    is_local: bool

    def load(self) -> None:
        self.worker.load()

    def __call__(self, job: tuple[str, Any]) -> tuple[int, str, bytes | None]:
        path, task = job
        rows, summary = self.worker(task)
        saved = json.dumps({**summary.to_json(), "rejects": summary.rejects})
        schema = rows.schema.with_metadata({"summary": saved})
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, schema, options=options) as writer:
            writer.write_table(rows)
        content = stream.getvalue().to_pybytes()
        if self.is_local:
            _save(Path(path), content)
        return rows.num_rows, path, None if self.is_local else content


def _save(part: Path, content: bytes) -> None:
    part.parent.mkdir(exist_ok=True)
    part.write_bytes(content + _checksum(content))


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _is_finished(part: Path) -> bool:
    """Not if it was cut off by a kill or a full disk, or has been damaged since."""
    if not part.exists():
        return False
    content = part.read_bytes()
    if content[:-_CHECKSUM_BYTES] and content[-_CHECKSUM_BYTES:] == _checksum(content[:-_CHECKSUM_BYTES]):
        return True
    log.info(f"{part} is incomplete or damaged, and is made again")
    return False


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._parts = 0

    def within(self, name: str) -> "Workspace":
        """Room for other tasks of the same run."""
        return Workspace(self.folder / name)

    def compute(
        self,
        description: str,
        worker: Worker,
        tasks: Iterable[Any],
        *,
        total_rows: int | None = None,
        unit: str = "rows",
        **execution: Any,
    ) -> Summary:
        """Run `worker`, which returns an Arrow table and a `Summary`, on each task that has no finished part.

        `execution` is as for `parallel_map`.
        """
        if finished := sum(1 for _ in self.folder.glob("*.arrow")):
            log.info(f"{description}: continuing from {finished:,} finished parts")
            total_rows = None
        with progress(description, total=total_rows, unit=unit) as bar:
            writer = _PartWriter(worker, is_local=not execution.get("scheduler"))
            for rows, path, unsaved in parallel_map(writer, self._unfinished(tasks), **execution):
                if unsaved:
                    _save(Path(path), unsaved)
                bar.update(rows)
        summary = Summary()
        for reader in self._readers():
            saved = json.loads(reader.schema.metadata[b"summary"])
            summary.add(Summary.from_json(saved))
            summary.rejects += saved["rejects"]
        return summary

    def results(self) -> Iterator[pa.Table]:
        """What `compute` made, in the order of its tasks."""
        for reader in self._readers():
            yield reader.read_all().replace_schema_metadata(None)

    def _unfinished(self, tasks: Iterable[Any]) -> Iterator[tuple[str, Any]]:
        for task in tasks:
            path = self._path(self._parts)
            self._parts += 1
            if not _is_finished(path):
                yield str(path), task

    def _readers(self) -> Iterator[pa.RecordBatchStreamReader]:
        for number in range(self._parts):
            with pa.OSFile(str(self._path(number))) as file:
                yield pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:08d}.arrow"


class _InMemory(Workspace):
    """For a stage with no output. Its folder, which a cluster's workers may not see, is only for scratch files."""

    def within(self, name: str) -> Workspace:
        return _InMemory(self.folder)

    def compute(
        self,
        description: str,
        worker: Worker,
        tasks: Iterable[Any],
        *,
        total_rows: int | None = None,
        unit: str = "rows",
        **execution: Any,
    ) -> Summary:
        self._results, summary = [], Summary()
        with progress(description, total=total_rows, unit=unit) as bar:
            for rows, counts in parallel_map(worker, tasks, **execution):
                self._results.append(rows)
                summary.add(counts)
                bar.update(len(rows))
        return summary

    def results(self) -> Iterator[pa.Table]:
        return iter(self._results)


@contextmanager
def workspace(output: StrPath | None, fingerprint: str) -> Iterator[Workspace]:
    """A hidden folder beside `output`, removed on success. Only a run with the same fingerprint finds its contents."""
    if output is None:
        with scratch_folder() as scratch:
            yield _InMemory(scratch)
        return
    output = output_path(output)
    root = output.with_name(f".{output.name}.partial")
    folder = root / fingerprint[:32]
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise GedprepError(f"another run is writing {output}") from None
    worth_keeping = True
    try:
        for earlier in root.iterdir():
            if earlier.is_dir() and earlier != folder:
                shutil.rmtree(earlier)
        folder.mkdir(exist_ok=True)
        with naming_full_disk(output):
            yield Workspace(folder)
        worth_keeping = False
    except GedprepError as error:
        # Mending the input changes the fingerprint.
        worth_keeping = isinstance(error, Interrupted)
        raise
    finally:
        worth_keeping = worth_keeping and any(folder.glob("[!.]*"))
        lock.release()
        if not worth_keeping:
            shutil.rmtree(root, ignore_errors=True)
