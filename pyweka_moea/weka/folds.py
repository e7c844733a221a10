"""Which rows train and which test, as Weka's own classes deal them, and the Experimenter's key."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset, unused_name
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.protocol import Protocol


def _numbered(data: Dataset) -> Any:
    """Each row's position and class: all that Weka needs to deal the rows."""
    attributes = Attribute(unused_name("row", [data.class_attribute.name]), "numeric"), data.class_attribute
    columns = np.arange(len(data), dtype=np.float64), data.columns[data.class_index]
    return to_instances(Dataset("rows", attributes, columns, data.weights))


def _positions(numbered: Any) -> Array:
    return np.array(numbered.attributeToDoubleArray(0)).astype(np.int32)


def split(data: Any, protocol: Protocol, run: int, fold: int) -> tuple[Any, Any]:
    """The Experimenter's training and test rows of a fold. Runs and folds count from 1."""
    catcher = java("pywekamoea.FoldCatcher")(fold)
    if protocol.kind == "cv":
        catcher.crossValidate(data, protocol.n_folds, run)
    else:
        catcher.split(data, float(protocol.amount), run)
    return catcher.train, catcher.test


def experimenter_rows(data: Dataset, protocol: Protocol, run: int, fold: int) -> tuple[Array, Array]:
    train, test = split(_numbered(data), protocol, run, fold)
    return _positions(train), _positions(test)


def explorer_rows(data: Dataset, protocol: Protocol, seed: int) -> Iterator[tuple[Array, Array]]:
    """The Explorer's training and test rows, which differ from the Experimenter's."""
    rows, random = _numbered(data), java("java.util.Random")(seed)
    rows.randomize(random)
    if protocol.kind == "split":
        n_train = math.floor(len(data) * protocol.amount / 100 + 0.5)
        yield _positions(rows)[:n_train], _positions(rows)[n_train:]
        return
    if data.class_attribute.is_coded:
        rows.stratify(protocol.n_folds)
    for fold in range(protocol.n_folds):
        yield _positions(rows.trainCV(protocol.n_folds, fold, random)), _positions(rows.testCV(protocol.n_folds, fold))


def scheme_key(classifier: Any) -> tuple[str, str, str]:
    """The class, its resolved options and its version, as the Experimenter names a learner."""
    evaluator = java("weka.experiment.ClassifierSplitEvaluator")()
    evaluator.setClassifier(classifier)
    scheme, options, version = map(str, evaluator.getKey())
    return scheme, options, version
