"""What a search is given: the rows that the user's own rules leave, and the limits on the list that follows them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.families.objectives.objective import SMOOTHING_ROWS, smoothed
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS
from pyweka_moea.learners.lists.pricing import new_pricing
from pyweka_moea.learners.lists.rows import new_rows
from pyweka_moea.learners.lists.screening import telling_features
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import NOWHERE, Genome, ListLimits
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.model import Rule
from pyweka_moea.search.archive import Candidate
from pyweka_moea.search.encoding.training import Training
from pyweka_moea.search.threads import thread_count

UNLIMITED = 10**9
MOST_RULES_UNASKED = 2000


class Solution(NamedTuple):
    genome: Genome
    sums: Array  # of the user's rules, then of the genome's
    labels: Array
    unexplained: float  # nats


def first_marks(training: Training) -> Array:
    """The first of the user's rules that each row meets, or their number."""
    return np.argmax([*training.marks, np.ones(len(training.labels), np.uint8)], axis=0)


class ListProblem:
    def __init__(self, training: Training, steering: Steering, settings: RuleListSettings) -> None:
        self.schema = training.schema
        self.pricing = new_pricing(settings.objective, training)
        written = [rule for rule in steering.start if rule.conditions]  # the search finds its own default rule
        first = first_marks(replace(training, marks=training.marks[: len(written)]))
        sums = training.sums(first, len(written) + 1)
        self.start = tuple(
            Rule(rule.conditions, int((own * training.class_weights).argmax()) if rule.label is None else rule.label)
            for rule, own in zip(written, sums, strict=False)
        )
        self.start_sums = sums[:-1]
        self.start_labels = np.array([rule.label for rule in self.start], np.int64)
        self.start_size = sum(c.size(self.schema.attributes[c.attribute]) for r in written for c in r.conditions)

        left = training.reweighted(training.weights * (first == len(written))) if written else training
        kept = telling_features(left, steering.required)
        self.features = tuple(training.features[position] for position in kept)
        if len(kept) < len(training.features):
            left = replace(left, features=self.features, codes=left.codes[:, kept])
        self.rows = new_rows(left)
        self.limits = ListLimits(
            min(settings.max_conditions_per_rule or UNLIMITED, MOST_CONDITIONS),
            float(settings.min_coverage),
            np.searchsorted(kept, steering.required),
            steering.directions[kept],
            self.schema.positive if steering.by_attribute and self.schema.positive is not None else NOWHERE,
            *self._risks_left(steering, sums),
        )
        self.cap = UNLIMITED if settings.max_conditions is None else settings.max_conditions - self.start_size
        most_rules = (settings.max_rules or MOST_RULES_UNASKED + len(written)) - len(written) - 1
        if most_rules < 0:
            raise InputError(f"start has {len(written)} rules and needs a default; max_rules is {settings.max_rules}")
        self.capacity = min(most_rules, len(left.labels), 2 * self.cap)
        needed = thread_count(settings.n_jobs) * self.capacity * (len(left.labels) / 8 + 32 * training.n_classes)
        limits.check_memory(needed, "the search", "lower max_rules or n_jobs")

        default = (sums[-1] if sums[-1].any() else sums.sum(axis=0)) * training.class_weights
        no_rules = np.zeros((0, MOST_CONDITIONS), np.int64), np.zeros(0, np.int64)
        self.blank = self.scored(Genome(*no_rules, np.array([default.argmax()]), sums[-1:]))

    def _risks_left(self, steering: Steering, sums: Array) -> tuple[float, float, float]:
        """The prior's hits, and the least and most risk that the user's rules leave under `monotone`.

        A rule of the user's that should raise the risk must have the highest, and so on.
        """
        least = 0.0
        most = 1.0
        positive = self.schema.positive or 0
        for rule, risk in zip(self.start, smoothed(sums)[:, positive].tolist(), strict=False):
            for push in steering.pushes(rule.conditions):
                if push > 0:
                    most = min(most, risk)
                else:
                    least = max(least, risk)
        return float(SMOOTHING_ROWS * sums[:, positive].sum() / sums.sum()), least, most

    @property
    def is_trivial(self) -> bool:
        return not self.features or len(self.schema.seen) == 1 or self.capacity == 0 or self.cap == 0

    def scored(self, genome: Genome) -> Candidate:
        sums = np.concatenate([self.start_sums, genome.sums])
        labels = np.append(self.start_labels, genome.labels)
        predictions = self.pricing.predictions(sums, labels)
        solution = Solution(genome, sums, labels, self.pricing.unexplained(sums, predictions))
        return Candidate(int(genome.sizes.sum()), self.pricing.loss(sums, predictions), solution)
