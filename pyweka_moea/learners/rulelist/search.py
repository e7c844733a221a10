"""The search for a front of rule lists: subproblems that price a condition, or cap their number, share one archive."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.evolve import rng
from pyweka_moea.evolve.archive import Archive, Candidate, non_dominated
from pyweka_moea.evolve.rounds import StopRule, Task, run_rounds, thread_count
from pyweka_moea.learners.coverage import deciding_rules, new_bitsets
from pyweka_moea.learners.genes import list_size, new_genes
from pyweka_moea.learners.objectives import confusion_loss, gain_matrix
from pyweka_moea.learners.picking import error_rate, penalised
from pyweka_moea.learners.rulelist.annealing import Genome, Schedule, anneal
from pyweka_moea.learners.rulelist.fitting import new_bench
from pyweka_moea.learners.rulelist.settings import RuleListSettings
from pyweka_moea.learners.rulelist.state import Limits, Table, new_state
from pyweka_moea.learners.rulelist.tidying import Cuts, new_cuts, tidy
from pyweka_moea.learners.training import Training

import os, json
K = dict(rounds=16, patience=8, work=0.9e9, fresh=0.3, heat=0.5, nats=3.0, cut=0.2)
K.update(json.loads(os.environ.get("K", "{}")))
NATS_PER_CONDITION = K["nats"]
UNLIMITED = 10**9
MOST_RULES_UNASKED = 2000
HYPERVOLUME_CONDITIONS = 100


class Solution(NamedTuple):
    genome: Genome
    confusion: Array


class RuleListSearch:
    def __init__(self, training: Training, settings: RuleListSettings, generator: np.random.Generator) -> None:
        self.training, self.settings, self.generator = training, settings, generator
        genes = new_genes(training.features)
        self.table = Table(genes, new_bitsets(training, genes), training.codes, training.labels, training.weights, training.costs)
        self.limits = Limits(settings.max_conditions_per_rule or UNLIMITED, settings.min_coverage)
        self.cap = UNLIMITED if settings.max_conditions is None else settings.max_conditions
        n_rows = len(training.labels)
        self.capacity = min((settings.max_rules or MOST_RULES_UNASKED) - 1, n_rows, self.cap + 3)
        needed = thread_count(settings.n_jobs) * self.capacity * (n_rows / 8 + 16 * len(genes.open_rule))
        limits.check_memory(needed, "the search", "lower max_rules or n_jobs")
        self.actual = training.class_costs
        self.archive = Archive(0, min(self.cap, HYPERVOLUME_CONDITIONS) if settings.max_conditions is None else self.cap)
        self.archive.offer(self._scored(self._empty(int(self.actual.argmax()))))
        self.work = K["work"] * min(max(n_rows / 1000, 1), 8) ** 0.5 * max(n_rows / 8000, 1) ** 0.5

    def _empty(self, default: int) -> Genome:
        return Genome(np.zeros((0, len(self.table.genes.open_rule)), np.int64), np.array([default]))

    def _room(self) -> Genome:
        return Genome(np.empty((self.capacity, len(self.table.genes.open_rule)), np.int64), np.empty(self.capacity + 1, np.int64))

    def deciding(self, genome: Genome) -> Array:
        return deciding_rules(self.table.genes, self.table.bitsets, genome.rules, len(self.table.labels))

    def _scored(self, genome: Genome, gain: Array | None = None) -> Candidate:
        """With a gain matrix, each rule first takes the class that suits its rows best."""
        n_classes = len(self.actual)
        counts = class_counts(self.deciding(genome), self.table.labels, self.table.costs, len(genome.labels), n_classes)
        if gain is not None:
            worth = counts @ gain + 1e-9 * (genome.labels[:, None] == np.arange(n_classes))
            genome = genome._replace(labels=worth.argmax(axis=1))
        confusion = np.zeros((n_classes, n_classes))
        np.add.at(confusion.T, genome.labels, counts)
        size = list_size(self.table.genes, genome.rules)
        return Candidate(size, confusion_loss(self.settings.objective, confusion), Solution(genome, confusion))

    def run(self, share: float = 1.0) -> Array:
        """Search with a share of the budget. Returns the hypervolume after each round."""
        if not self.training.features or len(self.actual) == 1 or self.capacity == 0 or self.cap == 0:
            return np.array([self.archive.hypervolume()])
        effort, limit = self.settings.effort * share, self.settings.time_limit
        stop = StopRule(max(2, round(K["rounds"] * effort)), max(2, round(K["patience"] * effort)), limit and limit * share)
        return run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)

    def _fair_price(self, candidate: Candidate) -> float:
        """The price of a condition, in mistakes, that description length sets at this error rate."""
        n_classes, rows = len(self.actual), self.actual.sum()
        rate = min(max(error_rate(candidate.loss, self.settings.objective, n_classes), 1 / rows), 0.3)
        return NATS_PER_CONDITION / math.log((n_classes - 1) * (1 - rate) / rate)

    def propose(self, round_number: int) -> list[Task]:
        front, generator = self.archive.front(), self.generator
        favourite = front[penalised(front, self.training, self.settings.objective, NATS_PER_CONDITION)]
        fair, work = self._fair_price(favourite), self.work / K["rounds"]
        tasks = [self._task(front, fair * factor, self.cap, work * share) for factor, share in ((1, .25), (0.7, .25), (0.4, .1), (2, .1))]
        # The rest of the front: sizes spread evenly on a log scale, each at the price that the front sets there.
        largest = max(min(front[-1].size, self.cap), 2)
        for position in (np.arange(6) + generator.random()) / 6:
            cap = min(int((largest + 1) ** (1 - position)), self.cap)
            tasks.append(self._task(front, 0.4 * fair, cap, work * 0.05))
        return tasks

    def _task(self, front: list[Candidate], price: float, cap: int, work: float) -> Task:
        generator, rows = self.generator, self.actual.sum()
        near = [c for c in front if c.size <= cap + 2]
        parent = min(near, key=lambda c: error_rate(c.loss, self.settings.objective, len(self.actual)) * rows + price * c.size).genome
        start, choice = parent.genome, generator.random()
        if choice < K["fresh"] + K["cut"] or not len(start.rules):
            kept = 0 if choice < K["fresh"] else generator.integers(len(start.rules) + 1)
            default = generator.choice(len(self.actual), p=self.actual / rows)
            start = Genome(start.rules[:kept], np.append(start.labels[:kept], default))
        gain = gain_matrix(self.settings.objective, self.actual, parent.confusion if len(parent.genome.rules) else None)
        schedule = Schedule(price, cap, K["heat"] * 2 * generator.random(), work, 2000 + len(self.table.labels))
        return partial(self._improve, start, gain, schedule, rng.new_state(generator))

    def _improve(self, start: Genome, gain: Array, schedule: Schedule, random_state: Array, halt: Array) -> Candidate:
        state, best = new_state(self.table, gain, self.capacity), self._room()
        count = anneal(self.table, state, new_bench(self.table), self.limits, schedule, start, best, random_state, halt)
        return self._scored(Genome(best.rules[:count].copy(), best.labels[: count + 1].copy()), gain)

    def _tidied(self, candidate: Candidate, cuts: Cuts) -> Candidate:
        while len(candidate.genome.genome.rules):
            gain = gain_matrix(self.settings.objective, self.actual, candidate.genome.confusion)
            out, state = self._room(), new_state(self.table, gain, self.capacity)
            count = tidy(self.table, state, cuts, self.limits.min_coverage, candidate.genome.genome, out)
            # A rule that has lost every condition is the new default.
            count = int(np.append((out.rules[:count] == self.table.genes.open_rule).all(axis=1), True).argmax())
            labels = out.labels[: count + 1].copy()
            before, candidate = candidate, self._scored(Genome(out.rules[:count].copy(), labels), gain)
            if candidate.size == before.size and np.array_equal(labels, candidate.genome.genome.labels):
                break
        return candidate

    def front(self) -> list[Candidate]:
        cuts = new_cuts(self.training)
        return non_dominated(self._tidied(candidate, cuts) for candidate in self.archive.front())
