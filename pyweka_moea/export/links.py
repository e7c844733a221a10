"""How totals of points become a model's outputs, written once for SQL and PMML. A new family adds its link here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from pyweka_moea.export.scoring import Lines, Scoring, reach

MOST_EXPONENT = 600  # EXP fails on overflow in PostgreSQL, DuckDB and MySQL, and on underflow in PostgreSQL
Expression = TypeVar("Expression")


class Language(ABC, Generic[Expression]):
    """The arithmetic that links need."""

    scoring: Scoring

    @abstractmethod
    def total(self) -> Expression:
        """Of a card that is not for classes."""

    @abstractmethod
    def lead(self, label: int, other: int) -> Expression:
        """One class's total less another's."""

    @abstractmethod
    def wins(self, label: int) -> Expression:
        """1 where this class is predicted, and 0 elsewhere."""

    @abstractmethod
    def by_band(self, values: Sequence[float]) -> Expression:
        """The value for the total's band."""

    @abstractmethod
    def number(self, value: float) -> Expression: ...

    @abstractmethod
    def line(self, scale: float, x: Expression, offset: float) -> Expression:
        """`scale * x + offset`."""

    @abstractmethod
    def sum(self, parts: Sequence[Expression]) -> Expression: ...

    @abstractmethod
    def product(self, x: Expression, y: Expression) -> Expression: ...

    @abstractmethod
    def reciprocal(self, x: Expression) -> Expression: ...

    @abstractmethod
    def exp(self, x: Expression) -> Expression: ...

    @abstractmethod
    def clip(self, x: Expression, least: float, most: float) -> Expression: ...


def _exp_of_points(language: Language[Any], total: Any, lines: Lines, offset: float, most: float) -> Any:
    """`exp(sharpness * total + offset)`. The exponent is clipped only if some row could take it past `most`."""
    sharpness = language.scoring.sharpness
    exponent = language.line(sharpness, total, offset)
    if abs(offset) + sharpness * reach(lines) > most:
        exponent = language.clip(exponent, -MOST_EXPONENT, most)
    return language.exp(exponent)


def _softmax(language: Language[Any], label: int) -> Any:
    """1 / (1 + the odds of each other class against this one)."""
    scoring = language.scoring
    if not scoring.sharpness or scoring.n_classes == 1:
        return language.wins(label)
    odds = []
    for other in range(scoring.n_classes):
        if other != label:
            lead = language.lead(other, label)
            head_start = scoring.head_start(other, label)
            odds.append(_exp_of_points(language, lead, scoring.lead(other, label), head_start, MOST_EXPONENT))
    return language.reciprocal(language.sum([language.number(1), *odds]))


def _score(language: Language[Any]) -> Any:
    return language.line(language.scoring.sharpness, language.total(), language.scoring.offset)


def _exp_of_score(language: Language[Any], most: float) -> Any:
    return _exp_of_points(language, language.total(), language.scoring.total(0), language.scoring.offset, most)


def _margin(language: Language[Any], output: int, plus: float = 0.0) -> Any:
    return language.by_band([plus + details[output - 1] for details in language.scoring.band_details])


def _identity(language: Language[Any], output: int) -> Any:
    """The mean, and then the two ends of its range, which stay within the training rows' numbers."""
    family: Any = language.scoring.family
    mean = language.clip(_score(language), *family.mean_bounds) if family.mean_bounds else _score(language)
    if output == 0:
        return mean
    return language.clip(language.sum([mean, _margin(language, output)]), family.least, family.greatest)


def _exp(language: Language[Any], output: int) -> Any:
    """A rate or a mean, and then any ends of its range, whose margins are shares of it."""
    mean = _exp_of_score(language, MOST_EXPONENT)
    return language.product(mean, _margin(language, output, plus=1)) if output else mean


def _minus_term(language: Language[Any], power: float, hazards: list[float], most: float) -> Any:
    """`-hazard * exp(score) ** power`, and no further from 0 than `most`."""
    if power == 1 and len(hazards) == 1:
        hazard = hazards[0]
        return language.line(-hazard, _exp_of_score(language, math.log(most / hazard) if hazard else MOST_EXPONENT), 0)
    logs = list(map(math.log, hazards))
    scaled = language.line(power * language.scoring.sharpness, language.total(), power * language.scoring.offset)
    exponent = language.sum([scaled, language.by_band(logs) if len(logs) > 1 else language.number(logs[0])])
    return language.line(-1, language.exp(language.clip(exponent, -MOST_EXPONENT, math.log(most))), 0)


def _survival(language: Language[Any], output: int) -> Any:
    """The score, and then for each horizon 1 - exp(-H), where H is a sum of terms."""
    if output == 0:
        return _score(language)
    terms = language.scoring.hazard_terms[output - 1] or [(1, [0.0])]
    parts = [_minus_term(language, power, hazards, MOST_EXPONENT / len(terms)) for power, hazards in terms]
    return language.line(-1, language.exp(language.sum(parts) if len(parts) > 1 else parts[0]), 1)


def _cumulative(language: Language[Any], label: int) -> Any:
    """The probability of this class or a lower one, less that of a lower one."""
    scoring: Any = language.scoring

    def at_most(cut: float) -> Any:
        odds = _exp_of_points(language, language.total(), scoring.total(0), scoring.offset - cut, MOST_EXPONENT)
        return language.reciprocal(language.sum([language.number(1), odds]))

    cuts = scoring.family.cuts
    upper = at_most(cuts[label]) if label < len(cuts) else language.number(1)
    return language.sum([upper, language.line(-1, at_most(cuts[label - 1]), 0)]) if label else upper


LINKS: dict[str, Callable[[Language[Any], int], Any]] = {
    "softmax": _softmax,
    "cumulative": _cumulative,
    "identity": _identity,
    "exp": _exp,
    "survival": _survival,
}


def linked(language: Language[Expression], output: int) -> Expression:
    """Of a model that adds points: one column of `Model.distribution`."""
    return LINKS[language.scoring.family.LINK_NAME](language, output)
