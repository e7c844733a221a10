"""One learner on one table, judged by Weka's `Evaluation` as the Explorer would."""

import math
import time
from typing import Any

from pyweka_moea.bridge.jvm import java
from pyweka_moea.bridge.sizes import model_size
from pyweka_moea.bridge.splits import Protocol
from pyweka_moea.errors import InputError

# Our names for Weka's per-class methods. The weighted average is "weighted" + the same name, unless listed.
_RATES = {
    "tp_rate": "truePositiveRate",
    "fp_rate": "falsePositiveRate",
    "precision": "precision",
    "recall": "recall",
    "f_measure": "fMeasure",
    "mcc": "matthewsCorrelationCoefficient",
    "roc_area": "areaUnderROC",
    "prc_area": "areaUnderPRC",
}
RATES = tuple(_RATES)


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _weighted(evaluation: Any, method: str) -> float | None:
    name = method[0].upper() + method[1:].removesuffix("Coefficient")
    return _defined(getattr(evaluation, "weighted" + name)())


def _judge(template: Any, fitted: Any, data: Any, protocol: Protocol, test: Any, seed: int) -> Any:
    random, instances = java("java.util.Random")(seed), java("weka.core.Instances")
    if protocol.kind == "cv":
        evaluation = java("weka.classifiers.Evaluation")(data)
        evaluation.crossValidateModel(template, data, int(protocol.amount), random)
        return evaluation
    if protocol.kind == "split":
        shuffled, n_train = instances(data), math.floor(data.size() * protocol.amount / 100 + 0.5)
        if not 0 < n_train < data.size():
            raise InputError(f"{protocol} of {data.size()} rows leaves none to train on or none to test")
        shuffled.randomize(random)
        data, test = instances(shuffled, 0, n_train), instances(shuffled, n_train, data.size() - n_train)
        fitted = java("weka.classifiers.AbstractClassifier").makeCopy(template)
        fitted.buildClassifier(data)
    evaluation = java("weka.classifiers.Evaluation")(data)
    evaluation.evaluateModel(fitted, data if test is None else test)
    return evaluation


def evaluate(template: Any, data: Any, protocol: Protocol, test: Any = None, seed: int = 1) -> dict[str, Any]:
    """Sizes and time are those of the model fitted on all of `data`. What Weka leaves undefined is None."""
    fitted = java("weka.classifiers.AbstractClassifier").makeCopy(template)
    start = time.perf_counter()
    fitted.buildClassifier(data)
    seconds = time.perf_counter() - start
    rules, conditions = model_size(fitted)
    evaluation = _judge(template, fitted, data, protocol, test, seed)
    classes = [str(data.classAttribute().value(code)) for code in range(data.numClasses())]
    return {
        "evaluated_on": str(protocol),
        "percent_correct": _defined(evaluation.pctCorrect()),
        **{name: _weighted(evaluation, method) for name, method in _RATES.items()},
        "rmse": _defined(evaluation.rootMeanSquaredError()),
        "kappa": _defined(evaluation.kappa()),
        "rules": rules,
        "conditions": conditions,
        "serialized_size": int(java("pywekamoea.Tables").serializedSize(fitted)),
        "train_seconds": seconds,
        "per_class": {
            label: {name: _defined(getattr(evaluation, method)(code)) for name, method in _RATES.items()}
            for code, label in enumerate(classes)
        },
        "confusion_matrix": [list(map(float, row)) for row in evaluation.confusionMatrix()],
        "model": str(fitted.toString()),
    }
