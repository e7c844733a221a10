"""The search for a front of rule lists: subproblems that price a condition, or cap their number, share one archive."""

from functools import partial

import numpy as np

from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.archive import Archive, Candidate
from pyweka_moea.evolve.rounds import StopRule, Task, run_rounds
from pyweka_moea.learners.rulelist.annealing import OVERSHOOT, Schedule, anneal
from pyweka_moea.learners.rulelist.fitting import new_bench
from pyweka_moea.learners.rulelist.problem import Problem
from pyweka_moea.learners.rulelist.scoring import Scoring
from pyweka_moea.learners.rulelist.settings import RuleListSettings
from pyweka_moea.learners.rulelist.state import NOWHERE, Genome, first_rules, new_genome, new_state

ROUNDS, PATIENCE = 12, 3
WORTHWHILE = 0.2
STEPS_PER_RULE, SPARE_RULES = 60, 2
ROUND_NANOSECONDS = 15e6
SMALL_TABLE, ROW_POWER, SIZE_POWER, USUAL_SIZE = 2000, 0.4, 0.6, 8
PRICED = ((1.0, 0.3), (0.7, 0.3), (0.4, 0.15))
N_CAPPED, CAPPED_SHARE, CAPPED_PRICE = 3, 0.08, 0.4
FRESH_SHARE, CUT_SHARE = 0.3, 0.2
SEEDING_SHARE, CAUTION = 0.4, (1, 6)
MOST_HEAT = 1.0
GOLDEN = 0.6180339887
HYPERVOLUME_CONDITIONS = 100


class _WatchedArchive(Archive):
    """It reports a move only when the list of shortest description gets shorter: the rest of the front is soon fair."""

    def __init__(self, most_size: int, nats_per_condition: float) -> None:
        super().__init__(0, most_size)
        self.nats_per_condition, self.reported = nats_per_condition, np.inf

    def length(self, candidate: Candidate) -> float:
        return candidate.genome.unexplained + self.nats_per_condition * candidate.size

    def offer(self, candidate: Candidate) -> bool:
        if candidate.genome is None:
            return False
        super().offer(candidate)
        if self.length(candidate) > self.reported - WORTHWHILE * self.nats_per_condition:
            return False
        self.reported = self.length(candidate)
        return True


class RuleListSearch:
    def __init__(self, problem: Problem, settings: RuleListSettings, generator: np.random.Generator) -> None:
        self.problem, self.pricing, self.settings, self.generator = problem, problem.pricing, settings, generator
        most_size = HYPERVOLUME_CONDITIONS if settings.max_conditions is None else problem.cap
        self.archive = _WatchedArchive(most_size, self.pricing.nats)
        if not len(problem.limits.required):
            self.archive.offer(problem.blank)
        self.task_effort, self.cap_phase = 1.0, generator.random()

    def run(self, share: float = 1.0) -> Array:
        """Search with a share of the budget. Returns the hypervolume after each round."""
        if self.problem.is_trivial:
            return np.array([self.archive.hypervolume()])
        # Effort goes half to more rounds and half to longer ones, so that it acts at every value.
        self.task_effort = (self.settings.effort * share) ** 0.5
        time_limit = self.settings.time_limit and self.settings.time_limit * share
        stop = StopRule.scaled(ROUNDS, PATIENCE, self.task_effort, time_limit, 1.0)
        return run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)

    def favourite(self) -> Candidate:
        return min(self.archive.front() or [self.problem.blank], key=self.archive.length)

    def propose(self, round_number: int) -> list[Task]:
        front, favourite = self.archive.front() or [self.problem.blank], self.favourite()
        price, cap = self.pricing.price(favourite.loss), self.problem.cap
        work = ROUND_NANOSECONDS * self.task_effort * max(1, len(self.problem.rows.labels) / SMALL_TABLE) ** ROW_POWER
        work *= max(1, favourite.size / USUAL_SIZE) ** SIZE_POWER
        tasks = [self._task(front, price * factor, cap, work * share) for factor, share in PRICED]
        # The rest of the front: caps spread evenly on a log scale, each falling in a gap that the earlier ones left.
        largest = max(min(front[-1].size, cap), 2)
        for _ in range(N_CAPPED):
            self.cap_phase = (self.cap_phase + GOLDEN) % 1
            size = min(max(int((largest + 1) ** self.cap_phase), len(self.problem.limits.required)), cap)
            tasks.append(self._task(front, price * CAPPED_PRICE, size, work * CAPPED_SHARE))
        return tasks

    def _task(self, front: list[Candidate], price: float, cap: int, work: float) -> Task:
        """Go on from the archive's best list for this subproblem, or from its first rules with a new default class."""
        generator = self.generator
        near = [c for c in front if c.size < cap + OVERSHOOT] or [self.problem.blank]
        parent = min(near, key=lambda c: self.pricing.cost(c.loss) + price * c.size).genome
        start, scoring, choice = parent.genome, self.pricing.scoring(parent.sums, parent.labels), generator.random()
        steps = STEPS_PER_RULE * self.task_effort * (len(start.rules) + SPARE_RULES)
        schedule = Schedule(price, cap, MOST_HEAT * generator.random(), 2 + int(steps), work)
        stages = [(scoring, schedule)]
        if choice < FRESH_SHARE + CUT_SHARE or not len(start.rules):
            start = first_rules(start, 0 if choice < FRESH_SHARE else int(generator.integers(len(start.rules) + 1)))
            if not scoring.by_likelihood:
                costs = (self.pricing.totals * self.pricing.class_weights).cumsum()
                start.labels[-1] = np.searchsorted(costs, generator.random() * costs[-1])
                stages = [
                    (self._cautious(scoring, start.labels[-1]), _part(schedule, SEEDING_SHARE)),
                    (scoring, _part(schedule, 1 - SEEDING_SHARE)),
                ]
        return partial(self._improve, start, stages, new_rng(generator))

    def _cautious(self, scoring: Scoring, default: int) -> Scoring:
        """Seed with nearly pure rules: one broad rule with many exceptions is a trap that annealing rarely leaves."""
        wrongly_covered = (1 - np.eye(len(scoring.gain))) * self.pricing.class_weights
        wrongly_covered[default] = 0
        return scoring._replace(gain=scoring.gain - self.generator.uniform(*CAUTION) * wrongly_covered)

    def _improve(self, genome: Genome, stages: list[tuple[Scoring, Schedule]], rng: Array, halt: Array) -> Candidate:
        problem = self.problem
        for scoring, schedule in stages:
            capacity = min(problem.capacity, len(genome.rules) + schedule.most_steps)
            state = new_state(problem.rows, scoring, problem.limits, capacity)
            best = new_genome(state)
            count = anneal(state, new_bench(state), schedule, genome, best, rng, halt)
            if count == NOWHERE:
                return Candidate(0, np.inf, None)
            genome = first_rules(best, count)
        if not scoring.by_likelihood and problem.limits.positive == NOWHERE:
            # The kernels keep each rule's class. Now each takes the one that suits its rows, or of equals its own.
            worth = genome.sums @ scoring.gain.T + 1e-9 * self.pricing.outcomes(genome.sums, genome.labels)
            genome = genome._replace(labels=worth.argmax(axis=1))
        return problem.scored(genome)


def _part(schedule: Schedule, share: float) -> Schedule:
    steps, nanoseconds = 1 + int(share * schedule.most_steps), share * schedule.most_nanoseconds
    return schedule._replace(most_steps=steps, most_nanoseconds=nanoseconds)
