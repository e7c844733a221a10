"""Runs tasks in worker processes, on this machine or on a Dask cluster. Each worker starts a JVM of its own."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

from pyweka_moea import progress
from pyweka_moea.errors import InputError, warn
from pyweka_moea.jit import compiling
from pyweka_moea.learners.threads import thread_count

T = TypeVar("T")
SCHEDULER_TIMEOUT_SECONDS = 10  # patience with a slow network, against a quick answer to a wrong address
POLL_SECONDS = 0.2  # how soon an orphaned worker ends, against the cost of looking
_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # or a JVM's growing heap passes for a leak, and its worker restarts


class Failure(NamedTuple):
    message: str


def _attempt(work: Callable[[T], Any], task: T) -> Any:
    try:
        return work(task)
    except InputError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


def _follow(parent: int, notice: Any) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed. Whoever takes `notice` speaks of compiling."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
    if notice is not None:
        compiling.announce(lambda: notice.acquire(False))


def _undisturbed(action: Callable[..., Any], *arguments: Any) -> Any:
    """Act in a thread that Ctrl-C cannot reach, nor the processes that it starts. Half started, they would be noisy."""

    def act() -> Any:
        if os.name == "posix":
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        return action(*arguments)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(act).result()


def _in_pool(work: Callable[[T], Any], waiting: deque[T], n_workers: int, lost: list[T]) -> Iterator[tuple[T, Any]]:
    """Drain `waiting` until it is empty or a worker dies; then the tasks under way go to `lost`."""
    import loky

    # loky starts fresh interpreters, since a JVM does not survive a fork, and needs no `__main__` guard in scripts.
    notice = loky.backend.get_context().Semaphore() if compiling.is_announced() or progress.is_shown() else None
    pool = loky.ProcessPoolExecutor(n_workers, initializer=_follow, initargs=(os.getpid(), notice), env=_ENVIRONMENT)
    running: dict[Future[Any], T] = {}
    try:
        while waiting or running:
            while waiting and len(running) < n_workers:
                future = _undisturbed(pool.submit, _attempt, work, waiting[0])
                running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                outcome = future.result()
                yield running.pop(future), outcome
    except loky.BrokenProcessPool:
        lost += running.values()
    finally:
        pool.shutdown(kill_workers=True)


def _locally(work: Callable[[T], Any], tasks: Sequence[T], n_workers: int) -> Iterator[tuple[T, Any]]:
    waiting = deque(tasks)
    while waiting:
        suspects: list[T] = []
        yield from _in_pool(work, waiting, min(n_workers, len(waiting)), suspects)
        # Alone, a task shows whether it was the one that killed its worker.
        for task in suspects:
            fatal: list[T] = []
            yield from _in_pool(work, deque([task]), 1, fatal)
            if fatal:
                yield task, Failure("its worker process died, perhaps for lack of memory")


def _next_finished(finished: Any, client: Any, scheduler: str) -> Any:
    """A cluster may start its workers only once it has work, so the lack of any is said, and is no error."""
    is_said = False
    next_look = 0.0
    while not finished.has_ready():
        if not is_said and time.monotonic() > next_look:
            next_look = time.monotonic() + SCHEDULER_TIMEOUT_SECONDS
            if is_said := not client.nthreads():
                warn(f"the scheduler has no workers, so the folds wait; start one with `dask worker {scheduler}`")
        time.sleep(POLL_SECONDS / 20)
    return next(finished)


def _on_cluster(work: Callable[[T], Any], tasks: Sequence[T], scheduler: str) -> Iterator[tuple[T, Any]]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: install this package with its `dask` extra") from None
    try:
        distributed.comm.resolve_address(scheduler)  # a half-made client would print a traceback as it is collected
        client = distributed.Client(scheduler, timeout=SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with closing(client):
        running: dict[Any, T] = {}
        waiting, finished = deque(tasks), distributed.as_completed(loop=client.loop)
        while waiting or running:
            # Each task carries its table, so only a few wait at the scheduler at a time.
            while waiting and len(running) < 2 * max(1, sum(client.nthreads().values())):
                future = client.submit(_attempt, work, waiting[0], pure=False)
                running[future] = waiting.popleft()
                finished.add(future)
            future = _next_finished(finished, client, scheduler)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Failure(f"the cluster lost it: {type(error).__name__}")
            yield running.pop(future), outcome


def run_tasks(
    work: Callable[[T], Any], tasks: Sequence[T], n_jobs: int | None, scheduler: str | None = None
) -> Iterator[tuple[T, Any]]:
    """Each task with its outcome, or a Failure, as they finish."""
    return _on_cluster(work, tasks, scheduler) if scheduler else _locally(work, tasks, thread_count(n_jobs))
