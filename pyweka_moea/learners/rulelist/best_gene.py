"""The best condition on one attribute, given what each of its values is worth.

Both functions return the worth of the allowed values less `price` for each condition, and write the gene. The gene
has between one and `room` conditions, and allows the code `keep` unless that is -1.
"""

import numpy as np

from pyweka_moea.compiled.jit import inner
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.hider.genes import Genes, flip_value, has_value, interval_gene


@inner
def best_interval(worth: Array, price: float, room: int, keep: int) -> tuple[float, int]:
    """One pass over the bins, remembering the cheapest place so far to start."""
    n_bins = len(worth)
    latest_start, earliest_end = (keep, keep) if keep >= 0 else (n_bins, 0)
    best, first, last = -np.inf, 0, 0
    running, least_before, start = 0.0, np.inf, 0
    second_bound = price if room > 1 else np.inf
    for code in range(n_bins - 1):
        running += worth[code]
        if code >= earliest_end:
            if running > best:
                best, first, last = running, 0, code
            if running - least_before - second_bound > best:
                best, first, last = running - least_before - second_bound, start, code
        if running < least_before and code < latest_start:
            least_before, start = running, code + 1
    if running + worth[n_bins - 1] - least_before > best:
        best, first, last = running + worth[n_bins - 1] - least_before, start, n_bins - 1
    return best - price, interval_gene(first, last, n_bins)


@inner
def best_set(
    genes: Genes, worth: Array, price: float, room: int, keep: int, attribute: int, excluding: bool, out: Array
) -> float:
    """List the values to allow, or those to exclude, best first, while each pays for itself."""
    sign, total = -1.0 if excluding else 1.0, 0.0
    for word in range(genes.start[attribute], genes.start[attribute + 1]):
        out[word] = genes.open_rule[word] * excluding
    for code in range(len(worth) * excluding):
        total += worth[code]
    for listed in range(min(room, len(worth) // 2)):
        choice, margin = keep, -np.inf
        if keep < 0 or excluding or listed > 0:
            for code in range(len(worth)):
                if sign * worth[code] > margin and code != keep and has_value(genes, out, attribute, code) == excluding:
                    choice, margin = code, sign * worth[code]
            if listed > 0 and margin <= price:
                break
        flip_value(genes, out, attribute, choice)
        total += sign * worth[choice] - price
    return total
