"""How a family's predictions are judged and shown, apart from how they are learnt."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.figures import Figures, Predicted
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample, flattened


class Reporting(NamedTuple):
    """Validation, `check` and experiments know a family's figures from this record alone."""

    leading: str  # the figure by which models are ranked at a glance
    figures: Callable[[Sample, Predicted], Figures]
    # The factor on the scores that fits the weighted rows best. Below 1, the predictions are too extreme.
    calibration_slope: Callable[[Predicted, Array], Influenced]
    # What came about, and the mean of the given column of the predictions, which foretold it.
    observed_and_expected: Callable[[Sample, Predicted, int], tuple[Interval, float]]
    legend: str  # stands above a table of the figures
    peers: tuple[str, ...] = ()  # Weka's learners that are compared with ours, unless the user names some
    has_weka_figures: bool = False  # whether Weka's own evaluation has a meaning for the predictions


def figures_in(reporting: Reporting, sample: Sample, rows: Predicted) -> dict[str, float]:
    """As `figures_of`, for rows that may have been merged. Every weight is above zero."""
    size = {"rows": sample.weights.sum(), "effective_rows": sample.effective_rows()}
    return flattened(size | reporting.figures(sample, rows))


def figures_of(
    reporting: Reporting,
    outcomes: Any,
    predictions: Array,
    *,
    subjects: Array | None = None,
    sampling: bool = False,
    positive: int | None = None,
    decisions: Array | None = None,
    threshold: float | None = None,
    horizons: Sequence[float] = (),
) -> dict[str, float]:
    """Figures by name, most with a 95 % interval under the name and `_low` or `_high`.

    `predictions[row, output]` are a model's `distribution`; for survival they hold a risk for each of `horizons`.
    The weights are counts, unless `sampling` is true or `subjects` says whose each row is.
    For classes, the areas, recall and precision are the `positive` class's, or else the classes' weighted means.
    `decisions` default to the likeliest class, and net benefit prices a false alarm by `threshold`, or else by 0.5.
    """
    kept = outcomes.weights > 0

    def of_kept(array: Array | None) -> Any:
        return None if array is None else np.asarray(array)[kept]

    sample = Sample.of(outcomes.weights[kept], of_kept(subjects), sampling)
    predictions = np.asarray(predictions, float).reshape(len(kept), -1)[kept]
    observed = of_kept(outcomes.values), of_kept(outcomes.spans)
    return figures_in(
        reporting,
        sample,
        Predicted(*observed, predictions, positive, of_kept(decisions), threshold, horizons, of_kept(outcomes.entries)),
    )
