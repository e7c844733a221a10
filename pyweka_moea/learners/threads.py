"""The threads that run a search's tasks, and the flag by which their kernels hear of a time limit or of Ctrl-C."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, Self, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit import compiling

T = TypeVar("T")
POLL_SECONDS = 0.05
_limits: ContextVar[tuple[float, Array | None]] = ContextVar("limits", default=(math.inf, None))


@contextmanager
def limited_to(seconds: float | None, halt: Array | None = None) -> Iterator[None]:
    """Within this block, time is up after so many seconds, or sooner if an enclosing block says so.

    A fit that runs as a task gives that task's `halt`, so that time is also up once the task is halted.
    """
    deadline, outer_halt = _limits.get()
    if seconds is not None:
        deadline = min(deadline, compiling.clock() + seconds)
    token = _limits.set((deadline, outer_halt if halt is None else halt))
    try:
        yield
    finally:
        _limits.reset(token)


def seconds_left() -> float:
    deadline, halt = _limits.get()
    return -math.inf if halt is not None and halt[0] else deadline - compiling.clock()


def time_is_up() -> bool:
    """Ask in the thread that fits. Tasks have `halt` instead."""
    return seconds_left() <= 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """The order of a threaded product's sums, and so the model, would depend on the number of threads."""
    return _libraries().limit(limits=1, user_api="blas")


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one. A container has only its quota of cores."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    import loky

    return max(1, loky.cpu_count() + 1 + n_jobs)


class TaskThreads:
    """Threads for tasks, even for one job, so that the caller is free to notice Ctrl-C and the time limit.

    A task's argument is `halt`, which its kernels poll: once `halt[0]` is not zero, they return what they have.
    """

    def __init__(self, n_threads: int) -> None:
        self._n_threads = n_threads
        self._pool = ThreadPoolExecutor(n_threads)
        self._halt = np.zeros(1, np.uint8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._halt[0] = 1
        self._pool.shutdown(wait=False)  # a thread that is compiling would keep Ctrl-C waiting

    def results(self, tasks: Sequence[Callable[[Array], T]]) -> list[T]:
        """In task order. Threads help themselves to tasks, since handing over each one would cost more than some do."""
        waiting = deque(enumerate(tasks))
        results = {}

        def work() -> None:
            while True:
                try:
                    number, task = waiting.popleft()
                except IndexError:
                    return
                results[number] = task(self._halt)

        try:
            for future in [self._pool.submit(work) for _ in range(min(self._n_threads, len(tasks)))]:
                while not future.done():
                    self._halt[0] = time_is_up()
                    with suppress(TimeoutError):
                        future.exception(POLL_SECONDS)
                future.result()
        finally:
            waiting.clear()
        return [results[number] for number in range(len(tasks))]


def haltable(task: Callable[[Array], T]) -> T:
    """The result of one long task that polls `halt`."""
    with TaskThreads(1) as threads:
        return threads.results([task])[0]
