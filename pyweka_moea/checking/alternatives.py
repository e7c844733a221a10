"""What a model would lose without each of its attributes, and which others would stand in for it."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea import progress
from pyweka_moea.checking.drift import even_bands
from pyweka_moea.checking.findings import finding_of
from pyweka_moea.checking.rows import CheckedRows, checked_rows
from pyweka_moea.checking.searches import FOLDS, Searches
from pyweka_moea.data.dataset import MISSING, Array, Dataset
from pyweka_moea.data.evidence import likeness, ranks_of
from pyweka_moea.data.matching import find_names
from pyweka_moea.errors import no_notes
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.metrics.intervals import Interval, flattened
from pyweka_moea.models.front import Front

T_95 = 2.776  # Student's, for the mean of five folds
REAL_LOSS = 0.01  # of the leading figure: about what another seed or sample moves it by
GREAT_LOSS = 0.05  # while the interval reaches this, nothing is said to be no loss
# The share of an attribute's variance that another must explain. A search fills the freed room with anything.
LEAST_TO_STAND_IN = 0.05
LEAST_TO_STAND_IN_LARGELY = 0.25  # a correlation of a half; asked of one that the model has anyway, and of a proxy


class Alternative(NamedTuple):
    attribute: str
    stand_ins: list[str]  # the closest first
    quality_lost: Interval  # of the family's leading figure, on held-out rows
    stands_in_for: list[str]  # among the attributes that the fit excluded

    @property
    def role(self) -> str:
        if self.quality_lost.value < REAL_LOSS and not self.quality_lost.high > GREAT_LOSS:
            return "replaceable" if self.stand_ins else "dispensable"
        if not self.quality_lost.low > 0:
            return "uncertain"
        return "partly replaceable" if self.stand_ins else "essential"

    def record(self) -> dict[str, Any]:
        lost = flattened({"quality_lost": self.quality_lost})
        own = {"attribute": self.attribute, "role": self.role, "stand_ins": self.stand_ins}
        return own | lost | {"stands_in_for": self.stands_in_for}


def _explained(table: Dataset, name: str, by: str) -> float:
    """The share of one column's variance that the labels or the tenths of another explain, beyond chance."""
    own, other = (find_names([a.name for a in table.attributes], [each], set())[0] for each in (name, by))
    if MISSING in (own, other):
        return 0.0
    cells = ranks_of(table.attributes[other], table.columns[other])
    if not table.attributes[other].is_coded:
        cells = even_bands(np.bincount(cells))[cells]
    return likeness(table.attributes[own], table.columns[own], cells, np.ones(len(table)))


def _held_out_quality(searches: Searches, twin: Front, among: Array) -> float:
    rows = checked_rows(twin, searches.table.take(among), None, searches.rows.evidence.weighting, None)
    return finding_of(twin.model_, rows).figures[twin.model_.schema.reporting.leading]


def _mean_over_folds(losses: Array) -> Interval:
    """A fold with one class, or with no event, has no figure."""
    if np.isnan(losses).all():
        return Interval()
    mean, reach = float(np.nanmean(losses)), T_95 * float(np.std(losses, ddof=1)) / math.sqrt(FOLDS)
    return Interval(mean, mean - reach, mean + reach)


def _without(settings: Settings, name: str) -> dict[str, Any]:
    changes: dict[str, Any] = {"exclude": [*(settings.exclude or ()), name]}
    if required := settings.require:
        changes["require"] = [other for other in required if other != name] or None
    return changes


def alternatives_of(front: Front, rows: CheckedRows, seed: int) -> list[Alternative]:
    """In each fold, a search with every attribute and a search without each one predict the same held-out rows."""
    searches = Searches.of(front, rows, seed, "alternatives")
    schema, settings, folds = front.model_.schema, searches.settings, searches.dealt()
    names = [schema.attributes[index].name for index in front.model_.used_attributes]
    unstarted = {"start": None} if settings.start else {}  # the user's own rules may need any
    losses = np.zeros((len(names), FOLDS))
    used: dict[str, Counter[str]] = {name: Counter() for name in names}
    with progress.bar("refitting", losses.size) as advance, progress.shown(False), no_notes():
        for fold in range(FOLDS):
            quality = _held_out_quality(searches, searches.twin(folds != fold, **unstarted), folds == fold)
            for position, name in enumerate(names):
                twin = searches.twin(folds != fold, **unstarted, **_without(settings, name))
                losses[position, fold] = quality - _held_out_quality(searches, twin, folds == fold)
                used[name].update(twin.model_.schema.attributes[index].name for index in twin.model_.used_attributes)
                advance(fold * len(names) + position + 1)
    excluded = [name for name in settings.exclude or () if name not in schema.identifiers]
    alternatives = []
    for name, own_losses in zip(names, losses, strict=True):
        shares = {other: _explained(rows.table, name, other) for other, n in used[name].items() if n > FOLDS / 2}
        least = {other: LEAST_TO_STAND_IN_LARGELY if other in names else LEAST_TO_STAND_IN for other in shares}
        stand_ins = [other for other in sorted(shares, key=lambda o: -shares[o]) if shares[other] >= least[other]]
        proxied = [other for other in excluded if _explained(rows.table, other, name) >= LEAST_TO_STAND_IN_LARGELY]
        alternatives.append(Alternative(name, stand_ins, _mean_over_folds(own_losses), proxied))
    return sorted(alternatives, key=lambda one: -one.quality_lost.value)
