"""Each figure's title, and which way is better."""

import math
from typing import NamedTuple

AT = "_at_"  # joins a figure's name to its horizon


class Figure(NamedTuple):
    title: str
    direction: int = 0  # 1 if higher is better, -1 if lower is, and 0 if neither
    ideal: float | None = None  # where neither is better, the value to be near
    is_share: bool = False  # it prints as a percentage
    has_unit: bool = False  # it is in the target's unit, so it prints by significant digits
    decimals: int = 3

    def text(self, value: float) -> str:
        if not math.isfinite(value):
            return "-"
        if self.is_share:
            return f"{100 * value:.1f} %"
        if self.has_unit:
            return f"{value:.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
        return f"{value:z.{self.decimals}f}"


FIGURES = {
    "rows": Figure("Rows", has_unit=True),
    "effective_rows": Figure("Independent rows", has_unit=True),
    "events": Figure("Events", has_unit=True),
    "roc_area": Figure("ROC area", 1),
    "prc_area": Figure("PRC area", 1),
    "gini": Figure("Gini", 1),
    "ks": Figure("KS", 1),
    "concordance": Figure("Harrell's C", 1),
    "log_loss": Figure("Log-loss", -1),
    "base_log_loss": Figure("Log-loss of the base rate"),
    "log_loss_gain": Figure("Log-loss saved", 1),
    "brier": Figure("Brier score", -1),
    "rmse": Figure("RMSE", -1, has_unit=True),
    "base_rmse": Figure("RMSE of the mean", has_unit=True),
    "mae": Figure("MAE", -1, has_unit=True),
    "r2": Figure("R2", 1),
    "range_coverage": Figure("Within the 80 % range", ideal=0.8, is_share=True),
    "deviance": Figure("Deviance", -1),
    "base_deviance": Figure("Deviance of the base rate"),
    "deviance_explained": Figure("Deviance explained", 1),
    "calibration_slope": Figure("Calibration slope", ideal=1.0),
    "calibration_intercept": Figure("Calibration intercept", ideal=0.0),
    "mean_error": Figure("Observed - expected", ideal=0.0, has_unit=True),
    "observed": Figure("Observed", has_unit=True),
    "expected": Figure("Expected", has_unit=True),
    "observed_to_expected": Figure("Observed / expected", ideal=1.0),
    "percent_correct": Figure("Percent correct", 1, decimals=1),
    "recall": Figure("Recall", 1, is_share=True),
    "precision": Figure("Precision", 1, is_share=True),
    "sensitivity": Figure("Sensitivity (recall)", 1, is_share=True),
    "specificity": Figure("Specificity", 1, is_share=True),
    "positive_predictive_value": Figure("Positive predictive value", 1, is_share=True),
    "negative_predictive_value": Figure("Negative predictive value", 1, is_share=True),
    "called_positive": Figure("Called positive", is_share=True),
    "net_benefit": Figure("Net benefit", 1),
    "mean_prediction": Figure("Mean prediction", has_unit=True),
    "ratio": Figure("Ratio", ideal=1.0),
    "shift": Figure("Stability index (PSI)", -1),
    "shift_by_chance": Figure("PSI by chance"),
    "moved": Figure("Rows moved", -1, is_share=True),
}
BY_CHANCE = {"roc_area": 0.5, "r2": 0.0, "deviance_explained": 0.0, "concordance": 0.5}


def at_horizon(name: str, horizon: float) -> str:
    return f"{name}{AT}{horizon:.12g}"


def describe(name: str) -> Figure:
    """Also of a name with a horizon, such as `brier_at_365`. An unknown name is a KeyError."""
    stem, _, horizon = name.partition(AT)
    figure = FIGURES[stem]
    if not horizon:
        return figure
    return figure._replace(title=f"{figure.title} by {horizon}", is_share=stem in ("observed", "expected"))


def with_interval(figures: dict[str, float], name: str, figure: Figure | None = None) -> str:
    """Such as `0.812 (0.771 to 0.853)`."""
    text = (figure or describe(name)).text
    low = figures.get(f"{name}_low", math.nan)
    if not low < figures.get(f"{name}_high", math.nan):
        return text(figures[name])
    return f"{text(figures[name])} ({text(low).removesuffix(' %')} to {text(figures[f'{name}_high'])})"
