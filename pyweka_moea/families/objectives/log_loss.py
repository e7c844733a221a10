"""The objective of probabilities."""

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective, surprise, tilted


class LogLoss(Objective):
    """The mean of minus the natural logarithm of the probability given to each row's class."""

    NAME = "log_loss"
    TITLE = "log-loss"

    def loss(self, sums: Array, outcomes: Array) -> float:
        costs = sums * self.class_weights
        return max(0.0, surprise(costs, outcomes) / float(costs.sum()))

    def nats(self, sums: Array, outcomes: Array) -> float:
        return surprise(sums, tilted(outcomes, 1 / self.class_weights.clip(min=1e-300)))
