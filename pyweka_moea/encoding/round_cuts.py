"""The `round` discretizer: the roundest number in each of some windows of rows."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts

WINDOWS = 32
MOST_COUNTS = 2**22  # values times classes, past which no class gets a cut of its own
LARGEST_EXPONENT = 22  # of the powers of ten that a float holds exactly


def roundest(below: Array, above: Array) -> Array:
    """The number with the fewest digits that has `below < number <= above`; NaN where floats are too coarse to tell."""
    with np.errstate(all="ignore"):
        exponents = np.floor(np.log10(above - below) + 1e-9)
        up = 10.0 ** exponents.clip(min=0)
        down = 10.0 ** (-exponents).clip(min=0)
        units = np.array([[10], [5], [1]])
        numbers = np.floor((below / 2 + above / 2) * down / up / units + 0.5) * units * up / down
    fits = (below < numbers) & (numbers <= above) & (np.abs(exponents) <= LARGEST_EXPONENT)
    return np.where(fits.any(axis=0), numbers[fits.argmax(axis=0), np.arange(len(below))], np.nan)


def _even_windows(running: Array) -> Array:
    """`[first or last, window]`, as positions of values. They are narrower in the tails, where risk is extreme."""
    levels = (1 - np.cos(np.linspace(0, np.pi, WINDOWS + 1))) / 2
    ends = np.searchsorted(running, levels * running[-1]).clip(max=len(running) - 1)
    return np.array([ends[:-1], ends[1:]])


def _class_windows(counts: Array, running: Array) -> Array:
    """Around each class's best cut, as wide as noise makes it unsure: on clean data, only that very gap will do."""
    n_searched = 1 if counts.shape[1] == 2 else counts.shape[1]  # two classes share their best cut
    own = np.ascontiguousarray(counts.T[:n_searched]).cumsum(axis=1)
    totals = own[:, -1:]
    own = own[:, :-1]
    apart = np.abs(own / totals.clip(min=1e-300) - (running[:-1] - own) / (running[-1] - totals).clip(min=1e-300))
    best = apart.argmax(axis=1)
    reach = np.sqrt(running[-1] * (1 - apart.max(axis=1)).clip(min=0)) / 2
    ends = np.searchsorted(running, [running[best] - reach, running[best] + reach])
    return np.array([ends[0], np.maximum(ends[1], best + 1).clip(max=len(running) - 1)])


def round_cuts(ordered: Array, bounds: Array, labels: Array, weights: Array, n_classes: int) -> tuple[Array, Array]:
    """Positions among the distinct values, and the cut at each: NaN where any round number in the gap will do.

    The rows are sorted, and distinct value i fills them from `bounds[i]` to `bounds[i + 1]`.
    """
    are_distinct = len(bounds) > len(ordered)
    values = ordered if are_distinct else ordered[bounds[:-1]]
    cuts = np.full(len(values), np.nan)
    is_cut = np.full(len(values), len(values) <= WINDOWS)
    if len(values) > WINDOWS:
        running = weights.cumsum() if are_distinct else weights.cumsum()[bounds[1:] - 1]
        windows = _even_windows(running)
        if len(values) * n_classes <= MOST_COUNTS:
            ranks = bounds[:-1] if are_distinct else np.arange(len(values)).repeat(bounds[1:] - bounds[:-1])
            counts = class_counts(ranks, labels, weights, len(values), n_classes)
            windows = np.hstack([_class_windows(counts, running), windows])
        first, last = windows[:, windows[0] < windows[1]]
        numbers = np.where(last - first > 1, roundest(values[first], values[last]), np.nan)
        positions = np.where(np.isnan(numbers), (first + last + 1) // 2, np.searchsorted(values, numbers))
        cuts[positions] = numbers
        is_cut[positions] = True
        # A value that fills a window, as zero often does, should be told from the next.
        is_cut[1:][np.diff(running, prepend=0)[:-1] >= running[-1] / WINDOWS] = True
    positions = 1 + np.flatnonzero(is_cut[1:])
    return positions, cuts[positions]
