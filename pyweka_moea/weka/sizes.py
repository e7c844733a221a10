"""Rule and condition counts of a trained classifier, from what it reports or prints."""

import re
from typing import Any

from pyweka_moea.weka.jvm import java

# Each of these trains the very learner that it was given, once.
_WRAPPERS = (
    "meta.FilteredClassifier",
    "meta.CostSensitiveClassifier",
    "meta.AttributeSelectedClassifier",
    "meta.CVParameterSelection",
    "meta.WeightedInstancesHandlerWrapper",
    "misc.InputMappedClassifier",
)
_RULE_END = re.compile(r"^[^:].*: .*\([-\d./E]+\)$")  # a weight may print as 1.5E7
_M5_TEST = re.compile(r"^\t.+ (?:<=|>) \S+$", re.MULTILINE)
_M5_TERM = re.compile(r"^\t[-+ ]*\d\S* \* ", re.MULTILINE)


def _tree_size(graph: str) -> tuple[int, int]:
    """The number of leaves, and the summed length of the paths to them, from a tree in the DOT language."""
    parents = {child: parent for parent, child in re.findall(r"^(N\w+)->(N\w+)", graph, re.MULTILINE)}
    leaves, conditions = parents.keys() - parents.values(), 0
    for node in leaves:
        while node in parents:
            node, conditions = parents[node], conditions + 1
    return max(len(leaves), 1), conditions


def _m5_size(classifier: Any, is_tree: bool) -> tuple[int, int]:
    """Most of such a model is in its linear formulas, so each of their terms counts as a condition."""
    text = str(classifier.toString())
    tests = _tree_size(str(classifier.graph()))[1] if is_tree else len(_M5_TEST.findall(text))
    return int(classifier.measureNumRules()), tests + len(_M5_TERM.findall(text))


def additional_measures(classifier: Any) -> dict[str, float]:
    if not isinstance(classifier, java("weka.core.AdditionalMeasureProducer")):
        return {}
    return {str(name): float(classifier.getMeasure(name)) for name in classifier.enumerateMeasures()}


def model_size(classifier: Any) -> tuple[int | None, int | None]:
    """(rules, conditions), each None where the model has no such thing. The default rule counts as a rule."""
    if any(isinstance(classifier, java(f"weka.classifiers.{name}")) for name in _WRAPPERS):
        return model_size(classifier.getClassifier())
    kind, drawable = str(classifier.getClass().getSimpleName()), java("weka.core.Drawable")
    if kind == "MultiScheme":
        return model_size(classifier.getClassifier(classifier.getBestClassifierIndex()))
    if kind == "ZeroR":
        return 1, 0
    if kind in ("OneR", "DecisionStump"):
        branch = r"^\t.*\t-> " if kind == "OneR" else r"^.+ (?:<=|>|!?=|is) .+ : "
        branches = len(re.findall(branch, str(classifier.toString()), re.MULTILINE))
        return max(branches, 1), branches
    if kind in ("M5Rules", "M5P"):
        return _m5_size(classifier, is_tree=kind == "M5P")
    if isinstance(classifier, drawable) and classifier.graphType() == drawable.TREE:
        # With only the class to learn from, some trees fall back on ZeroR, and cannot be drawn.
        return (1, 0) if "ZeroR predicts" in str(classifier.toString()) else _tree_size(str(classifier.graph()))
    counts = {name: int(n) for name, n in additional_measures(classifier).items() if name.startswith("measureNum")}
    rules = counts.get("measureNumRules")
    if kind == "JRip":
        return rules, int(sum(rule.size() for rule in classifier.getRuleset()))
    if kind == "PART":
        lines = str(classifier.toString()).split("\n")
        return rules, sum(line.endswith(" AND") or bool(_RULE_END.search(line)) for line in lines)
    return rules, counts.get("measureNumConditions")
