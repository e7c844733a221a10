"""Each kind of objective as the search needs it: scores for the kernels, and a fair price for a condition."""

import math
from abc import ABC, abstractmethod

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.labels import LabelObjective, confusion_of, regrets
from pyweka_moea.families.objectives.objective import SMOOTHING_ROWS, Objective, tilted
from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.learners.lists.scoring import LABELS, PROBABILITIES, ListScoring
from pyweka_moea.search.encoding.training import Training

HALF_PRICE_ROWS = 20  # on few rows, even a true rule cannot repay its whole description
NOISIEST_RATE = 0.1  # of errors; above it, the price that description length sets would stall the search
RISK_FRACTION = 0.8  # of a condition's description: many conditions split the risks almost alike


def condition_nats(training: Training) -> float:
    """The length of a message that names one of the conditions on offer, and says where it goes."""
    on_offer = sum(f.n_codes * (1 if f.edges is None and f.n_codes == 2 else 2) for f in training.features)
    return 1 + math.log(max(on_offer, 1))


class Pricing(ABC):
    """`sums[rule, class]` and `labels[rule]` describe a list."""

    def __init__(self, objective: Objective, training: Training) -> None:
        self.objective = objective
        self.class_weights = training.class_weights
        self.totals = np.bincount(training.labels, training.weights, training.n_classes)
        self.prior = SMOOTHING_ROWS * np.maximum(self.totals / self.totals.sum(), 1e-12)
        self.nats = condition_nats(training)  # that a condition must explain
        self.discount = self.totals.sum() / (self.totals.sum() + HALF_PRICE_ROWS)

    def inflation(self, class_weights: Array) -> float:
        """How many times larger than its evidence a weighted gain is."""
        return float(self.totals @ class_weights**2 / (self.totals @ class_weights))

    @abstractmethod
    def scoring(self, sums: Array, labels: Array) -> ListScoring:
        """For a search that starts from this list."""

    @abstractmethod
    def predictions(self, sums: Array, labels: Array) -> Array: ...

    @abstractmethod
    def loss(self, sums: Array, predictions: Array) -> float:
        """From 0 to 1, for the archive."""

    @abstractmethod
    def cost(self, loss: float) -> float:
        """A loss in the units of a price."""

    @abstractmethod
    def price(self, loss: float) -> float:
        """Of a condition, in a list with this loss."""

    def unexplained(self, sums: Array, predictions: Array) -> float:
        return self.objective.nats(sums, predictions)


class LabelPricing(Pricing):
    """Prices are in mistakes."""

    def __init__(self, objective: LabelObjective, training: Training) -> None:
        super().__init__(objective, training)
        self.gain = objective.gain
        self.costs = self.totals * self.class_weights
        self.is_linear = objective.IS_LINEAR
        self.first_gain = self.gain(self.costs)
        self.mistake_costs = self.class_weights * regrets(self.first_gain).clip(min=1e-9)
        self.one_hot = np.eye(len(self.costs))

    def scoring(self, sums: Array, labels: Array) -> ListScoring:
        gain = self.first_gain
        if not self.is_linear and np.ptp(labels):
            gain = self.gain(self.costs, confusion_of(sums * self.class_weights, labels))
        return ListScoring(LABELS, np.ascontiguousarray(gain.T * self.class_weights), self.mistake_costs, self.prior)

    def predictions(self, sums: Array, labels: Array) -> Array:
        return self.one_hot[labels]

    def loss(self, sums: Array, predictions: Array) -> float:
        return self.objective.loss(sums, predictions)

    def cost(self, loss: float) -> float:
        return float(self.totals.sum() * loss)

    def price(self, loss: float) -> float:
        """A mistake takes more nats to describe where mistakes are rare, so clean data earns larger lists."""
        rate = min(max(loss, 1 / self.totals.sum()), NOISIEST_RATE)
        mistake_nats = math.log(max(len(self.totals) - 1, 1) * (1 - rate) / rate)
        return self.nats / mistake_nats * self.inflation(self.mistake_costs)


class RiskPricing(Pricing):
    """Prices are in nats."""

    def __init__(self, objective: Objective, training: Training) -> None:
        super().__init__(objective, training)
        self.nats *= RISK_FRACTION
        # The search sees more imaginary rows than the model will: enough to hold two outside the commonest class.
        # Otherwise it chases tiny pure groups of a rare class, which rank new rows badly.
        self.prior /= max(1 - self.totals.max() / self.totals.sum(), 1 / self.totals.sum())
        self.worst = math.log(max(len(self.totals), 2))

    def scoring(self, sums: Array, labels: Array) -> ListScoring:
        return ListScoring(PROBABILITIES, np.zeros((0, 0)), self.class_weights, self.prior)

    def predictions(self, sums: Array, labels: Array) -> Array:
        return tilted(sums + self.prior, self.class_weights)

    def loss(self, sums: Array, predictions: Array) -> float:
        return self.objective.loss(sums, predictions) / self.worst

    def cost(self, loss: float) -> float:
        return float(self.totals.sum() * loss * self.worst)

    def price(self, loss: float) -> float:
        return self.nats * self.inflation(self.class_weights)


def new_pricing(name: str, training: Training) -> Pricing:
    objective = OBJECTIVES["accuracy" if name == "rmse" else name](training.class_weights)  # those two rank alike
    if isinstance(objective, LabelObjective):
        return LabelPricing(objective, training)
    return RiskPricing(objective, training)
