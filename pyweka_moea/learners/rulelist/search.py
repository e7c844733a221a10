"""The search for a front of rule lists: subproblems that price a condition, or cap their number, share one archive."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.evolve.archive import Archive, Candidate, non_dominated
from pyweka_moea.evolve.cores import thread_count
from pyweka_moea.evolve.rounds import StopRule, Task, run_rounds
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.hider.coverage import deciding_rules, new_bitsets
from pyweka_moea.learners.hider.genes import list_size, new_genes
from pyweka_moea.learners.rulelist.annealing import OVERSHOOT, Genome, Schedule, anneal
from pyweka_moea.learners.rulelist.fitting import new_bench
from pyweka_moea.learners.rulelist.settings import RuleListSettings
from pyweka_moea.learners.rulelist.state import Limits, Table, new_state
from pyweka_moea.learners.rulelist.tidying import Cuts, new_cuts, tidy
from pyweka_moea.objectives.picks import penalised
from pyweka_moea.objectives.registry import LABEL_OBJECTIVES

ROUNDS, PATIENCE = 16, 8
WORK = 0.45e9  # for a small table, in nanoseconds' worth of counted operations
FRESH_SHARE, CUT_SHARE = 0.3, 0.2  # of tasks: those that start from no rules, and from a list's first rules
UNLIMITED = 10**9
MOST_RULES_UNASKED = 2000
HYPERVOLUME_CONDITIONS = 100
# Subproblems near the default pick: multiples of a condition's undiscounted price, and shares of a round's work.
PRICED = ((1.0, 0.25), (0.7, 0.25), (0.4, 0.1), (2.0, 0.1))
N_CAPPED, CAPPED_SHARE, CAPPED_PRICE = 6, 0.05, 0.4
SEEDING_SHARE = 0.4


class Solution(NamedTuple):
    rule_list: Genome
    confusion: Array


def condition_nats(training: Training) -> float:
    """The length of a message that names one of the conditions on offer, and says where it goes."""
    on_offer = sum(f.n_codes * (1 if f.edges is None and f.n_codes == 2 else 2) for f in training.features)
    return 1 + math.log(max(on_offer, 1))


class RuleListSearch:
    def __init__(self, training: Training, settings: RuleListSettings, generator: np.random.Generator) -> None:
        self.training, self.settings, self.generator = training, settings, generator
        genes, n_rows = new_genes(training.features), len(training.labels)
        bitsets = new_bitsets(training, genes)
        self.table = Table(genes, bitsets, training.codes, training.labels, training.weights, training.costs)
        self.limits = Limits(settings.max_conditions_per_rule or UNLIMITED, settings.min_coverage)
        self.cap = UNLIMITED if settings.max_conditions is None else settings.max_conditions
        self.capacity = min((settings.max_rules or MOST_RULES_UNASKED) - 1, n_rows, self.cap + OVERSHOOT)
        needed = thread_count(settings.n_jobs) * self.capacity * (n_rows / 8 + 16 * len(genes.open_rule))
        limits.check_memory(needed, "the search", "lower max_rules or n_jobs")
        self.objective = LABEL_OBJECTIVES[settings.objective](training.class_weights)
        self.actual, self.nats = training.class_costs, condition_nats(training)
        self.archive = Archive(0, HYPERVOLUME_CONDITIONS if settings.max_conditions is None else self.cap)
        no_rules = np.zeros((0, len(genes.open_rule)), np.int64)
        self.archive.offer(self._scored(Genome(no_rules, np.array([self.actual.argmax()]))))
        self.work = WORK * max(n_rows * np.clip(training.n_classes, 4, 16) / 8000, 1) ** 0.5

    def run(self, share: float = 1.0) -> Array:
        """Search with a share of the budget. Returns the hypervolume after each round."""
        if not self.training.features or len(self.actual) == 1 or self.capacity == 0 or self.cap == 0:
            return np.array([self.archive.hypervolume()])
        stop = StopRule.scaled(ROUNDS, PATIENCE, self.settings.effort, self.settings.time_limit, share)
        return run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)

    def front(self) -> list[Candidate]:
        cuts = new_cuts(self.training)
        return non_dominated(self._tidied(candidate, cuts) for candidate in self.archive.front())

    def unexplained(self, front: list[Candidate]) -> list[float]:
        weights = self.training.class_weights
        return [self.objective.nats(c.genome.confusion.T / weights, np.eye(len(weights))) for c in front]

    def deciding(self, genome: Genome) -> Array:
        return deciding_rules(self.table.genes, self.table.bitsets, genome.rules, len(self.table.labels))

    def propose(self, round_number: int) -> list[Task]:
        front = self.archive.front()
        favourite = front[penalised([c.size for c in front], self.unexplained(front), self.nats)]
        price, work = self._fair_price(favourite), self.work / ROUNDS
        tasks = [self._task(front, price * factor, self.cap, work * share) for factor, share in PRICED]
        # The rest of the front: caps spread evenly on a log scale.
        largest = max(min(front[-1].size, self.cap), 2)
        for position in (np.arange(N_CAPPED) + self.generator.random()) / N_CAPPED:
            cap = min(int((largest + 1) ** (1 - position)), self.cap)
            tasks.append(self._task(front, price * CAPPED_PRICE, cap, work * CAPPED_SHARE))
        return tasks

    def _error_rate(self, candidate: Candidate) -> float:
        return candidate.loss**2 * len(self.actual) / 2 if self.settings.objective == "rmse" else candidate.loss

    def _fair_price(self, candidate: Candidate) -> float:
        """The price of a condition, in mistakes, that description length sets at this error rate."""
        rate = min(max(self._error_rate(candidate), 1 / self.actual.sum()), 0.1)
        return self.nats / math.log((len(self.actual) - 1) * (1 - rate) / rate)

    def _gain(self, solution: Solution) -> Array:
        confusion = solution.confusion if len(solution.rule_list.rules) else None
        return self.objective.gain(self.actual, confusion)

    def _task(self, front: list[Candidate], price: float, cap: int, work: float) -> Task:
        """Go on from the archive's best list for this subproblem, or from its first rules with a new default class."""
        generator, rows = self.generator, self.actual.sum()
        near = (c for c in front if c.size < cap + OVERSHOOT)
        parent = min(near, key=lambda c: self._error_rate(c) * rows + price * c.size).genome
        start, gain, choice = parent.rule_list, self._gain(parent), generator.random()
        schedule = Schedule(price, cap, generator.random(), work, 2000 + len(self.table.labels))
        stages = [(gain, schedule)]
        if choice < FRESH_SHARE + CUT_SHARE or not len(start.rules):
            kept = 0 if choice < FRESH_SHARE else generator.integers(len(start.rules) + 1)
            default = generator.choice(len(self.actual), p=self.actual / rows)
            start = Genome(start.rules[:kept], np.append(start.labels[:kept], default))
            # Seed with nearly pure rules: one broad rule with many exceptions is a trap that annealing rarely leaves.
            wrongly_covered = (1 - np.eye(len(gain))) * (np.arange(len(gain)) != default)
            cautious = gain - generator.uniform(1, 6) * wrongly_covered
            stages = [
                (cautious, schedule._replace(work=work * SEEDING_SHARE)),
                (gain, schedule._replace(work=work * (1 - SEEDING_SHARE))),
            ]
        return partial(self._improve, start, stages, new_rng(generator))

    def _improve(self, genome: Genome, stages: list[tuple[Array, Schedule]], rng: Array, halt: Array) -> Candidate:
        bench = new_bench(self.table)
        for gain, schedule in stages:
            state = new_state(self.table, gain, self.capacity)
            best = Genome(np.empty_like(state.rules), np.empty(len(state.rules), np.int64))
            count = anneal(self.table, state, bench, self.limits, schedule, genome, best, rng, halt)
            genome = Genome(best.rules[:count].copy(), best.labels[: count + 1].copy())
        return self._scored(genome, gain)

    def _scored(self, genome: Genome, gain: Array | None = None) -> Candidate:
        """With a gain matrix, each rule first takes the class that suits its rows best."""
        n_classes = len(self.actual)
        counts = class_counts(self.deciding(genome), self.table.labels, self.table.costs, len(genome.labels), n_classes)
        if gain is not None:
            worth = counts @ gain + 1e-9 * (genome.labels[:, None] == np.arange(n_classes))
            genome = genome._replace(labels=worth.argmax(axis=1))
        confusion = np.zeros((n_classes, n_classes))
        np.add.at(confusion.T, genome.labels, counts)
        loss = self.objective.of_confusion(confusion)
        return Candidate(list_size(self.table.genes, genome.rules), loss, Solution(genome, confusion))

    def _tidied(self, candidate: Candidate, cuts: Cuts) -> Candidate:
        """A pass that gains nothing still moves thresholds, which could leave a condition idle: one more checks."""
        settled = False
        while True:
            tidier = self._tidied_once(candidate, cuts)
            gained = tidier.size < candidate.size or tidier.loss < candidate.loss - 1e-12
            if settled and not gained:
                return candidate
            candidate, settled = tidier, not gained

    def _tidied_once(self, candidate: Candidate, cuts: Cuts) -> Candidate:
        if not len(candidate.genome.rule_list.rules):
            return candidate
        gain = self._gain(candidate.genome)
        return self._scored(tidy(self.table, cuts, candidate.genome.rule_list, gain, self.limits.min_coverage), gain)
