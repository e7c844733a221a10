"""Searches stop by counting work, never time, so that a seed gives one result on any machine."""

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined

COUNTERS = ("steps", "rows visited", "cells priced", "codes scanned", "words combined", "sums touched")
STEPS, ROWS, CELLS, CODES, WORDS, SUMS = range(len(COUNTERS))
# What one of each takes, as benchmarks/calibrate_rule_lists.py measures it. A change here changes results.
NANOSECONDS = (700.0, 3.8, 0.6, 1.3, 0.5, 0.9)


@inlined
def nanoseconds(work: Array) -> float:
    total = 0.0
    for counter in range(len(work)):
        total += NANOSECONDS[counter] * work[counter]
    return total
