"""The learners' figures for one measure, paired by fold."""

import numbers
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.experiment.metrics import direction, metric_column
from pyweka_moea.experiment.report.statistics import LEVEL, corrected_p


@dataclass(frozen=True, eq=False)
class Comparison:
    """`frame` has a row for each fold; `column` is the measure."""

    frame: Any
    column: str
    baseline: str
    alpha: float = LEVEL

    @classmethod
    def of(cls, frame: Any, metric: str, baseline: str | None = None, alpha: float = LEVEL) -> "Comparison":
        learners = list(frame["Learner"].unique())
        if baseline is not None and baseline not in learners:
            raise InputError(f"the results have no learner {baseline!r}; {suggestion(str(baseline), learners)}")
        if not isinstance(alpha, numbers.Real) or not 0 < alpha < 1:
            raise InputError(f"the significance level must lie between 0 and 1, not {alpha!r}")
        return cls(frame, metric_column(frame, metric), baseline or learners[0], alpha)

    @property
    def learners(self) -> list[str]:
        return list(self.frame["Learner"].unique())

    @cached_property
    def scores(self) -> dict[str, Any]:
        """For each data set, a row for each fold and a column for each learner. An undefined figure is NaN."""
        keys = [name for name in ("Key_Run", "Key_Fold", "Learner") if name in self.frame]
        return {
            dataset: rows.groupby(keys)[self.column].mean().unstack().reindex(columns=self.learners)
            for dataset, rows in self.frame.groupby("Dataset", sort=False)
        }

    def paired(self, dataset: str) -> Any:
        """As in Weka's tester, a fold counts only if the baseline has a figure for it too, unless it has none."""
        scores = self.scores[dataset]
        shared = scores[self.baseline].notna()
        return scores[shared] if shared.any() else scores

    @cached_property
    def means(self) -> Any:
        """A row for each data set."""
        import pandas as pd

        return pd.DataFrame({dataset: self.paired(dataset).mean() for dataset in self.scores}).T

    @cached_property
    def largest(self) -> float:
        return float(self.means.abs().max().max())

    @cached_property
    def _folds(self) -> dict[tuple[str, str], Array]:
        return {
            (data, name): folds.to_numpy() for data, scores in self.scores.items() for name, folds in scores.items()
        }

    @cached_property
    def _test_to_train(self) -> Any:
        sizes = self.frame.groupby("Dataset")[["Number_of_testing_instances", "Number_of_training_instances"]].sum()
        return sizes.iloc[:, 0] / sizes.iloc[:, 1]

    def p_value(self, dataset: str, learner: str, other: str) -> float:
        """Of the corrected t-test; NaN if they share fewer than two folds."""
        return corrected_p(self._folds[dataset, other], self._folds[dataset, learner], self._test_to_train[dataset])

    def verdict(self, dataset: str, learner: str, other: str) -> int | None:
        """1 if `learner` is significantly better than `other`, -1 if worse, 0 if neither; None with no shared fold."""
        differences = self._folds[dataset, learner] - self._folds[dataset, other]
        if learner == other or np.isnan(differences).all():
            return None
        is_significant = self.p_value(dataset, learner, other) <= self.alpha
        return direction(self.column) * int(np.sign(np.nanmean(differences))) if is_significant else 0

    def tally(self, learner: str, other: str) -> tuple[int, ...]:
        """Wins, ties and losses over the data sets."""
        verdicts = [self.verdict(dataset, learner, other) for dataset in self.scores]
        return tuple(verdicts.count(verdict) for verdict in (1, 0, -1))
