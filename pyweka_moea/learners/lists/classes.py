"""Lists for classes: of decisions, which are priced in mistakes, and of risks, which are priced in nats."""

import math
from abc import abstractmethod

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.objectives.labels import Accuracy, LabelObjective, Rmse, confusion_of, regrets
from pyweka_moea.families.objectives.objective import SMOOTHING_ROWS, Objective, smoothed, surprise, tilted
from pyweka_moea.families.objectives.registry import UserObjective, objective_named
from pyweka_moea.learners.archive import Candidate
from pyweka_moea.learners.lists.problem import LIKELIHOOD_FRACTION, UNLIMITED, ListProblem, Premises, Solution
from pyweka_moea.learners.lists.scoring import LABELS, PROBABILITIES, ListScoring
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import Genome
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.tally import Tally

HALF_PRICE_ROWS = 20  # on few rows, even a true rule cannot repay its whole description
NOISIEST_RATE = 0.1  # of errors; above it, the price that description length sets would stall the search
RANDOM_COSTS_CHANCE = 0.5  # the other tasks follow the objective's own gradient
RANDOM_COSTS_SPREAD = 0.4  # of their logarithms, round the costs that balance the classes
LEAST_THRIFT = 0.06  # of the usual work in a round; either of the next two earns all of it
FULL_WORK_SIZE = 70  # conditions; a lower one buys accuracy on long lists with time
FULL_WORK_ROWS = 8000  # likewise, on long tables


class ClassListProblem(ListProblem):
    FORM: type[RuleList]

    def __init__(
        self, training: Training, steering: Steering, settings: RuleListSettings, objective: Objective
    ) -> None:
        super().__init__(training, steering, settings)
        self.objective = objective
        # Under hard predictions RMSE ranks lists as accuracy does, and only a rate of mistakes can be priced.
        searched = Accuracy(training.class_weights) if isinstance(objective, Rmse) else objective
        self.searched_objective = searched.for_search(training.class_costs)
        self.class_weights = training.class_weights
        self.totals = np.bincount(training.labels, training.weights, training.n_classes)
        self.n_rows = float(self.totals.sum())
        self.prior = SMOOTHING_ROWS * np.maximum(self.totals / self.n_rows, 1e-12)
        self.discount = self.n_rows / (self.n_rows + HALF_PRICE_ROWS)

        self.start_sums = training.sums(self.first_met, len(self.start) + 1)  # and of the rows that they leave
        likeliest = (self.start_sums * self.class_weights).argmax(axis=1)
        given = [likeliest[place] if rule.label is None else rule.label for place, rule in enumerate(self.start)]
        self.start_labels = np.array(given, np.int64)
        positive = training.schema.positive
        self._keep_monotone(positive, smoothed(self.start_sums)[:, positive or 0])
        self.limits = self.limits._replace(prior_hits=float(self.prior[positive or 0]), prior_weight=SMOOTHING_ROWS)

    def _default(self) -> tuple[Array, Array]:
        sums = self.start_sums[-1] if self.start_sums[-1].any() else self.totals
        return np.array([(sums * self.class_weights).argmax()]), self.start_sums[-1:]

    def _labels(self, genome: Genome) -> Array:
        return np.concatenate([self.start_labels, genome.labels])

    def _inflation(self, class_weights: Array) -> float:
        """How many times larger than its evidence a weighted gain is."""
        return float(self.totals @ class_weights**2 / (self.totals @ class_weights))

    @abstractmethod
    def _predictions(self, sums: Array, labels: Array) -> Array: ...

    def _loss(self, sums: Array, predictions: Array) -> float:
        return self.searched_objective.loss(sums, predictions)

    def scored(self, genome: Genome) -> Candidate:
        sums = np.concatenate([self.start_sums[:-1], np.maximum(genome.sums, 0)])
        predictions = self._predictions(sums, self._labels(genome))
        solution = Solution(genome, sums, self.searched_objective.nats(sums, predictions))
        return Candidate(int(genome.sizes.sum()), self._loss(sums, predictions), solution)

    def mixing(self, solution: Solution) -> float:
        """Rules that mix the classes less do better on new rows."""
        return surprise(solution.sums, smoothed(solution.sums))

    def model(self, solution: Solution, premises: Premises) -> Model:
        draft = self.FORM(self.training.schema, tuple(map(Rule, premises, self._labels(solution.genome).tolist())))
        return estimate(draft, Tally(np.arange(len(premises)), solution.sums), self.objective)


