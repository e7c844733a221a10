"""The outer loop of the memetic searches: rounds of independent tasks, and the rule that stops them.

A round's tasks are made from the archive and one random generator, and their results are offered in task order, so
the number of threads cannot change the outcome.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.archive import Archive, Candidate
from pyweka_moea.learners.threads import TaskThreads, thread_count, time_is_up

Task = Callable[[Array], Candidate]  # its argument is a flag that kernels poll: non-zero means stop now


@dataclass(frozen=True)
class StopRule:
    most_rounds: int
    patience: int  # rounds in which the front does not move

    @classmethod
    def scaled(cls, rounds: int, patience: int, effort: float) -> "StopRule":
        return cls(max(2, round(rounds * effort)), max(2, round(patience * effort)))


def run_rounds(propose: Callable[[int], list[Task]], archive: Archive, stop: StopRule, n_jobs: int | None) -> Array:
    """Fill the archive. Returns the hypervolume after each round."""
    volumes = []
    last_move = 0
    with (
        TaskThreads(thread_count(n_jobs)) as threads,
        progress.bar("searching", stop.most_rounds) as report,
    ):
        for number in range(stop.most_rounds):
            for candidate in threads.results(propose(number)):
                if archive.offer(candidate):
                    last_move = number
            volumes.append(archive.hypervolume())
            report(number + 1)
            if number - last_move >= stop.patience or time_is_up():
                break
    return np.array(volumes)
