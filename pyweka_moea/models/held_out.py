"""What validation showed of a model: its figures on held-out rows, and what a threshold will then give."""

import math
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct, structs

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.figures import beats_base_rate
from pyweka_moea.metrics.intervals import FEWEST_DEGREES, Interval, differ, t_95, wilson_interval
from pyweka_moea.metrics.names import AT, describe, with_interval
from pyweka_moea.metrics.reporting import figures_of

Share = Annotated[float, Meta(ge=0, le=1)]
Figures = dict[str, float | None]  # named as in `metrics`; None where undefined

NO_FIGURES = "This model has no held-out figures, so all that it shows is from its training rows."
NO_BETTER = "On held-out rows this model is no better than the base rate, beyond what chance could give."
STORED_DIGITS = 5
# With very many rows any miscalibration is beyond chance, so it must also be so large. A mean error is in RMSEs.
TOLERANCES = {"calibration_slope": 0.2, "observed_to_expected": 0.1, "range_coverage": 0.05, "mean_error": 0.15}
LEADING_NAMES = (
    *("roc_area", "log_loss", "r2", "rmse", "range_coverage", "deviance_explained", "deviance", "concordance"),
    *("ranked_probability_score", "quadratic_kappa", "calibration_slope"),
)
DECISION_NAMES = (
    *("recall", "precision", "sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value"),
    *("called_positive", "net_benefit", "percent_correct"),
)


def stored_figures(figures: dict[str, float]) -> Figures:
    return {
        name: float(f"{value:.{STORED_DIGITS}g}") if math.isfinite(value) else None for name, value in figures.items()
    }


class UnevenSpread(Struct, frozen=True, forbid_unknown_fields=True):
    """The shares of held-out rows that the ranges hold, in a group whose numbers spread further, and in the rest."""

    group: str
    inside: Share
    outside: Share

    def text(self) -> str:
        return (
            f"The ranges are too narrow where {self.group}: they hold {100 * self.inside:.0f} % of those held-out "
            f"rows, and {100 * self.outside:.0f} % of the others."
        )


