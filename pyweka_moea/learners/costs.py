"""Cost as a third objective, for any learner that takes `exclude`.

A *basket* is the set of priced items that a user pays for. The learner is run on a few baskets, and the fronts are
merged. Running it on all would double the time with each item, so a linear model's score test ranks them first:

    gain(basket) = g' H^-1 g / 2

where g and H are the gradient and Hessian of the family's loss along a few curves of each attribute in the basket.
"""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.training import Feature, Training, training_for
from pyweka_moea.errors import InputError, no_notes, option, suggestion
from pyweka_moea.learners.archive import EQUAL
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.threads import limited_to, seconds_left, time_is_up
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.schema.schema import Schema

Basket = frozenset[int]  # positions in `Schema.costs`

FITS_PER_ITEM = 2  # and for the free attributes: with six items, more would pass a quarter of the time of every basket
MOST_FITS = 24  # with many items, more would take minutes to fill in budgets that differ little
MOST_BASKETS = 5000  # that are ranked, which then takes about as long as a few fits
MOST_CELLS = 1_000_000  # rows times attributes: a sample ranks baskets as well as the whole table
KNOTS = (0, 1 / 3, 2 / 3)  # shares of the rows at which a number's curve may bend
MOST_LABELS = 12  # the rarer ones would add more noise than gain
ALIKE = 0.01  # of the whole gain: the score test cannot rank baskets that differ by less


def _curves(feature: Feature, codes: Array, weights: Array) -> Array:
    """`[row, curve]`: hinges of a number's rank, and whether it is missing; or whether it has each common label."""
    shares = np.bincount(codes, weights, feature.n_codes + 1) / weights.sum()
    if feature.edges is None:
        return codes[:, None] == np.argsort(-shares, kind="stable")[:MOST_LABELS]
    ranks = (shares.cumsum() - shares / 2)[codes]
    return np.column_stack([(ranks[:, None] - KNOTS).clip(0), codes == feature.n_codes])


