"""The search for a front of rule lists: subproblems that price a condition, or cap their number, share one archive."""

import math
from functools import partial

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.archive import EQUAL, Archive, Candidate, non_dominated
from pyweka_moea.learners.lists.annealing import Schedule
from pyweka_moea.learners.lists.placing import TIE
from pyweka_moea.learners.lists.problem import ListProblem
from pyweka_moea.learners.lists.scoring import LABELS, ListScoring
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import NOWHERE, Genome, first_rules, new_state
from pyweka_moea.learners.lists.tasks import annealed
from pyweka_moea.learners.rounds import StopRule, Task, run_rounds
from pyweka_moea.learners.threads import TaskThreads, thread_count, time_is_up

# When to stop. The favourite is the list of shortest description, which the default pick will be near.
ROUNDS = 12  # only large lists are still improving by then
PATIENCE = 3  # rounds in which the favourite makes no progress
LEAST_PROGRESS = 0.2  # of one condition's price

# How much to do. A task ends at its steps or at its fraction of the round's work, whichever comes first.
STEPS_PER_RULE = 52  # a short list has few neighbours, so small tables finish early
SPARE_RULES = 2  # whose steps a task gets besides, so that an empty list can grow
ROUND_NANOSECONDS = 13e6  # for a favourite up to USUAL_SIZE; beyond, it grows as the root of the size
USUAL_SIZE = 8  # about the default list's on public tables
NANOSECONDS_PER_CELL = 30  # the least, for some dozens of steps on a long table
NANOSECONDS_PER_CODE = 900  # or on a wide one

# What to try: multiples of a condition's fair price, each with its fraction of the round.
PRICED = ((1.0, 0.3), (0.7, 0.3), (0.4, 0.15))  # cheaper conditions find structure that the fair price then prunes
N_CAPPED = 2  # tasks for the rest of the front; with one, the smallest lists are worse
CAPPED_FRACTION = 0.08  # of the round for each; more would slow the favourite
CAPPED_PRICE = 0.4  # low, so that a list fills its cap
MOST_OVERSHOOT = 3  # about one rule: room to try a new one before an old one goes
GOLDEN = (5**0.5 - 1) / 2  # steps of this length spread most evenly round a circle
FILLING_FRACTION = 0.06  # of a round, for each gap in the last one
WIDEST_GAP = 1.2  # the last round seeks a list wherever sizes lie further apart than this ratio
INDEX_CARD = 5  # and tries once more for each size up to this, since those are the lists that people read
MENDING_FRACTION = 0.2  # for each such size that is still lacking after tidying; there are few

# Where to start. Half of the tasks go on from the archive; the others escape its mistakes.
FRESH_FRACTION = 0.35  # from no rules
CUT_FRACTION = 0.15  # from a list's first rules
SAME_DEFAULT = 0.2  # scales the chance that a start from no rules keeps the default class
SEEDING_FRACTION = 0.4  # of such a task, spent on nearly pure rules
CAUTION = (1, 6)  # the range of the extra cost, in mistakes, of a wrongly covered row while seeding

HYPERVOLUME_CONDITIONS = 100  # the side of the box, unless max_conditions gives it


class _WatchedArchive(Archive):
    """It reports a move only when the list of shortest description gets shorter: the rest of the front is soon fair."""

    def __init__(self, most_size: int, problem: ListProblem) -> None:
        super().__init__(0, most_size)
        self.problem = problem
        self.reported: Candidate | None = None

    def offer(self, candidate: Candidate) -> bool:
        if candidate.genome is None:
            return False
        problem = self.problem
        held = self.by_size.get(candidate.size)
        is_tied = held is not None and abs(candidate.loss - held.loss) <= EQUAL
        if held is None or not is_tied or problem.mixing(candidate.genome) <= problem.mixing(held.genome) + TIE:
            super().offer(candidate)
        if self.reported and problem.length(candidate) > problem.length(self.reported) - LEAST_PROGRESS * problem.nats:
            return False
        self.reported = candidate
        return True


