"""Weka objects from learner strings and estimators."""

import re
import shlex
from typing import Any

import jpype
import numpy as np

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.learners.parameters.declaration import function_name, parameters_of
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.registry import BASELINES, BY_NAME, checked, learner_of, parse_own_learner
from pyweka_moea.weka.jvm import java, java_errors
from pyweka_moea.weka.names import LEARNER_FAMILIES, is_ours

_PACKAGES = {
    "learner": [f"classifiers.{name}." for name in LEARNER_FAMILIES],
    "filter": [f"filters.{a}supervised.{b}." for a in ("un", "") for b in ("attribute", "instance")],
}
_BASES = {"learner": "weka.classifiers.Classifier", "filter": "weka.filters.Filter"}
# The options of Weka's wrappers whose value is a class with its own options, as in Vote -B "J48 -U".
_NESTING_OPTIONS = {"-B": "learner", "-M": "learner", "-W": "learner", "-F": "filter"}
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|(?<!\S)'([^']*)'(?!\S)""")


def _joined(words: Any) -> str:
    return str(java("weka.core.Utils").joinOptions(java("java.lang.String")[:](list(words))))


def weka_words(text: str) -> list[str]:
    """Split by Weka's rules, under which a backslash outside quotes is itself. Single quotes also make one word."""
    utils = java("weka.core.Utils")
    requoted = _QUOTED.sub(lambda m: m[0] if m[1] is None else f'"{utils.backQuoteChars(m[1])}"', text)
    with java_errors(f"cannot read {text!r}"):
        words = [str(word) for word in utils.splitOptions(requoted)]
    if not words:
        raise InputError("a learner or filter is an empty string")
    return words


def _is_a(kind: str, class_name: str) -> bool:
    try:
        found = java("weka.core.WekaPackageClassLoaderManager").forName(class_name)
    except jpype.JException:
        return False
    return bool(java(_BASES[kind]).class_.isAssignableFrom(found))


def _classes_named(kind: str, name: str) -> list[str]:
    prefixes = ["", _BASES[kind].rpartition(".")[0] + ".", *(f"weka.{package}" for package in _PACKAGES[kind])]
    return [prefix + name for prefix in prefixes if _is_a(kind, prefix + name)]


def _class_name(kind: str, name: str) -> str:
    found = _classes_named(kind, name)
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


def _in_full(kind: str, words: list[str]) -> list[str]:
    """A class and its options, with the full name of every learner and filter among them."""
    if kind == "learner" and is_ours(words[0]):
        ours = _ours(parse_own_learner(shlex.join(words)))
        return [str(ours.getClass().getName()), *map(str, ours.getOptions())]
    end = words.index("--") if "--" in words else len(words)
    own, passed_on = [_class_name(kind, words[0]), *words[1:end]], words[end + 1 :]
    for place in range(2, len(own)):
        flag, name = own[place - 1], next(iter(own[place].split()), "")
        inner_kind = _NESTING_OPTIONS.get(flag)
        if flag == "-W" and kind == "learner" and name[:1].isalpha():  # IBk's -W, for one, is a number
            own[place], *passed_on = _in_full(kind, [*weka_words(own[place]), *passed_on])
        elif inner_kind and (is_ours(name) or _classes_named(inner_kind, name)):
            own[place] = _joined(_in_full(inner_kind, weka_words(own[place])))
    return [*own, "--", *passed_on] if passed_on else own


def weka_object(kind: str, text: str) -> Any:
    """One of Weka's learners or filters, by short or full class name, then options."""
    words = weka_words(text)
    with java_errors(words[0]):
        class_name, *options = _in_full(kind, words)
        return _configured(class_name, options)


def _ours(settings: Settings) -> Any:
    settings, options = checked(settings), []
    for parameter in parameters_of(settings):
        value = getattr(settings, parameter.name)
        if callable(value):
            raise InputError(
                f"a Weka option cannot hold the function {function_name(value)} as the {parameter.name}; "
                "give the estimator itself to Experiment, which tests it beside Weka's learners on the same folds"
            )
        if parameter.kind == "seed":
            seed = int(np.random.randint(2**31 - 1)) if value is None else value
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
    return _ours(parse_own_learner(learner, **defaults)) if is_ours(learner) else weka_object("learner", learner)


def learner_string(classifier: Any) -> str:
    """The inverse of `java_classifier`."""
    handles_options = isinstance(classifier, java("weka.core.OptionHandler"))
    words = [str(classifier.getClass().getName()), *map(str, classifier.getOptions() if handles_options else ())]
    return shlex.join(words) if is_ours(words[0]) else _joined(words)


def as_weka(learner: Any) -> Any:
    """An untrained `weka.classifiers.Classifier` with an estimator's options. It starts the JVM if need be."""
    classifier = java_classifier(learner)
    from weka.classifiers import Classifier

    return Classifier(jobject=classifier)