class HeldOut(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The whole fit was repeated without each fold, and the model of this one's size or pick predicted that fold."""

    folds: Annotated[int, Meta(ge=1)]  # 1 is a single split
    figures: Figures
    measure: float | None = None  # what the search made small, as `Model.measure` quotes it
    inflation: Annotated[float, Meta(ge=1)] = 1.0  # a band's variance on new rows, over that of a band fixed beforehand
    # Of two classes: the share of rows, riskiest first, that holds none of the positives, and each further equal step.
    gains: tuple[Share, ...] = ()
    at_threshold: Figures = {}  # they replace those of predicting the likeliest class
    rows: str = ""  # the condition that the held-out rows meet, if they are the latest ones
    latest: "HeldOut | None" = None  # of a model that uses a date: the figures of a split in time, too
    uneven: UnevenSpread | None = None

    def named(self) -> dict[str, float]:
        """The figures, with NaN for those that are undefined."""
        figures = self.figures | self.at_threshold
        if self.latest:
            figures |= {f"latest_{name}": value for name, value in self.latest.figures.items()}
        return {name: math.nan if value is None else value for name, value in figures.items()}

    def allowing_for(self, refits: list[dict[str, float]]) -> Self:
        """With intervals that also allow for how far models differ: these are some refits' figures on the same rows."""
        figures = self.named()
        for name in (name for name in self.figures if f"{name}_low" in figures):
            value, low, high = Interval.named(figures, name)
            spread = np.nan_to_num(np.std([refit.get(name, math.nan) for refit in refits], ddof=1))
            reach = t_95(max(len(refits) - 1, FEWEST_DEGREES)) * spread
            figure = describe(name)
            least = 0 if figure.is_share or figure.direction < 0 else -math.inf
            most = (100 if name == "percent_correct" else 1) if figure.is_share or figure.direction > 0 else math.inf
            figures[f"{name}_low"] = max(value - math.hypot(value - low, reach), least)
            figures[f"{name}_high"] = min(value + math.hypot(high - value, reach), most)
        return structs.replace(self, figures=stored_figures(figures))

    def expected(self, confusions: Array, is_positive: bool) -> Array:
        """From `[threshold, actual, predicted]` on the training rows, the same on new rows, as shares.

        The folds' models have other totals and bands than this one, so thresholds are matched by the share of rows
        that they call. Class 1 is the one that is called, and `is_positive` says whether the gains are its own.
        """
        called = confusions[..., 1].sum(axis=1) / confusions.sum(axis=(1, 2))
        base_rate = self.figures.get("observed") or 0.0
        riskiest = called if is_positive else 1 - called
        hits = base_rate * np.interp(riskiest, self.gains, np.linspace(0, 1, len(self.gains)))
        hits = hits.clip(riskiest + base_rate - 1, riskiest)
        cells = np.array([[1 - base_rate - riskiest + hits, riskiest - hits], [base_rate - hits, hits]]).clip(0)
        return (cells if is_positive else cells[::-1, ::-1]).transpose(2, 0, 1)

    def with_threshold(self, confusion: Array | None, probability: float = 0.5) -> Self:
        """With the figures of one `expected` confusion matrix, or of no threshold."""
        if confusion is None:
            return structs.replace(self, at_threshold={})
        decisions = np.array([0, 1, 0, 1])
        cells = Outcomes(np.array([0, 0, 1, 1]), confusion.ravel() * self.named()["effective_rows"])
        figures = figures_of(
            Classes(2).reporting, cells, np.full((4, 2), 0.5), positive=1, decisions=decisions, threshold=probability
        )
        of_decisions = {name: value for name, value in figures.items() if name.startswith(DECISION_NAMES)}
        return structs.replace(self, at_threshold=stored_figures(of_decisions))

    def shown(self, has_risks: bool = True) -> list[str]:
        """The names of the figures that print."""
        names = [name for name in LEADING_NAMES if has_risks or name == "roc_area"]
        if has_risks and not self._beats_chance:
            names.remove("calibration_slope")  # it is then the noise between the folds
        names += [name for name in self.figures if name.startswith(f"brier{AT}") and name[-1].isdigit()]
        if self.at_threshold:
            names += ["recall", "precision"]
        else:
            names.insert(len(names) if has_risks else 0, "percent_correct")
        figures = self.named()
        return [name for name in names if not math.isnan(figures.get(name, math.nan))]

    def _figure_lines(self, has_risks: bool, time_unit: str) -> list[str]:
        figures, names = self.named(), self.shown(has_risks)
        titles = {name: f"{describe(name).title} {time_unit if AT in name else ''}".strip() for name in names}
        width = max(map(len, titles.values()), default=0)
        lines = []
        for name in names:
            base = figures.get(f"base_{name}")
            beside = "" if base is None else f", against {describe(name).text(base)} with no rules"
            lines.append(f"  {titles[name]:{width}}  {with_interval(figures, name)}{beside}")
        return lines

    @property
    def _beats_chance(self) -> bool:
        figures = self.named()
        return beats_base_rate(figures) or figures.get("roc_area_low", 0) > 0.5

    def miscalibrations(self) -> list[str]:
        """A sentence for each figure that is far from its ideal, beyond chance."""
        figures, sentences = self.named(), []
        for name in self.figures:
            stem = name.partition(AT)[0]
            if stem not in TOLERANCES or name.endswith(("_low", "_high")):
                continue
            if stem == "calibration_slope" and not self._beats_chance:
                continue
            figure, found = describe(name), Interval.named(figures, name)
            ideal = figure.ideal or 0.0
            tolerance = TOLERANCES[stem] * (figures["rmse"] if figure.has_unit else 1)
            if abs(found.value - ideal) >= tolerance and differ(found, Interval(ideal, ideal, ideal)):
                sentences.append(
                    f"On held-out rows the calibration is off: {figure.title} is {with_interval(figures, name)}, "
                    f"and should be near {figure.text(ideal)}."
                )
        return sentences

    def lines(self, has_risks: bool = True, time_unit: str = "") -> list[str]:
        """The figures by which a user decides. Without `has_risks`, the model is read for its classes alone."""
        how = "a split" if self.folds == 1 else f"{self.folds} folds"
        heading = f"Expected on new rows, from {how} of the training rows"
        if self.rows:
            heading = f"Expected on later rows, from those with {self.rows}"
        lines = [f"{heading}, with 95 % intervals:", *self._figure_lines(has_risks, time_unit)]
        if not self._beats_chance:
            lines.append(NO_BETTER)
        if has_risks:
            lines += self.miscalibrations()
        if self.latest:
            lines.append(f"The model uses a date. Learnt from earlier rows, it gave on those with {self.latest.rows}:")
            lines += self.latest._figure_lines(has_risks, time_unit)
        return lines


def band_interval(risk: float, rows: float, held_out: HeldOut | None) -> tuple[float, float]:
    """Where a band's rate on new rows should lie, given the model's risk for it and its independent training rows.

    The search chose the band because its rate was extreme, so its rows are worth fewer than they number.
    """
    evidence = rows / (held_out.inflation if held_out else 1.0)
    return wilson_interval(risk * evidence, evidence)
