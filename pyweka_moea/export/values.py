"""How another program may hold a value that Python knows in one form: as a 32-bit float, or a label as a number."""

import math
import operator
import re
from collections import Counter
from functools import lru_cache

import numpy as np

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.thresholds import as_typed
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import warn
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope
from pyweka_moea.structure.spelling import comparisons

COMPARISONS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
}
TRUTHS = {"1": "true", "0": "false"}
_DECIMAL = re.compile(r"[+-]?\d{1,15}(\.\d*)?", re.ASCII)


def misjudged_float32(sign: str, bound: float) -> float | None:
    """The 32-bit float, if any, for which `x sign bound` has another answer than for the decimal that it stands for.

    Python reads such a column's 1.79999995 as 1.8, and a database compares it as it is.
    """
    with np.errstate(over="ignore"):
        nearest = np.array([bound], np.float32)
    held, meant = float(nearest[0]), float(as_typed(nearest)[0])
    return held if COMPARISONS[sign](held, bound) != COMPARISONS[sign](meant, bound) else None


def float32_bound(sign: str, bound: float) -> float | None:
    """The bound that gives Python's answers on a column of 32-bit floats, if `bound` does not."""
    held = misjudged_float32(sign, bound)
    if held is None or COMPARISONS[sign](held, held) != COMPARISONS[sign](held, bound):
        return held
    return math.nextafter(held, math.inf if sign in (">=", "<") else -math.inf)


def is_exact_by_division(slope: Slope) -> bool:
    """Whether `floor((x - low) / step)` counts the thresholds that any x reaches, as 32-bit float or as double.

    It never falls as x rises, so it is enough to try each threshold and the double just below.
    """
    thresholds = np.array(slope.thresholds)
    steps = np.arange(1, slope.n_steps + 1)
    at, below = (np.floor((x - slope.low) / slope.step) for x in (thresholds, np.nextafter(thresholds, -np.inf)))
    is_exact = bool((at == steps).all() and (below == steps - 1).all())
    return is_exact and all(misjudged_float32(">=", threshold) is None for threshold in slope.thresholds)


def signs_and_bounds(condition: Condition, attribute: Attribute) -> list[tuple[str, float]]:
    """All that a number must meet, unless the condition tests for special codes."""
    if attribute.kind == "date":  # other programs hold finer times than milliseconds, so `> t` is not `>= t + 1`
        sides = ((">=", condition.low), ("<", condition.high))
        bounds = [(sign, bound) for sign, bound in sides if bound is not None]
    else:
        bounds = comparisons(condition.low, condition.high, attribute)
    inside = Condition(condition.attribute, condition.low, condition.high).holds(np.array(condition.excluded, float))
    return bounds + [("<>", code) for code, is_inside in zip(condition.excluded, inside, strict=True) if is_inside]


@lru_cache(maxsize=64)
def label_numbers(attribute: Attribute) -> dict[int, str]:
    """By code, the number that a label stands for where a column holds numbers or booleans: 3 for 3.0, 1 for TRUE."""
    by_word = {word: number for number, word in TRUTHS.items()}
    texts = enumerate(by_word.get(label.lower(), label) for label in attribute.values)
    numbers = {code: number_text(float(text) + 0.0) for code, text in texts if _DECIMAL.fullmatch(text)}
    counts = Counter(numbers.values())
    return {code: number for code, number in numbers.items() if counts[number] == 1}


def note_percentage(attribute: Attribute, language: str) -> None:
    if attribute.percent:
        warn(f"the {language} takes {attribute.name!r} as it was written in training: 15.2 for 15.2%, and not 0.152")
