"""The columns of a results file, and the figure that each one holds."""

from contextlib import suppress
from typing import Any

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.metrics.names import AT, FIGURES, Figure, describe

POSITIVE_RATES = ("recall", "precision", "prc_area")
# Weka has no such mean where a class is never predicted. In our column that class counts as 0.
WEKAS_MEANS = {
    "precision": "Weighted_avg_IR_precision",
    "f_measure": "Weighted_avg_F_measure",
    "mcc": "Weighted_avg_matthews_correlation",
}
_WEKAS_SIZES = {"rules": "measureNumRules", "conditions": "measureNumConditions"}
_CLASS_MEANS = ("tp_rate", "fp_rate", "precision", "recall", "f_measure")  # which might be taken for one class's
_LEADING = ("percent_correct", "concordance", "rmse", "deviance")  # the first that results have is their default

# The Experimenter's further columns, which have no name of ours.
_WEKAS_HIGHER = """
    Number_correct SF_entropy_gain SF_mean_entropy_gain KB_information KB_mean_information KB_relative_information
    True_positive_rate Num_true_positives True_negative_rate Num_true_negatives IR_precision IR_recall F_measure
    Matthews_correlation Area_under_ROC Area_under_PRC Weighted_avg_true_negative_rate Weighted_avg_IR_precision
    Weighted_avg_F_measure Weighted_avg_matthews_correlation Unweighted_macro_avg_F_measure
    Unweighted_micro_avg_F_measure Coverage_of_Test_Cases_By_Regions
"""
_WEKAS_LOWER = """
    Number_incorrect Number_unclassified Percent_incorrect Percent_unclassified SF_scheme_entropy SF_mean_scheme_entropy
    False_positive_rate Num_false_positives False_negative_rate Num_false_negatives Weighted_avg_false_negative_rate
    Size_of_Predicted_Regions
"""
_WEKAS_SIZES_AND_TIMES = """
    Elapsed_Time_testing UserCPU_Time_testing UserCPU_Time_millis_training UserCPU_Time_millis_testing
    measureNumRules measureNumLeaves measureTreeSize measureNumConditions
"""


def metric_named(name: str) -> Figure:
    """The figure with its column. The name may have a horizon, as in `brier_at_365`."""
    figure = describe(name)
    title = f"{figure.title} (weighted mean of the classes)" if name in _CLASS_MEANS else figure.title
    return figure._replace(title=title, column=figure.column if figure.column and AT not in name else name.capitalize())


METRICS = {name: metric_named(name) for name, figure in FIGURES.items() if figure.is_compared}


def metric_in(column: str) -> Figure:
    with suppress(KeyError):
        return metric_named(name_in(column))
    if column in _WEKAS_HIGHER.split() or column in _WEKAS_LOWER.split():
        return Figure(column.replace("_", " "), 1 if column in _WEKAS_HIGHER.split() else -1, column=column)
    direction = -1 if column in _WEKAS_SIZES_AND_TIMES.split() else 0
    return Figure(column.replace("_", " "), direction, column=column, of="model")


def name_in(column: str) -> str:
    plain = column.lower() if AT in column else column
    return next((name for name, metric in METRICS.items() if metric.column == column), plain)


def as_columns(figures: dict[str, Any]) -> dict[str, Any]:
    """Of figures as `evaluate` names them, where `mcc` is Weka's own and `mean_mcc` has no gaps."""
    return {
        WEKAS_MEANS.get(name) or metric_named(name.removeprefix("mean_")).column: value
        for name, value in figures.items()
    }


def positive_figures(per_class: dict[str, dict[str, Any]], label: str) -> dict[str, Any]:
    return {f"positive_{rate}": per_class[label][rate] for rate in POSITIVE_RATES} if per_class else {}


def with_every_fold(frame: Any) -> Any:
    """The results as tables take them. Where a column of ours has a gap, Weka's own for that figure fills it."""
    columns = {}
    for name, wekas in (WEKAS_MEANS | _WEKAS_SIZES).items():
        ours = METRICS[name].column
        if wekas in frame:  # all that the Experimenter's own results have
            columns[ours] = frame[ours].fillna(frame[wekas]) if ours in frame else frame[wekas]
    if "Positive_precision" in frame:
        columns["Positive_precision"] = frame["Positive_precision"].fillna(0).where(frame["Percent_correct"].notna())
    return frame.assign(**columns)


def find_metric(frame: Any, name: str | None) -> Figure:
    """By its name, or by its column's in any case. With no name, the one that leads for what is predicted."""
    known = {column.lower(): column for column in frame.select_dtypes("number").dropna(axis=1, how="all")}
    if name is None:
        name = next((name for name in _LEADING if METRICS[name].column.lower() in known), _LEADING[0])
    wanted = str(name).lower()
    column = METRICS[wanted].column.lower() if wanted in METRICS else wanted
    if column not in known and wanted in METRICS:
        raise InputError(f"no fold of the results has a value for {name!r}")
    if column not in known:
        raise InputError(f"the results have no measure {name!r}; {suggestion(wanted, [*METRICS, *known.values()])}")
    return metric_in(known[column])
