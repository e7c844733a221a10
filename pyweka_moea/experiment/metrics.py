"""The measures of a results file: each one's name, column and title, and which way is better."""

from contextlib import suppress
from typing import Any, NamedTuple

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.metrics.names import AT, describe


class Metric(NamedTuple):
    column: str
    title: str
    direction: int  # 1 if higher is better, -1 if lower is, and 0 if neither, or if nothing says
    of_test_rows: bool = True  # rather than of the model or its making
    has_unit: bool = False  # the target's, where that is a number, so that data sets cannot be averaged


def _shared(name: str, column: str | None = None) -> Metric:
    """A figure that `check` gives too."""
    figure = describe(name)
    has_unit = name in ("rmse", "mae", "deviance")  # `figure.has_unit` is only about how it prints
    return Metric(column or name.capitalize(), figure.title, figure.direction, has_unit=has_unit)


def _over_classes(column: str, title: str, direction: int = 1) -> Metric:
    return Metric(column, f"{title} (weighted mean of the classes)", direction)


METRICS = {
    "percent_correct": _shared("percent_correct"),
    "kappa": Metric("Kappa_statistic", "Kappa", 1),
    "tp_rate": _over_classes("Weighted_avg_true_positive_rate", "True positive rate"),
    "fp_rate": _over_classes("Weighted_avg_false_positive_rate", "False positive rate", -1),
    "precision": _over_classes("Mean_precision", "Precision"),
    "recall": _over_classes("Weighted_avg_IR_recall", "Recall"),
    "f_measure": _over_classes("Mean_F_measure", "F-measure"),
    "mcc": Metric("Mean_MCC", "MCC", 1),
    "roc_area": _shared("roc_area", "Weighted_avg_area_under_ROC"),
    "prc_area": _shared("prc_area", "Weighted_avg_area_under_PRC"),
    "log_loss": _shared("log_loss"),
    "brier": _shared("brier", "Brier_score"),
    "positive_recall": Metric("Positive_recall", "Recall of the positive class", 1),
    "positive_precision": Metric("Positive_precision", "Precision of the positive class", 1),
    "positive_prc_area": Metric("Positive_PRC_area", "PRC area of the positive class", 1),
    "total_cost": Metric("Total_cost", "Total cost", -1),
    "average_cost": Metric("Average_cost", "Average cost", -1),
    "correlation": Metric("Correlation_coefficient", "Correlation", 1),
    "rmse": _shared("rmse", "Root_mean_squared_error"),
    "mae": _shared("mae", "Mean_absolute_error"),
    "relative_absolute_error": Metric("Relative_absolute_error", "Relative absolute error %", -1),
    "root_relative_squared_error": Metric("Root_relative_squared_error", "Root relative squared error %", -1),
    **{name: _shared(name) for name in ("r2", "range_coverage", "deviance", "deviance_explained")},
    **{name: _shared(name) for name in ("observed_to_expected", "concordance")},
    "rules": Metric("Rules", "Rules", -1, False),
    "conditions": Metric("Conditions", "Conditions", -1, False),
    "serialized_size": Metric("Serialized_Model_Size", "Serialized size in bytes", -1, False),
    "train_seconds": Metric("Elapsed_Time_training", "Seconds to train", -1, False),
    "cpu_seconds": Metric("UserCPU_Time_training", "CPU seconds to train", -1, False),
    "hypervolume": Metric("Hypervolume", "Training hypervolume", 1, False),
    "evaluations": Metric("Evaluations", "Evaluations", -1, False),
    "front_size": Metric("Front_size", "Models on the front", 1, False),
}
POSITIVE_RATES = ("recall", "precision", "prc_area")
# Weka has no such mean where a class is never predicted. In our column that class counts as 0.
WEKAS_MEANS = {
    "precision": "Weighted_avg_IR_precision",
    "f_measure": "Weighted_avg_F_measure",
    "mcc": "Weighted_avg_matthews_correlation",
}
_LEADING = ("percent_correct", "concordance", "deviance", "rmse")  # the first that results have is their default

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
_BY_COLUMN = {
    column: Metric(column, column.replace("_", " "), direction, columns != _WEKAS_SIZES_AND_TIMES)
    for columns, direction in ((_WEKAS_HIGHER, 1), (_WEKAS_LOWER, -1), (_WEKAS_SIZES_AND_TIMES, -1))
    for column in columns.split()
} | {metric.column: metric for metric in METRICS.values()}


def metric_named(name: str) -> Metric:
    """Also of a name with a horizon, such as `brier_at_365`."""
    return METRICS[name] if name in METRICS else _shared(name)


def metric_in(column: str) -> Metric:
    with suppress(KeyError):
        return _BY_COLUMN.get(column) or _shared(column.lower(), column)
    return Metric(column, column.replace("_", " "), 0, False)


def name_of(metric: Metric) -> str:
    plain = metric.column.lower() if AT in metric.column else metric.column
    return next((name for name, known in METRICS.items() if known.column == metric.column), plain)


def as_columns(figures: dict[str, Any]) -> dict[str, Any]:
    """Of figures as `evaluate` names them, where `mcc` is Weka's own and `mean_mcc` has no gaps."""
    return {
        WEKAS_MEANS.get(name) or metric_named(name.removeprefix("mean_")).column: value
        for name, value in figures.items()
    }


def positive_figures(per_class: dict[str, dict[str, Any]], label: str) -> dict[str, Any]:
    return {f"positive_{rate}": per_class[label][rate] for rate in POSITIVE_RATES} if per_class else {}


def with_every_fold(frame: Any) -> Any:
    """The results as tables take them, in which a fold is not lost because a learner missed a class."""
    columns = {}
    for name, wekas in WEKAS_MEANS.items():
        ours = METRICS[name].column
        if wekas in frame:  # all that the Experimenter's own results have
            columns[ours] = frame[ours].fillna(frame[wekas]) if ours in frame else frame[wekas]
    if "Positive_precision" in frame:
        columns["Positive_precision"] = frame["Positive_precision"].fillna(0).where(frame["Percent_correct"].notna())
    return frame.assign(**columns)


def find_metric(frame: Any, name: str | None) -> Metric:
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
