"""Rule and condition counts of a trained classifier, from what it reports or prints."""

import re
from typing import Any

from pyweka_moea.bridge.jvm import java


def _tree_conditions(text: str) -> int:
    """The summed length of the paths to the leaves."""
    leaves = re.findall(r"^((?:\|   )*)[^:\n].*: .*\([\d./]+\)$", text, re.MULTILINE)
    return sum(len(indent) // 4 + 1 for indent in leaves)


def model_size(classifier: Any) -> tuple[int | None, int | None]:
    """(rules, conditions), each None where the model has no such thing. The default rule counts as a rule."""
    measures = {}
    if isinstance(classifier, java("weka.core.AdditionalMeasureProducer")):
        names = {str(name) for name in classifier.enumerateMeasures()} & {"measureNumRules", "measureNumConditions"}
        measures = {name: int(classifier.getMeasure(name)) for name in names}
    rules, kind = measures.get("measureNumRules"), str(classifier.getClass().getSimpleName())
    if kind == "FilteredClassifier":
        return model_size(classifier.getClassifier())
    if kind == "ZeroR":
        return 1, 0
    if kind == "JRip":
        return rules, int(sum(rule.size() for rule in classifier.getRuleset()))
    if kind == "PART":
        lines = str(classifier.toString()).split("\n")
        return rules, sum(line.endswith(" AND") or bool(re.search(r"^[^:].*: .*\([\d./]+\)$", line)) for line in lines)
    if kind == "J48":
        return rules, _tree_conditions(str(classifier.toString()))
    if kind == "OneR":
        branches = len(re.findall(r"^\t.*\t-> ", str(classifier.toString()), re.MULTILINE))
        return max(branches, 1), branches
    return rules, measures.get("measureNumConditions")
