"""One ordered map over tasks: in this process, on local processes or on a Dask cluster."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from gedprep.core.errors import GedprepError, Interrupted, require_extra
from gedprep.core.files import cached_elsewhere
from gedprep.core.own_process import claim_process, may_fork
from gedprep.core.remote.boundary import packed
from gedprep.core.remote.sessions import Session, current_session

SCHEDULER_TIMEOUT_S = 20
# On Windows a worker cannot tell that its parent is gone, and exits once it has been idle this long.
IDLE_TIMEOUT_S = 60
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker(Protocol):
    """Sent to each process before it is loaded, so only its settings need to pickle."""

    def load(self) -> None:
        """Load models. Called once in each process."""

    def __call__(self, task: Any, /) -> Any: ...


def parallel_map(
    worker: Worker,
    tasks: Iterable[Any],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    preload: Callable[[], object] | None = None,
) -> Iterator[Any]:
    """Results in the order of `tasks`, of which only a few are in memory at once. `jobs=None` means all cores.

    `preload` fills a cache that the worker would fill. Where it is safe, that is done once and the workers are forked.
    """
    if jobs is not None and jobs < 1:
        raise GedprepError("--jobs must be at least 1")
    tasks = iter(tasks)
    if scheduler is None and jobs != 1:
        import loky

        first = list(islice(tasks, jobs or loky.cpu_count()))
        jobs, tasks = len(first), chain(first, tasks)
    if scheduler is None and (jobs or 1) == 1:
        for number, task in enumerate(tasks):
            if number == 0:
                worker.load()
            yield worker(task)
        return
    run, session = uuid.uuid4().hex, current_session() or Session()
    with _cluster(scheduler) if scheduler else _processes(jobs or 1, preload) as (submit, width):
        pending: deque[Any] = deque()
        for task in tasks:
            job = packed((worker, task), cached_elsewhere) if scheduler else (worker, task)
            pending.append(submit(_Call(run, session, job)))
            if len(pending) >= 3 * width():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


_Pool = tuple[Callable[..., Any], Callable[[], int]]


@contextmanager
def _processes(jobs: int, preload: Callable[[], object] | None) -> Iterator[_Pool]:
    start = partial(_start_worker, os.getpid())
    try:
        with _forked(jobs, start, preload) if preload and may_fork() else _spawned(jobs, start) as pool:
            yield pool.submit, lambda: jobs
    except BrokenExecutor:
        raise Interrupted(
            "a worker process died, perhaps for want of memory; run the command again, with fewer --jobs if need be"
        ) from None


@contextmanager
def _spawned(jobs: int, start: Callable[[], None]) -> Iterator[Executor]:
    # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in the user's script.
    import loky

    pool = loky.ProcessPoolExecutor(jobs, timeout=IDLE_TIMEOUT_S, initializer=start, env=_ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _forked(jobs: int, start: Callable[[], None], preload: Callable[[], object]) -> Iterator[Executor]:
    """Not loky's pool, which replaces a worker that has grown by forking from a thread while others may hold locks."""
    preload()
    # Collecting would write to every page that the workers share.
    gc.freeze()
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), start) as pool:
        try:
            yield pool
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Interrupted(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield (lambda call: client.submit(call, pure=False)), lambda: max(len(client.nthreads()), 2)
        except KilledWorker:
            raise Interrupted("one batch killed every Dask worker that tried it; give them more memory") from None


def _start_worker(parent: int) -> None:
    claim_process()
    # A forked worker has its parent's libraries, which have already read the environment.
    threadpool_limits(1)
    # tqdm's own lock is a semaphore, which a stopped worker would leave behind with a warning.
    tqdm.set_lock(threading.RLock())
    # These reach the whole process group, and only the parent should answer them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan would work on for as long as its task takes, and hold locks that the next run needs."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


_loaded: dict[str, Worker] = {}
_sessions: dict[str, Session] = {}
# A Dask worker may have several threads, and the models are not thread-safe.
_busy = threading.Lock()


# Dask logs a failed call's arguments, and would search every list among them for keys of its own.
@dataclass(repr=False, eq=False)
class _Call:
    run: str
    session: Session
    job: tuple[Worker, Any] | bytes

    def __call__(self) -> Any:
        with _busy:
            if self.run not in _sessions:
                _loaded.clear()
                while _sessions:
                    _sessions.popitem()[1].release()
                _sessions[self.run] = self.session.keep()
            with _sessions[self.run].entered():
                worker, task = pickle.loads(self.job) if isinstance(self.job, bytes) else self.job
                if self.run not in _loaded:
                    worker.load()
                    _loaded[self.run] = worker
                return _loaded[self.run](task)
