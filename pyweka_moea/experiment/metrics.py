"""Each figure's one name, with its column in a results file."""

from typing import Any, NamedTuple

from pyweka_moea.errors import InputError, suggestion


class Metric(NamedTuple):
    column: str
    title: str


METRICS = {
    "percent_correct": Metric("Percent_correct", "Percent correct"),
    "kappa": Metric("Kappa_statistic", "Kappa"),
    "tp_rate": Metric("Weighted_avg_true_positive_rate", "True positive rate"),
    "fp_rate": Metric("Weighted_avg_false_positive_rate", "False positive rate"),
    "precision": Metric("Weighted_avg_IR_precision", "Precision"),
    "recall": Metric("Weighted_avg_IR_recall", "Recall"),
    "f_measure": Metric("Weighted_avg_F_measure", "F-measure"),
    "mcc": Metric("Weighted_avg_matthews_correlation", "MCC"),
    "roc_area": Metric("Weighted_avg_area_under_ROC", "ROC area"),
    "prc_area": Metric("Weighted_avg_area_under_PRC", "PRC area"),
    "rmse": Metric("Root_mean_squared_error", "RMSE"),
    "log_loss": Metric("Log_loss", "Log-loss"),
    "brier": Metric("Brier_score", "Brier score"),
    "positive_recall": Metric("Positive_recall", "Recall of the positive class"),
    "positive_precision": Metric("Positive_precision", "Precision of the positive class"),
    "positive_prc_area": Metric("Positive_PRC_area", "PRC area of the positive class"),
    "rules": Metric("Rules", "Rules"),
    "conditions": Metric("Conditions", "Conditions"),
    "serialized_size": Metric("Serialized_Model_Size", "Serialized size in bytes"),
    "train_seconds": Metric("Elapsed_Time_training", "Seconds to train"),
    "cpu_seconds": Metric("UserCPU_Time_training", "CPU seconds to train"),
}
POSITIVE_RATES = ("recall", "precision", "prc_area")
_OF_THE_MODEL = ("time", "size", "rules", "conditions", "leaves")
_LOWER_IS_BETTER = ("error", "incorrect", "unclassified", "false", "loss", "brier", "scheme_entropy", *_OF_THE_MODEL)


def as_columns(figures: dict[str, Any]) -> dict[str, Any]:
    return {METRICS[name].column: value for name, value in figures.items()}


def positive_figures(per_class: dict[str, dict[str, Any]], label: str) -> dict[str, Any]:
    return {f"positive_{rate}": per_class[label][rate] for rate in POSITIVE_RATES}


def is_unbalanced(class_weights: Any) -> bool:
    """Whether the rarest class has under half the rows of the commonest."""
    return bool(2 * class_weights[class_weights > 0].min() < class_weights.max())


def metric_column(frame: Any, metric: str) -> str:
    """The column for a metric's name, or for a column's own name in any case."""
    known = {name.lower(): name for name in frame.select_dtypes("number").dropna(axis=1, how="all")}
    wanted = str(metric).lower()
    column = METRICS[wanted].column.lower() if wanted in METRICS else wanted
    if column not in known and wanted in METRICS:
        raise InputError(f"no fold of the results has a value for {metric!r}")
    if column not in known:
        raise InputError(f"the results have no measure {metric!r}; {suggestion(wanted, [*METRICS, *known.values()])}")
    return known[column]


def title_of(column: str) -> str:
    return next((metric.title for metric in METRICS.values() if metric.column == column), column.replace("_", " "))


def is_held_out(column: str) -> bool:
    """Whether a measure is of the test rows, rather than of the model or its making."""
    return not any(word in column.lower() for word in _OF_THE_MODEL)


def direction(column: str) -> int:
    """1 if higher is better, and -1 if lower is."""
    return -1 if any(word in column.lower() for word in _LOWER_IS_BETTER) else 1
