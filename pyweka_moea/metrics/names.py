"""The one registry of figures: each one's titles, format, direction, chance level and column in a results file.

A new figure needs only a title. With a direction, experiments also keep it, print it and test it.
"""

import math
from typing import Literal, NamedTuple

AT = "_at_"  # joins a figure's name to its horizon


class Figure(NamedTuple):
    title: str
    direction: int = 0  # 1 if higher is better, -1 if lower is, and 0 if neither
    ideal: float | None = None  # where neither is better, the value to be near
    is_share: bool = False  # it prints as a percentage
    has_unit: bool = False  # it is in the target's unit, so it prints by significant digits
    decimals: int = 3
    by_chance: float | None = None  # what giving every row the same prediction scores
    column: str = ""  # in a results file, whose names never change; by default the figure's name, capitalised
    of: Literal["rows", "model", "search"] = "rows"  # what it measures
    brief: str = ""  # a shorter title, where many figures stand side by side
    brief_format: str = ""  # and there, a format in place of `text`

    @property
    def is_compared(self) -> bool:
        """Whether experiments keep it."""
        return bool(self.direction or self.column)

    def text(self, value: float) -> str:
        if not math.isfinite(value):
            return "-"
        if self.is_share:
            return f"{100 * value:.1f} %"
        if self.has_unit:
            return f"{value:.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
        return f"{value:z.{self.decimals}f}"


def _class_mean(title: str, direction: int, column: str, brief: str, is_share: bool = False) -> Figure:
    """A rate of which Weka gives the mean over the classes."""
    return Figure(title, direction, is_share=is_share, column=column, brief=brief, brief_format="z.3f")


# Reports give figures in this order.
FIGURES = {
    "rows": Figure("Rows", has_unit=True),
    "effective_rows": Figure("Independent rows", has_unit=True),
    "events": Figure("Events", has_unit=True),
    # Of classes
    "percent_correct": Figure("Percent correct", 1, decimals=1, brief="Correct %", brief_format=".2f"),
    "kappa": Figure("Kappa", 1, column="Kappa_statistic"),
    "tp_rate": _class_mean("True positive rate", 1, "Weighted_avg_true_positive_rate", "TP"),
    "fp_rate": _class_mean("False positive rate", -1, "Weighted_avg_false_positive_rate", "FP"),
    "precision": _class_mean("Precision", 1, "Mean_precision", "Prec", is_share=True),
    "recall": _class_mean("Recall", 1, "Weighted_avg_IR_recall", "Recall", is_share=True),
    "f_measure": _class_mean("F-measure", 1, "Mean_F_measure", "F"),
    "roc_area": Figure("ROC area", 1, by_chance=0.5, column="Weighted_avg_area_under_ROC", brief="ROC"),
    "prc_area": _class_mean("PRC area", 1, "Weighted_avg_area_under_PRC", "PRC"),
    "mcc": _class_mean("MCC", 1, "Mean_MCC", "MCC"),
    "log_loss": Figure("Log-loss", -1),
    "base_log_loss": Figure("Log-loss of the base rate"),
    "log_loss_gain": Figure("Log-loss saved", 1, by_chance=0.0),
    "brier": Figure("Brier score", -1, column="Brier_score"),
    "total_cost": Figure("Total cost", -1, brief_format=",.2f"),
    "average_cost": Figure("Average cost", -1, decimals=4),
    # Of ordered classes
    "ranked_probability_score": Figure("Ranked probability score", -1, decimals=4, brief="RPS"),
    "quadratic_kappa": Figure("Quadratic-weighted kappa", 1, brief="Weighted kappa"),
    # Of the positive class
    "positive_recall": Figure("Recall of the positive class", 1, brief="Recall"),
    "positive_precision": Figure("Precision of the positive class", 1, brief="Precision"),
    "positive_prc_area": Figure("PRC area of the positive class", 1, column="Positive_PRC_area", brief="PRC area"),
    "ks": Figure("KS", 1),
    "sensitivity": Figure("Sensitivity (recall)", 1, is_share=True),
    "specificity": Figure("Specificity", 1, is_share=True),
    "positive_predictive_value": Figure("Positive predictive value", 1, is_share=True),
    "negative_predictive_value": Figure("Negative predictive value", 1, is_share=True),
    "called_positive": Figure("Called positive", is_share=True),
    "net_benefit": Figure("Net benefit", 1),
    # Of numbers, counts and times
    "correlation": Figure("Correlation", 1, decimals=4, column="Correlation_coefficient"),
    "mae": Figure("MAE", -1, has_unit=True, column="Mean_absolute_error"),
    "rmse": Figure("RMSE", -1, has_unit=True, column="Root_mean_squared_error"),
    "base_rmse": Figure("RMSE of the mean", has_unit=True),
    "relative_absolute_error": Figure("Relative absolute error %", -1, decimals=2, brief="RAE %"),
    "root_relative_squared_error": Figure("Root relative squared error %", -1, decimals=2, brief="RRSE %"),
    "r2": Figure("R2", 1, by_chance=0.0),
    "range_coverage": Figure(
        "Within the 80 % range", ideal=0.8, is_share=True, column="Range_coverage", brief="In range"
    ),
    "deviance": Figure("Deviance", -1, has_unit=True),
    "base_deviance": Figure("Deviance of the base rate", has_unit=True),
    "deviance_explained": Figure("Deviance explained", 1, by_chance=0.0, brief="Explained", brief_format="z.1%"),
    "gini": Figure("Gini", 1),
    "concordance": Figure("Harrell's C", 1, by_chance=0.5),
    # Of calibration
    "calibration_slope": Figure("Calibration slope", ideal=1.0),
    "calibration_intercept": Figure("Calibration intercept", ideal=0.0),
    "mean_error": Figure("Observed - expected", ideal=0.0, has_unit=True),
    "observed": Figure("Observed", has_unit=True),
    "expected": Figure("Expected", has_unit=True),
    "observed_to_expected": Figure("Observed / expected", ideal=1.0, column="Observed_to_expected"),
    "mean_prediction": Figure("Mean prediction", has_unit=True),
    "ratio": Figure("Ratio", ideal=1.0),
    # Of drift
    "shift": Figure("Stability index (PSI)", -1),
    "shift_by_chance": Figure("PSI by chance"),
    "moved": Figure("Rows moved", -1, is_share=True),
    # Of a model and its making
    "rules": Figure("Rules", -1, decimals=0, of="model"),
    "conditions": Figure("Conditions", -1, decimals=0, of="model", brief="Conds"),
    "serialized_size": Figure(
        "Serialized size in bytes", -1, decimals=0, column="Serialized_Model_Size", of="model", brief="Bytes"
    ),
    "train_seconds": Figure(
        "Seconds to train", -1, decimals=2, column="Elapsed_Time_training", of="model", brief="Secs"
    ),
    "cpu_seconds": Figure("CPU seconds to train", -1, decimals=2, column="UserCPU_Time_training", of="model"),
    "hypervolume": Figure("Training hypervolume", 1, decimals=4, of="search"),
    "igd_plus": Figure("Training IGD+", -1, decimals=4, of="search"),
    "evaluations": Figure("Evaluations", -1, decimals=0, of="search"),
    "front_size": Figure("Models on the front", 1, decimals=0, of="search"),
}
BY_CHANCE = {name: figure.by_chance for name, figure in FIGURES.items() if figure.by_chance is not None}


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
