"""The outer loop of the memetic searches: rounds of independent tasks, and the rule that stops them.

A round's tasks are made from the archive and one random generator, and their results are offered in task order, so
the number of threads cannot change the outcome.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.archive import Archive, Candidate
from pyweka_moea.evolve.cores import thread_count

Task = Callable[[Array], Candidate]  # its argument is a flag that kernels poll: non-zero means stop now
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class StopRule:
    most_rounds: int
    patience: int  # rounds in which the front does not move
    time_limit: float | None = None

    @classmethod
    def scaled(cls, rounds: int, patience: int, effort: float, time_limit: float | None, share: float) -> "StopRule":
        """The rule for a search that gets a share of the effort and time that the user allows."""
        scale = effort * share
        return cls(max(2, round(rounds * scale)), max(2, round(patience * scale)), time_limit and time_limit * share)


def run_rounds(propose: Callable[[int], list[Task]], archive: Archive, stop: StopRule, n_jobs: int | None) -> Array:
    """Fill the archive. Returns the hypervolume after each round."""
    halt = np.zeros(1, np.uint8)
    deadline = np.inf if stop.time_limit is None else time.monotonic() + stop.time_limit
    volumes, last_move = [], 0
    # Even one job runs in a thread, so that this one is free to notice Ctrl-C and the time limit.
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool, progress.bar("searching", stop.most_rounds) as report:
        try:
            for number in range(stop.most_rounds):
                futures = [pool.submit(task, halt) for task in propose(number)]
                while wait(futures, POLL_SECONDS).not_done:
                    halt[0] = time.monotonic() > deadline
                for future in futures:
                    if archive.offer(future.result()):
                        last_move = number
                volumes.append(archive.hypervolume())
                report(number + 1)
                if number - last_move >= stop.patience or time.monotonic() > deadline:
                    break
        finally:
            halt[0] = 1
            pool.shutdown(cancel_futures=True)
    return np.array(volumes)