class RuleListSearch:
    def __init__(self, problem: ListProblem, settings: RuleListSettings, generator: np.random.Generator) -> None:
        self.problem = problem
        self.settings = settings
        self.generator = generator
        most_size = HYPERVOLUME_CONDITIONS if settings.max_conditions is None else problem.cap
        self.archive = _WatchedArchive(most_size, problem)
        if not len(problem.limits.required):
            self.archive.offer(problem.blank)
        # Effort goes half to more rounds and half to longer ones, so that it acts at every value.
        self.task_effort = settings.effort**0.5
        self.thrift = 1.0
        self.cap_phase = generator.random()

    def run(self) -> Array:
        """Fill the archive. Returns the hypervolume after each round."""
        if self.problem.is_trivial:
            return np.array([self.archive.hypervolume()])
        stop = StopRule.scaled(ROUNDS, PATIENCE, self.task_effort)
        volumes = run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)
        if not time_is_up():
            volumes[-1] = run_rounds(self.fill_gaps, self.archive, StopRule(1, 1), self.settings.n_jobs)[0]
        return volumes

    def favourite(self) -> Candidate:
        return min(self.archive.front() or [self.problem.blank], key=self.problem.length)

    def _plan(self) -> tuple[list[Candidate], float, float]:
        """The front so far, the fair price of a condition, and a round's work."""
        favourite = self.favourite()
        rows = self.problem.rows
        self.thrift = self.problem.thrift(favourite.size)
        work = self.thrift * ROUND_NANOSECONDS * max(1, favourite.size / USUAL_SIZE) ** 0.5
        least = NANOSECONDS_PER_CELL * rows.codes.size + NANOSECONDS_PER_CODE * int(rows.first_code[-1])
        work = self.task_effort * max(work, least)
        return self.archive.front() or [self.problem.blank], self.problem.price(favourite), work

    def fill_gaps(self, round_number: int) -> list[Task]:
        """A last round, for each of the smallest sizes, and for ever sparser large ones that the front lacks."""
        front, price, work = self._plan()
        tasks = []
        size = max(1, len(self.problem.limits.required))
        while size < front[-1].size:
            stop = math.ceil(size * WIDEST_GAP)
            is_gap = not any(size <= candidate.size < stop for candidate in front)
            # A gap is filled from below, which cannot fail. A list that is there may be bettered by pruning a larger.
            overshoot = 0 if is_gap else min(c.size for c in front if c.size >= stop or c is front[-1]) - stop + 1
            if is_gap or size <= INDEX_CARD:
                tasks.append(self._task(front, price * CAPPED_PRICE, stop - 1, work * FILLING_FRACTION, overshoot))
            size = stop
        return tasks

    def mend(self, tidied: list[Candidate]) -> list[Candidate]:
        """Further lists, for the smallest sizes that the tidied front lacks: tidying may have shortened theirs."""
        front = non_dominated(tidied)
        if not front or time_is_up():
            return []
        _, price, work = self._plan()
        least = min(front[0].size, self.problem.blank.size + len(self.problem.limits.required))
        lacking = set(range(least, min(INDEX_CARD + 1, front[-1].size))) - {c.size for c in front}
        # Below the smallest list there is none to grow, so that one is pruned.
        tasks = [
            self._task(front, price * CAPPED_PRICE, size, work * MENDING_FRACTION, max(0, front[0].size - size))
            for size in sorted(lacking)
        ]
        with TaskThreads(thread_count(self.settings.n_jobs)) as threads:
            return [found for found in threads.results(tasks) if found.genome is not None and found.size in lacking]

    def propose(self, round_number: int) -> list[Task]:
        front, price, work = self._plan()
        cap = self.problem.cap
        tasks = [self._task(front, price * factor, cap, work * fraction) for factor, fraction in PRICED]
        # The rest of the front: caps spread evenly on a log scale, each falling in a gap that the earlier ones left.
        largest = max(min(front[-1].size, cap), 2)
        for _ in range(N_CAPPED):
            self.cap_phase = (self.cap_phase + GOLDEN) % 1
            size = min(max(int((largest + 1) ** self.cap_phase), len(self.problem.limits.required)), cap)
            tasks.append(self._task(front, price * CAPPED_PRICE, size, work * CAPPED_FRACTION))
        return tasks

    def _task(self, front: list[Candidate], price: float, cap: int, work: float, overshoot: int | None = None) -> Task:
        """Go on from the archive's best list for this subproblem. Unless the overshoot is given, it may start anew."""
        generator = self.generator
        may_restart = overshoot is None
        if overshoot is None:
            overshoot = int(generator.integers(min(MOST_OVERSHOOT, cap) + 1))
        near = [c for c in front if c.size <= cap + overshoot] or [self.problem.blank]
        parent = min(near, key=lambda c: self.problem.cost(c) + price * c.size).genome
        start = parent.genome
        scoring = self.problem.task_scoring(parent, generator)
        choice = generator.random()
        steps = STEPS_PER_RULE * self.thrift * self.task_effort * (len(start.rules) + SPARE_RULES)
        schedule = Schedule(price, cap, overshoot, generator.random(), 2 + int(steps), work)
        stages = [(scoring, schedule)]
        if (may_restart and choice < FRESH_FRACTION + CUT_FRACTION) or not len(start.rules):
            start = first_rules(start, 0 if choice < FRESH_FRACTION else int(generator.integers(len(start.rules) + 1)))
            if scoring.kind == LABELS:
                start.labels[-1] = self._new_default(parent.genome.labels[-1], keeps_rules=len(start.rules) > 0)
                stages = [
                    (self._cautious(scoring, start.labels[-1]), _part(schedule, SEEDING_FRACTION)),
                    (scoring, _part(schedule, 1 - SEEDING_FRACTION)),
                ]
        return partial(self._improve, start, stages, new_rng(generator))

    def _new_default(self, old: int, keeps_rules: bool) -> int:
        """Annealing cannot turn a list inside out, so a start from nothing leans towards another default class."""
        chances = self.problem.training.class_costs
        chances[old] *= 1 if keeps_rules else SAME_DEFAULT
        return int(np.searchsorted(chances.cumsum(), self.generator.random() * chances.sum()))

    def _cautious(self, scoring: ListScoring, default: int) -> ListScoring:
        """Seed with nearly pure rules: one broad rule with many exceptions is a trap that annealing rarely leaves."""
        wrongly_covered = (1 - np.eye(len(scoring.gain))) * self.problem.training.class_weights
        wrongly_covered[default] = 0
        return scoring._replace(gain=scoring.gain - self.generator.uniform(*CAUTION) * wrongly_covered)

    def _improve(
        self, genome: Genome, stages: list[tuple[ListScoring, Schedule]], rng: Array, halt: Array
    ) -> Candidate:
        problem = self.problem
        for scoring, schedule in stages:
            capacity = min(problem.capacity, len(genome.rules) + schedule.most_steps)
            state = new_state(problem.rows, scoring, problem.limits, capacity)
            best = annealed(state, schedule, genome, rng, halt)
            if best is None:
                return Candidate(0, np.inf, None)
            genome = best
        if scoring.kind == LABELS and problem.limits.positive == NOWHERE:
            # The kernels keep each rule's class. Now each takes the one that suits its rows, or of equals its own.
            score = genome.sums @ scoring.gain.T
            score[np.arange(len(score)), genome.labels] += TIE
            genome = genome._replace(labels=score.argmax(axis=1))
        return problem.scored(genome)


def _part(schedule: Schedule, fraction: float) -> Schedule:
    steps = 1 + int(fraction * schedule.most_steps)
    nanoseconds = fraction * schedule.most_nanoseconds
    return schedule._replace(most_steps=steps, most_nanoseconds=nanoseconds)