def _score_test(training: Training, needs: dict[int, Basket]) -> Callable[[Basket], float]:
    """What a basket should gain over the free attributes."""
    rows = slice(None, None, 1 + training.codes.size // MOST_CELLS)
    family, outcomes = training.family, training.outcomes.take(rows)
    targets = family.targets(family.statistics(outcomes))
    at_zero = family.link.derivatives(targets, np.zeros((family.link.n_scores(targets), len(outcomes))))
    curves, needed = [np.ones((len(outcomes), 1))], [Basket()]
    for feature, codes in zip(training.features, training.codes[rows].T, strict=True):
        curves.append(_curves(feature, codes, outcomes.weights))
        needed += [needs.get(feature.index, Basket())] * curves[-1].shape[1]
    design = np.hstack(curves)
    hessian = design.T @ (at_zero.hessians.mean(axis=0)[:, None] * design)
    hessian += 1e-6 * hessian[0, 0] * np.eye(len(hessian))  # some curves add up to others
    gradients = design.T @ at_zero.gradients.T

    # Every basket has the free curves, so they are regressed out once.
    is_free = np.array([not items for items in needed])
    on_free = np.linalg.solve(hessian[is_free][:, is_free], hessian[is_free]).T
    hessian, gradients = hessian - on_free @ hessian[is_free], gradients - on_free @ gradients[is_free]

    def gain(basket: Basket) -> float:
        own = [curve for curve, items in enumerate(needed) if items and items <= basket]
        nats = np.sum(gradients[own] * np.linalg.solve(hessian[np.ix_(own, own)], gradients[own])) / 2
        return float(f"{nats:.6g}")  # so that the order of a threaded sum decides nothing

    return gain


class _Baskets:
    """What the learner has found with each basket so far, and which to try next."""

    def __init__(self, training: Training, schema: Schema, whole: Front) -> None:
        self.costs = [cost for _, cost in schema.costs]
        self.needs: dict[int, Basket] = {}  # by attribute
        for index in (feature.index for feature in training.features):
            name = schema.attributes[index].name
            self.needs[index] = Basket(
                item for item, (names, cost) in enumerate(schema.costs) if name in names and cost
            )
        self.fronts = {Basket().union(*self.needs.values()): whole}
        self.least = Basket.intersection(*map(self.used_by, whole.front_))  # what `require` and `start` insist on
        self.gain = cache(_score_test(training, self.needs))

    def used_by(self, model: Model) -> Basket:
        return Basket().union(*(self.needs.get(index, ()) for index in model.used_attributes))

    def cost(self, basket: Basket) -> float:
        return math.fsum(self.costs[item] for item in basket)

    def promising(self) -> list[Basket]:
        """Those whose estimated gain no cheaper one reaches, and those that are one item away from them."""
        (everything, whole), *_ = self.fronts.items()
        step = ALIKE * self.gain(everything) or 1.0
        found = best = {self.least, self.used_by(whole.front_[-1])}
        while len(found) < MOST_BASKETS:
            near = {basket | items for basket in best for items in self.needs.values()}
            near |= {basket - {item} for basket in best for item in basket - self.least}
            if near <= found:
                break
            found = found | near
            by_level: dict[float, Basket] = {}  # the cheapest at each level of gain
            for basket in sorted(found, key=lambda basket: (self.cost(basket), -self.gain(basket), sorted(basket))):
                if (level := self.gain(basket) // step) > max(by_level, default=-math.inf):
                    by_level[level] = basket
            best = set(by_level.values())
        return sorted(found, key=sorted)

    def to_fit(self, n_fits: int) -> Iterator[Basket]:
        """Each is expected to mend the most shortfall over all budgets. The caller adds its front before the next."""
        baskets = self.promising()
        costs, gains = np.array([(self.cost(basket), self.gain(basket)) for basket in baskets]).T
        is_affordable = costs <= np.unique(costs)[:, None]  # [budget, basket]
        hoped = (gains + ALIKE * gains.max()) * is_affordable
        for _ in range(n_fits):
            reached = np.zeros(len(hoped))
            is_open = np.ones(len(baskets), bool)
            for allowed, front in sorted(self.fronts.items(), key=lambda fit: -fit[1].front_[-1].training_loss):
                used = self.used_by(front.front_[-1])
                reached[np.unique(costs) >= self.cost(used)] = self.gain(used)
                is_open &= [not used <= basket <= allowed for basket in baskets]  # that fit needed no more
            mended = (hoped - reached[:, None]).clip(0).sum(axis=0) * is_open
            if is_open[baskets.index(self.least)]:
                yield self.least
            elif mended.max() > 0:
                yield baskets[mended.argmax()]


def _merged(fronts: list[Front], schema: Schema, pick: str) -> Front:
    """The models that no other beats on size, cost and loss together. The picks follow those of the first front."""
    models = [model for front in fronts for model in front.front_]
    attributes = list(schema.attributes)
    for model in reversed(models):  # a fit keeps no labels of an attribute that it left out
        for index in model.used_attributes:
            attributes[index] = model.schema.attributes[index]
    schema = replace(schema, attributes=tuple(attributes))
    models = [replace(model, schema=schema) for model in models]
    kept: list[Model] = []
    for model in sorted(models, key=lambda model: (model.n_conditions, model.cost, model.training_loss)):
        if all(other.cost > model.cost or other.training_loss > model.training_loss + EQUAL for other in kept):
            kept.append(model)
    merged = replace(fronts[0], front_=kept)

    def in_place_of(front: Front, position: int) -> int:
        picked = replace(front.front_[position], schema=schema)
        return max(p for p in merged.within(picked.cost) if kept[p].n_conditions <= picked.n_conditions)

    whole = fronts[0]
    picks = {name: in_place_of(whole, position) for name, position in whole.picks.items()}
    picks["best"] = merged.within(math.inf)[-1]
    steps: list[int] = []
    own_picks = {in_place_of(front, front.picks["penalised"]) for front in fronts}
    for position in sorted(own_picks, key=lambda position: (kept[position].cost, kept[position].training_loss)):
        is_better = not steps or kept[position].training_loss < kept[steps[-1]].training_loss
        if is_better and kept[position].cost < kept[picks["penalised"]].cost:
            steps.append(position)
    return replace(
        merged, picks=picks, chosen=picks.get(pick, picks["penalised"]), spending=(*steps, picks["penalised"])
    )


def learn_with_costs(
    learn: Callable[..., Front], data: Dataset, settings: Settings, generator: np.random.Generator
) -> Front:
    """Each fit starts from the same random state, so it is the very fit that `exclude` would give."""
    training = training_for(data, settings)
    known = training.schema.positions
    for name in (name for names, _ in settings.cost_pairs for name in names if name not in known):
        raise InputError(
            f"{data.source}: {option('costs')} names {name!r}: no such attribute; {suggestion(name, known)}"
        )
    n_fits = min(FITS_PER_ITEM * (len(settings.cost_pairs) + 1), MOST_FITS)
    with limited_to(seconds_left() / 3):  # the first fit gives the default model, so it gets the most time
        whole = learn(data, settings, deepcopy(generator))
    schema = replace(whole.model_.schema, costs=settings.cost_pairs)
    baskets = _Baskets(training, schema, whole)
    for n_done, basket in enumerate(baskets.to_fit(n_fits)):
        if n_done and time_is_up():
            break
        unpaid = [schema.attributes[index].name for index, items in baskets.needs.items() if not items <= basket]
        monotone = {name: way for name, way in (settings.monotone or {}).items() if name not in unpaid}
        narrowed = settings.changed(exclude=[*(settings.exclude or ()), *unpaid], monotone=monotone)
        with limited_to(seconds_left() / (n_fits - n_done)), no_notes():
            baskets.fronts[basket] = learn(data, narrowed, deepcopy(generator))
    return _merged(list(baskets.fronts.values()), schema, settings.pick)
