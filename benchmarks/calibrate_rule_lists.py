"""What the rule-list search's work counters cost on this machine, beside the figures in learners/lists/state.py.

Each annealing task of a default fit is timed, and the counters are fitted to those times with equal weight on each
task's relative error. Only the ratios between the figures matter; changing them changes results.
"""

import time

import numpy as np
import pandas as pd
from common import STANDARD_TWENTY, parser, paths, show, table, timed_fit
from scipy.optimize import nnls

from pyweka_moea.learners.lists import search
from pyweka_moea.learners.lists.state import COUNTERS, NANOSECONDS
from pyweka_moea.learners.lists.tasks import annealed

counts, times = [], []


def timed_anneal(state, *arguments):
    start = time.thread_time_ns()
    result = annealed(state, *arguments)
    times.append(time.thread_time_ns() - start)
    counts.append(state.work.copy())
    return result


if __name__ == "__main__":
    tables = list(
        map(table, paths(parser(__doc__).parse_args().data, [*STANDARD_TWENTY, "nursery", "letter", "adult"]))
    )
    timed_fit(tables[0], "rulelist")
    search.annealed = timed_anneal
    for data in tables:
        for learner in ("rulelist", "risklist"):
            timed_fit(data, learner, n_jobs=1)
    long_enough = np.array(times) > 200_000  # or the call itself would be most of the time
    shares = (np.array(counts) / np.array(times)[:, None])[long_enough]
    fitted, _ = nnls(shares, np.ones(len(shares)))
    show(pd.DataFrame({"in use, ns": NANOSECONDS, "fitted, ns": fitted}, COUNTERS))
    for name, costs in (("in use", NANOSECONDS), ("fitted", fitted)):
        low, middle, high = np.quantile(shares @ costs, [0.05, 0.5, 0.95])
        print(
            f"Counted over measured time, {name}: median {middle:.2f}; nine tasks in ten from {low:.2f} to {high:.2f}"
        )
