"""Shares the lines of one step among threads. Each line's result is its own, so the threads cannot change it."""

from collections.abc import Callable
from functools import partial

from pyweka_moea.search.threads import TaskThreads

LEAST_SHARED_CELLS = 1_000_000  # about a millisecond's work, below which handing it over costs more than it saves
PARTS_PER_THREAD = 2  # lines differ in their rows, so equal parts take unequal times


class Sharer(TaskThreads):
    def __init__(self, n_threads: int) -> None:
        super().__init__(n_threads)
        self.n_threads = n_threads

    def share(self, work: Callable[[slice], None], n_lines: int, cells_per_line: int) -> None:
        n_parts = min(n_lines, PARTS_PER_THREAD * self.n_threads, 1 + n_lines * cells_per_line // LEAST_SHARED_CELLS)
        if self.n_threads == 1 or n_parts <= 1:
            work(slice(None))
        else:
            parts = [slice(n_lines * part // n_parts, n_lines * (part + 1) // n_parts) for part in range(n_parts)]
            self.results([partial(lambda part, halt: work(part), part) for part in parts])
