"""One fold of an experiment, split and scored by the Experimenter's own classes."""

import math
from typing import Any

from pyweka_moea.bridge import serve
from pyweka_moea.bridge.jvm import java
from pyweka_moea.bridge.sizes import model_size
from pyweka_moea.bridge.splits import Protocol
from pyweka_moea.models.front import Front


def split(data: Any, protocol: Protocol, run: int, fold: int) -> tuple[Any, Any]:
    """The training and test rows of a fold. Runs and folds count from 1."""
    if protocol.kind == "cv":
        producer = java("weka.experiment.CrossValidationResultProducer")()
        producer.setNumFolds(protocol.n_folds)
    else:
        producer = java("weka.experiment.RandomSplitResultProducer")()
        producer.setTrainPercent(float(protocol.amount))
        producer.setRandomizeData(True)
    catcher = java("pywekamoea.FoldCatcher")(fold)
    producer.setSplitEvaluator(catcher)
    catcher.run(producer, data, run)
    return catcher.train, catcher.test


def _evaluator(classifier: Any) -> Any:
    evaluator = java("pywekamoea.OpenEvaluator")()
    evaluator.setClassifier(classifier)
    evaluator.setAdditionalMeasures([str(name) for name in evaluator.enumerateMeasures()])
    return evaluator


def scheme_key(classifier: Any) -> tuple[str, str, str]:
    """The class, its resolved options and its version, as the Experimenter names a learner."""
    scheme, options, version = map(str, _evaluator(classifier).getKey())
    return scheme, options, version


def score_fold(classifier: Any, train: Any, test: Any) -> tuple[dict[str, Any], Front | None, str]:
    """The Experimenter's measures, the front if the learner is one of ours, and the model as it prints."""
    evaluator, fronts = _evaluator(classifier), list[Front]()
    serve.context.single_thread, serve.context.fronts = True, fronts
    try:
        values = evaluator.getResult(train, test)
    finally:
        serve.context.single_thread, serve.context.fronts = False, None
    measures: dict[str, Any] = {}
    for name, value in zip(evaluator.getResultNames(), values, strict=True):
        if name != "Summary":
            measures[str(name)] = None if value is None or math.isnan(value) else float(value)
    fitted = evaluator.fitted()
    measures["Rules"], measures["Conditions"] = model_size(fitted)
    is_ours = isinstance(fitted, java("pywekamoea.PythonTrainedClassifier"))
    return measures, fronts[0] if is_ours else None, str(fitted.toString())


def corrected_t_test(base: list[float], other: list[float], test_to_train: float) -> float:
    """The p-value of Weka's corrected resampled t-test."""
    statistics = java("weka.experiment.PairedStatsCorrected")(0.05, test_to_train)
    statistics.add(base, other)
    statistics.calculateDerived()
    return float(statistics.differencesProbability)
