"""The learners' figures for one metric, paired by fold."""

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError, listed, option, suggestion
from pyweka_moea.experiment.columns import find_metric, with_every_fold
from pyweka_moea.experiment.report.statistics import LEVEL, corrected_p, without_noise
from pyweka_moea.metrics.names import Figure

_DIRECTIONS = {"higher": 1, "lower": -1}


def _directed(metric: Figure, better: str | None) -> Figure:
    if better not in (None, *_DIRECTIONS):
        raise InputError(f"better must be 'higher' or 'lower', not {better!r}")
    if better is None and not metric.direction:
        ways = " or ".join(option("better", way) for way in _DIRECTIONS)
        raise InputError(f"nothing says which way {metric.column} is better; give {ways}")
    return metric if better is None else metric._replace(direction=_DIRECTIONS[better])


@dataclass(frozen=True, eq=False)
class Comparison:
    """`frame` has a row for each fold."""

    frame: Any
    metric: Figure
    baseline: str
    alpha: float = LEVEL
    notes: tuple[str, ...] = ()  # on how the figure was measured

    @classmethod
    def of(
        cls,
        frame: Any,
        metric: str | None = None,
        baseline: str | None = None,
        alpha: float = LEVEL,
        better: str | None = None,
    ) -> Self:
        learners = list(frame["Learner"].unique())
        if baseline is not None and baseline not in learners:
            raise InputError(f"the results have no learner {baseline!r}; {suggestion(str(baseline), learners)}")
        if not isinstance(alpha, numbers.Real) or not 0 < alpha < 1:
            raise InputError(f"the significance level must lie between 0 and 1, not {alpha!r}")
        frame = with_every_fold(frame)
        figure = _directed(find_metric(frame, metric), better)
        measured = list(frame.dropna(subset=figure.column)["Learner"].unique())
        if baseline is not None and baseline not in measured:
            raise InputError(f"the baseline {baseline!r} has no {figure.column}; these have: {listed(measured)}")
        return cls(frame, figure, baseline or measured[0], alpha)

    def by(self, metric: Figure) -> Self:
        return replace(self, metric=metric, notes=())

    @cached_property
    def learners(self) -> list[str]:
        return list(self.frame["Learner"].unique())

    @property
    def title(self) -> str:
        """The metric, and on which rows it was measured."""
        if self.metric.of != "rows":
            return self.metric.title
        is_training = "Protocol" in self.frame and (self.frame["Protocol"] == "training").any()
        return self.metric.title + (", on the training rows" if is_training else ", held out")

    @property
    def has_unit(self) -> bool:
        """Whether each data set has its own unit. The errors of class probabilities have none."""
        return self.metric.has_unit and ("Percent_correct" not in self.frame or self.frame["Percent_correct"].hasnans)

    @cached_property
    def all_scores(self) -> dict[str, Any]:
        """For each data set, a row for each fold and a column for each learner. An undefined figure is NaN.

        A fold in which no learner has the figure is left out.
        """
        keys = [name for name in ("Key_Run", "Key_Fold", "Learner") if name in self.frame]
        return {
            dataset: rows.groupby(keys)[self.metric.column].mean().dropna().unstack().reindex(columns=self.learners)
            for dataset, rows in self.frame.groupby("Dataset", sort=False)
            if rows[self.metric.column].notna().any()
        }

    @cached_property
    def scores(self) -> dict[str, Any]:
        """Only the folds that all the learners have, apart from those learners that have none."""
        return {
            dataset: scores[scores.dropna(axis=1, how="all").notna().all(axis=1)]
            for dataset, scores in self.all_scores.items()
        }

    def is_whole(self, dataset: str) -> bool:
        """Whether no fold was left out for a learner's sake. If some were, the rest are no fair sample."""
        return len(self.scores[dataset]) == len(self.all_scores[dataset])

    @cached_property
    def means(self) -> Any:
        """A row for each data set."""
        import pandas as pd

        return pd.DataFrame({dataset: scores.mean() for dataset, scores in self.scores.items()}).T

    @cached_property
    def ranked_scores(self) -> tuple[str, Any]:
        """What ranks are taken over, which is the data sets if there are several, and the figures to rank."""
        first, *others = self.scores.values()
        over, scores = ("data sets", self.means) if others else (self.unit_of_runs, first)
        return over, without_noise(scores.dropna(how="all").dropna(axis=1))

    @property
    def mean_ranks(self) -> Any:
        return self.ranked_scores[1].rank(axis=1, ascending=self.metric.direction < 0).mean()

    @cached_property
    def _seeded(self) -> set[str]:
        """The data sets whose runs have one fixed split, and differ only in the seed."""
        if "Repeats" not in self.frame:
            return set()
        rows = self.frame[self.frame["Repeats"] == "seeds"]
        is_one_split = rows.groupby("Dataset")["Key_Fold"].nunique() == 1 if "Key_Fold" in rows else None
        return set(rows["Dataset"] if is_one_split is None else is_one_split.index[is_one_split])

    @property
    def unit_of_runs(self) -> str:
        return "seeds" if self._seeded >= set(self.scores) else "folds"

    @cached_property
    def _test_to_train(self) -> Any:
        """The t-test's allowance for shared training rows. Seeds are independent draws, and need none."""
        frame = self.frame
        tested = frame["Number_of_testing_instances"]  # Weka sums their weights here, and not for the training rows
        tested = frame["Testing_rows"].fillna(tested) if "Testing_rows" in frame else tested
        sums = frame.assign(tested=tested).groupby("Dataset")[["tested", "Number_of_training_instances"]].sum()
        return (sums["tested"] / sums["Number_of_training_instances"]).mask(sums.index.isin(self._seeded), 0.0)

    @cached_property
    def _arrays(self) -> dict[tuple[str, str], Array]:
        """Every pair of learners is tested on every data set, and pandas is slow to give a column."""
        return {(name, one): own.to_numpy() for name, scores in self.scores.items() for one, own in scores.items()}

    def _differences(self, dataset: str, learner: str, other: str) -> Array:
        differences = self._arrays[dataset, learner] - self._arrays[dataset, other]
        return differences[~np.isnan(differences)]

    def p_value(self, dataset: str, learner: str, other: str) -> float:
        """Of the corrected t-test; NaN if they share fewer than two folds."""
        return corrected_p(self._differences(dataset, learner, other), self._test_to_train[dataset])

    def verdict(self, dataset: str, learner: str, other: str) -> int | None:
        """1 if `learner` is significantly better than `other`, -1 if worse, 0 if neither; None with no shared fold."""
        differences = self._differences(dataset, learner, other)
        if learner == other or not len(differences) or not self.metric.direction:
            return None
        is_significant = self.p_value(dataset, learner, other) <= self.alpha
        return self.metric.direction * int(np.sign(differences.mean())) if is_significant else 0

    def tally(self, learner: str, other: str) -> tuple[int, ...]:
        """Wins, ties and losses over the data sets."""
        verdicts = [self.verdict(dataset, learner, other) for dataset in self.scores]
        return tuple(verdicts.count(verdict) for verdict in (1, 0, -1))
