"""Whose learner a string names. Nothing here starts or imports Java."""

import importlib.util
import re

from pyweka_moea.learners.registry import BY_NAME, LEARNERS

LEARNER_FAMILIES = ("rules", "trees", "functions", "bayes", "lazy", "meta", "misc")
_IMPORT_PATH = re.compile(r"\s*((\w+)[.:][\w.:]+)(.*)", re.DOTALL)


def is_ours(text: str) -> bool:
    name = next(iter(text.split()), "").strip("'\"")
    return name.lower() in BY_NAME or any(name in (learner.java_name, learner.java_class) for learner in LEARNERS)


def import_path(text: str) -> tuple[str, str] | None:
    """The path and the options, if the string names something in a Python package."""
    found = _IMPORT_PATH.fullmatch(text)
    if not found or found[2] in ("weka", *LEARNER_FAMILIES):
        return None
    return (found[1], found[3]) if found[2] == "__main__" or importlib.util.find_spec(found[2]) else None