class DecisionProblem(ClassListProblem):
    FORM = RuleList
    searched_objective: LabelObjective

    def __init__(
        self, training: Training, steering: Steering, settings: RuleListSettings, objective: Objective
    ) -> None:
        super().__init__(training, steering, settings, objective)
        self.costs = self.totals * self.class_weights
        first_gain = self.searched_objective.gain(self.costs)
        self.mistake_costs = self.class_weights * regrets(first_gain).clip(min=1e-9)
        self.first_scoring = self._scoring_of(first_gain)
        self.one_hot = np.eye(len(self.costs))
        self.is_rough = isinstance(objective, UserObjective)

    def _scoring_of(self, gain: Array) -> ListScoring:
        return ListScoring(LABELS, np.ascontiguousarray(gain.T * self.class_weights), self.mistake_costs, self.prior)

    def scoring(self, solution: Solution) -> ListScoring:
        if self.searched_objective.IS_LINEAR or not np.ptp(labels := self._labels(solution.genome)):
            return self.first_scoring
        confusion = confusion_of(solution.sums * self.class_weights, labels)
        return self._scoring_of(self.searched_objective.gain(self.costs, confusion))

    def task_scoring(self, parent: Solution, generator: np.random.Generator) -> ListScoring:
        """A rough objective's best list is likely to be the best under some costs of mistakes, so tasks try many."""
        if not self.is_rough or generator.random() > RANDOM_COSTS_CHANCE:
            return self.scoring(parent)
        costs = generator.lognormal(0, RANDOM_COSTS_SPREAD, len(self.totals)) / self.totals
        costs *= self.n_rows / (costs @ self.totals)
        return ListScoring(LABELS, np.diag(costs), costs, self.prior)

    def thrift(self, size: int) -> float:
        """A short list on a short table is soon found, and a longer search only fits the noise better."""
        if self.is_rough or self.cap < UNLIMITED or len(self.limits.required):  # these make it harder to find
            return 1.0
        return min(1.0, LEAST_THRIFT + size / FULL_WORK_SIZE + len(self.rows.weights) / FULL_WORK_ROWS)

    def _predictions(self, sums: Array, labels: Array) -> Array:
        return self.one_hot[labels]

    def cost(self, candidate: Candidate) -> float:
        return self.n_rows * candidate.loss

    def price(self, favourite: Candidate) -> float:
        """A mistake takes more nats to describe where mistakes are rare, so clean data earns larger lists."""
        rate = min(max(favourite.loss, 1 / self.n_rows), NOISIEST_RATE)
        mistake_nats = math.log(max(len(self.totals) - 1, 1) * (1 - rate) / rate)
        return self.nats / mistake_nats * self._inflation(self.mistake_costs)


class RiskProblem(ClassListProblem):
    FORM = RiskList

    def __init__(
        self, training: Training, steering: Steering, settings: RuleListSettings, objective: Objective
    ) -> None:
        super().__init__(training, steering, settings, objective)
        self.nats *= LIKELIHOOD_FRACTION
        # The search sees more imaginary rows than the model will: enough to hold two outside the commonest class.
        # Otherwise it chases tiny pure groups of a rare class, which rank new rows badly.
        self.prior /= max(1 - self.totals.max() / self.n_rows, 1 / self.n_rows)
        self.worst = math.log(max(len(self.totals), 2))

    def scoring(self, solution: Solution) -> ListScoring:
        return ListScoring(PROBABILITIES, np.zeros((0, 0)), self.class_weights, self.prior)

    def _predictions(self, sums: Array, labels: Array) -> Array:
        return tilted(sums + self.prior, self.class_weights)

    def _loss(self, sums: Array, predictions: Array) -> float:
        return super()._loss(sums, predictions) / self.worst

    def cost(self, candidate: Candidate) -> float:
        return self.n_rows * candidate.loss * self.worst

    def price(self, favourite: Candidate) -> float:
        return self.nats * self._inflation(self.class_weights)


def class_problem(training: Training, steering: Steering, settings: RuleListSettings) -> ListProblem:
    objective = objective_named(settings.objective)(training.class_weights, training.schema.positive)
    problem = DecisionProblem if isinstance(objective, LabelObjective) else RiskProblem
    return problem(training, steering, settings, objective)
