"""Weka objects from learner strings and estimators."""

from typing import Any

import jpype
import numpy as np

from pyweka_moea.bridge.jvm import java, java_errors
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.registry import BASELINES, BY_NAME, checked, learner_of, parse_learner, words_of

_PACKAGES = {
    "learner": [f"classifiers.{name}." for name in ("rules", "trees", "functions", "bayes", "lazy", "meta", "misc")],
    "filter": [f"filters.{a}supervised.{b}." for a in ("un", "") for b in ("attribute", "instance")],
}
_BASES = {"learner": "weka.classifiers.Classifier", "filter": "weka.filters.Filter"}


def _is_a(kind: str, class_name: str) -> bool:
    try:
        found = java("weka.core.WekaPackageClassLoaderManager").forName(class_name)
    except jpype.JException:
        return False
    return bool(java(_BASES[kind]).class_.isAssignableFrom(found))


def _class_name(kind: str, name: str) -> str:
    prefixes = ["", _BASES[kind].rpartition(".")[0] + ".", *(f"weka.{package}" for package in _PACKAGES[kind])]
    found = [prefix + name for prefix in prefixes if _is_a(kind, prefix + name)]
    if len(found) > 1:
        raise InputError(f"the {kind} {name!r} could be {' or '.join(found)}; give the full name")
    if not found:
        known = [*BY_NAME, *BASELINES, "J48"] if kind == "learner" else ["ReplaceMissingValues", "Remove", "Resample"]
        raise InputError(f"there is no {kind} {name!r}, of ours or Weka's; {suggestion(name, known)}")
    return found[0]


def _configured(class_name: str, options: list[str]) -> Any:
    instance = java("weka.core.WekaPackageClassLoaderManager").objectForName(class_name)
    remaining = java("java.lang.String")[:](options)
    if options and isinstance(instance, java("weka.core.OptionHandler")):
        instance.setOptions(remaining)
    java("weka.core.Utils").checkForRemainingOptions(remaining)
    return instance


def weka_object(kind: str, text: str) -> Any:
    """One of Weka's learners or filters, by short or full class name, then options."""
    name, *options = words_of(text)
    with java_errors(name):
        return _configured(_class_name(kind, name), options)


def _ours(settings: Any) -> Any:
    settings, options = checked(settings), []
    for parameter in parameters_of(settings):
        value = getattr(settings, parameter.name)
        if parameter.kind == "seed":
            seed = int(np.random.default_rng().integers(2**31)) if value is None else value
            options += ["-S", str((seed + 2**31) % 2**32 - 2**31)]
        elif parameter.name == "n_jobs" and value is None:
            options += ["-n-jobs", "1"]
        elif text := parameter.spell(value):
            options += [f"-{parameter.flag}", text]
    return _configured(learner_of(settings).java_class, options)


def java_classifier(learner: Any, **defaults: Any) -> Any:
    """The untrained Java object for an estimator or a learner string."""
    if not isinstance(learner, str):
        return _ours(learner)
    settings = parse_learner(learner, **defaults)
    return weka_object("learner", learner) if settings is None else _ours(settings)


def options_text(classifier: Any) -> str:
    handles_options = isinstance(classifier, java("weka.core.OptionHandler"))
    return str(java("weka.core.Utils").joinOptions(classifier.getOptions())) if handles_options else ""


def as_weka(learner: Any) -> Any:
    """An untrained `weka.classifiers.Classifier` with an estimator's options. It starts the JVM if need be."""
    classifier = java_classifier(learner)
    from weka.classifiers import Classifier

    return Classifier(jobject=classifier)
