"""What a search is given: the rows that the user's own rules leave, the limits on its list, and the objective.

The subclasses, in classes.py and bands.py, put each kind of objective in the search's terms.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.errors import InputError
from pyweka_moea.learners.archive import Candidate
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS
from pyweka_moea.learners.lists.rows import new_rows
from pyweka_moea.learners.lists.scoring import ListScoring
from pyweka_moea.learners.lists.screening import telling_features
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import NOWHERE, Genome, ListLimits
from pyweka_moea.learners.steering import Steering
from pyweka_moea.learners.threads import thread_count
from pyweka_moea.models.model import Model
from pyweka_moea.structure.condition import Condition

UNLIMITED = 10**9
MOST_RULES_UNASKED = 2000  # bounds the search's memory
LIKELIHOOD_FRACTION = 0.8  # of a condition's description: by likelihood, many conditions split the rows almost alike

Premises = Sequence[tuple[Condition, ...]]


class Solution(NamedTuple):
    genome: Genome
    sums: Array  # [rule, class], or one column with no classes: the weight of rows, with the user's rules first
    unexplained: float  # in nats, and up to a constant


def condition_nats(training: Training) -> float:
    """The length of a message that names one of the conditions on offer, and says where it goes."""
    on_offer = sum(f.n_codes * (1 if f.edges is None and f.n_codes == 2 else 2) for f in training.features)
    return 1 + math.log(max(on_offer, 1))


class ListProblem(ABC):
    """Its candidates hold Solutions, and their losses run from 0 to about 1."""

    is_rough = False  # whether the objective may have kinks or steps, where its gradient misleads

    def __init__(self, training: Training, steering: Steering, settings: RuleListSettings) -> None:
        self.training = training
        self.steering = steering
        self.nats = condition_nats(training)  # that a condition must explain
        self.discount = 1.0  # on those nats, for the default pick
        self.start = [rule for rule in steering.start if rule.conditions]  # the search finds its own default rule
        n_start = len(self.start)
        # The first of the user's rules that each row meets, or their number.
        self.first_met = np.argmax([*training.marks[:n_start], np.ones(len(training.labels), np.uint8)], axis=0)
        self.is_left = self.first_met == n_start

        left = training.reweighted(training.weights * self.is_left) if n_start else training
        kept = telling_features(left, steering.required)
        self.features = tuple(training.features[position] for position in kept)
        self.screened = training  # all the rows, with only the features that are searched
        if len(kept) < len(training.features):
            self.screened = replace(training, features=self.features, codes=training.codes[:, kept])
        self.rows = new_rows(self.screened.reweighted(training.weights * self.is_left) if n_start else self.screened)
        self.true_rows = self.rows  # for tidying, where the search sees other statistics
        self.limits = ListLimits(
            rule_size=min(settings.max_conditions_per_rule or UNLIMITED, MOST_CONDITIONS),
            min_coverage=float(settings.min_coverage),
            required=np.searchsorted(kept, steering.required),
            directions=steering.directions[kept],
        )

        start_size = sum(c.size(training.schema.attributes[c.attribute]) for r in self.start for c in r.conditions)
        self.cap = UNLIMITED if settings.max_conditions is None else settings.max_conditions - start_size
        most_rules = settings.max_rules - n_start - 1 if settings.max_rules else MOST_RULES_UNASKED - 1
        if most_rules < 0:
            raise InputError(f"start has {n_start} rules and needs a default; max_rules is {settings.max_rules}")
        self.capacity = min(most_rules, len(left.labels), 2 * self.cap)
        needed = thread_count(settings.n_jobs) * self.capacity * (len(left.labels) / 8 + 32 * training.n_classes)
        limits.check_memory(needed, "the search", "lower max_rules or n_jobs")

    def _keep_monotone(self, positive: int | None, risks: Array) -> None:
        """Set the limits from the risks of the user's rules. One that should raise the risk must have the highest."""
        least = -math.inf
        most = math.inf
        for rule, risk in zip(self.start, risks.tolist(), strict=False):
            for push in self.steering.pushes(rule.conditions):
                if push > 0:
                    most = min(most, risk)
                else:
                    least = max(least, risk)
        positive = positive if self.steering.by_attribute and positive is not None else NOWHERE
        self.limits = self.limits._replace(positive=positive, least_risk=least, most_risk=most)

    @property
    def is_trivial(self) -> bool:
        return not self.features or self.training.n_classes == 1 or self.capacity == 0 or self.cap == 0

    @cached_property
    def blank(self) -> Candidate:
        """The list with no rules but the user's."""
        label, sums = self._default()
        return self.scored(Genome(np.zeros((0, MOST_CONDITIONS), np.int64), np.zeros(0, np.int64), label, sums))

    def length(self, candidate: Candidate) -> float:
        """Of the description of the list and of what it leaves unexplained."""
        return candidate.genome.unexplained + self.nats * candidate.size

    def mixing(self, solution: Solution) -> float:
        """Of two lists with one size and one loss, that with less of this is kept."""
        return 0.0

    def task_scoring(self, parent: Solution, generator: np.random.Generator) -> ListScoring:
        return self.scoring(parent)

    def thrift(self, size: int) -> float:
        """The fraction of the usual work that a round needs, while the favourite has so many conditions."""
        return 1.0

    @abstractmethod
    def _default(self) -> tuple[Array, Array]:
        """The labels and sums of a genome with no rules."""

    @abstractmethod
    def scoring(self, solution: Solution) -> ListScoring:
        """The objective near this list."""

    @abstractmethod
    def scored(self, genome: Genome) -> Candidate: ...

    @abstractmethod
    def cost(self, candidate: Candidate) -> float:
        """Its loss, in the units of the kernels' scores."""

    @abstractmethod
    def price(self, favourite: Candidate) -> float:
        """The fair price of a condition, in the same units."""

    @abstractmethod
    def model(self, solution: Solution, premises: Premises) -> Model:
        """The finished model. The premises are the user's, the genome's, and the default rule's empty one."""
