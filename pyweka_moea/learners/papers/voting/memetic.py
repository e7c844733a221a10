"""The memetic search: one subproblem for each size, as in MOEA/D, each improved by tabu search.

A subproblem starts from its own best table, from a neighbour's with rules added or deleted, or from the data.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.objectives.labels import LabelObjective
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.archive import Archive, Candidate
from pyweka_moea.learners.papers.voting.decoding import RuleDecoder
from pyweka_moea.learners.papers.voting.grid import new_grid, rule_set_of
from pyweka_moea.learners.papers.voting.seeding import fit_guide, fit_within, reshape
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.tabu import new_board, tabu_search
from pyweka_moea.learners.rounds import StopRule, Task, run_rounds
from pyweka_moea.learners.threads import thread_count

# The budget. Many short searches beat a few long ones, since each round passes good tables on to the next size.
ROUNDS = 48  # more pass tables on more often, and leave each search less work
PATIENCE = ROUNDS // 2  # gains come in rare jumps, so a short lull says little
SHORT_ROUNDS = 8  # the work of a round rises over these, so that a good front exists early
WORK = 0.9e9  # in the tabu search's units: about a second for a table of up to `SMALL_ROWS`
SMALL_ROWS = 1000  # smaller tables get the same work, and so more steps
LARGE_ROWS = 10_000  # from the one to the other, work grows as the rows do, which keeps the number of steps
LARGE_GROWTH = 0.6  # beyond them, as this power: more rows smooth the landscape, so fewer steps do
TINY_CELLS = 1000  # a table with fewer cells has few distinct models, and gets that much less work
FEWEST_TASKS = 12  # in a round, so that every core has some even where there are few sizes
MOST_SUBPROBLEMS = 24  # in a round; with more, each would get too little work to leave its start

# Where a task starts. The other tasks go on from their own size's best table.
FRESH_SHARE = 0.25  # from the guide alone, which escapes a poor family of tables
NEIGHBOUR_SHARE = 0.3  # from another size's best, so that one size's discovery spreads
NEIGHBOURS = (-2, -1, 1, 2)  # two apart as well, since a pair of rules of rival classes keeps the balance
RELABEL_CHANCE = 0.2  # that a rule changes class, which no move of the tabu search can do
MOST_KICKED = 0.3  # share of an unchanged table's points that move at random; more would be a fresh start
GUIDE_SPREAD = 3  # the guide's largest weight equals the most rules of a class, times or over up to this

# Which class a new rule goes to: a high score of rows ** ROWS_POWER * (LEAST_LUCK + luck) / (rules + RULES_OFFSET).
ROWS_POWER = 0.25  # a large class has more to gain, but a rule's points serve its rows all at once
LEAST_LUCK = 0.3  # luck is from 0 to 1, so it can make up for a factor of four and no more
RULES_OFFSET = 0.5  # a class's first rule is three times as urgent as its second


class PointsTable(NamedTuple):
    points: Array  # [class, value]
    rules: Array  # how many rules each class has
    confusion: Array


class Start(NamedTuple):
    """How a task makes its first table; `reshape` has the meanings."""

    points: Array
    rules: Array
    scale: float
    noise: float
    kicks: int


def total_work(n_rows: int, n_attributes: int) -> float:
    rows = max(n_rows, SMALL_ROWS)
    counted_rows = rows if rows <= LARGE_ROWS else LARGE_ROWS * (rows / LARGE_ROWS) ** LARGE_GROWTH
    return WORK * counted_rows / SMALL_ROWS * min(1, n_rows * n_attributes / TINY_CELLS)


class MemeticSearch:
    def __init__(
        self, decoder: RuleDecoder, settings: VotingSettings, objective: LabelObjective, generator: np.random.Generator
    ) -> None:
        training = decoder.training
        columns = decoder.columns
        self.settings = settings
        self.max_rules = settings.most_rules(training.n_classes)
        self.generator = generator
        self.by_conditions = settings.by_conditions
        self.objective = objective
        self.actual = training.class_costs
        self._check_memory(training, len(columns))
        self.grid = new_grid(training, columns, settings.is_sparse, generator)
        fit_guide(self.grid, generator)
        self.row_cost = float(np.median(training.costs))  # the tabu search's chance may outweigh about one row
        least = 1 if settings.is_sparse else training.n_classes
        most = settings.most_conditions if self.by_conditions else self.max_rules
        self.sizes = np.arange(least, most + 1)
        self.archive = Archive(least, most)
        self.work = total_work(len(training.labels), len(columns))

    def _check_memory(self, training: Training, n_attributes: int) -> None:
        """The grid holds the rows twice. A board holds each class's scores, the two best and the close rows."""
        numbers_a_row = 2 * n_attributes + (training.n_classes + 3) * thread_count(self.settings.n_jobs)
        needed = np.dtype(np.int32).itemsize * numbers_a_row * len(training.labels)
        limits.check_memory(needed, "the search", "use fewer rows or fewer jobs")

    def run(self) -> Array:
        """Returns the hypervolume after each round."""
        effort = self.settings.effort
        stop = StopRule.scaled(ROUNDS, PATIENCE, effort)
        return run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)

    def subproblems(self, round_number: int) -> tuple[list[int], float]:
        """A round's sizes, and the work for each. Their number is even, so that two cores finish together."""
        sizes = self.sizes
        if len(sizes) > MOST_SUBPROBLEMS:
            sizes = np.sort(self.generator.choice(sizes, MOST_SUBPROBLEMS, replace=False))
        sizes = np.resize(sizes, max(FEWEST_TASKS, len(sizes) + len(sizes) % 2))
        return sizes.tolist(), self.work / ROUNDS / len(sizes) * min(1, (round_number + 1) / SHORT_ROUNDS)

    def propose(self, round_number: int) -> list[Task]:
        sizes, work = self.subproblems(round_number)
        return [self.task(size, self._parent(size), work) for size in sizes]

    def _parent(self, size: int) -> PointsTable | None:
        choice = self.generator.random()
        known = self.archive.by_size
        if choice < FRESH_SHARE or not known:
            return None
        if choice < FRESH_SHARE + NEIGHBOUR_SHARE:
            size += NEIGHBOURS[self.generator.integers(len(NEIGHBOURS))]
        return known[min(known, key=lambda other: abs(other - size))].genome

    def _layout(self, rules: Array, total: int) -> Array:
        """Rules for each class: delete or add some to reach the total, and sometimes change one's class."""
        rules = rules.copy()
        generator = self.generator
        for _ in range(max(0, rules.sum() - total + (generator.random() < RELABEL_CHANCE))):
            rules[np.searchsorted(rules.cumsum(), generator.integers(rules.sum()), side="right")] -= 1
        for _ in range(total - rules.sum()):
            luck = LEAST_LUCK + generator.random(len(rules))
            rules[np.argmax(self.actual**ROWS_POWER * luck / (rules + RULES_OFFSET))] += 1
        return rules

    def task(self, size: int, parent: PointsTable | None, work: float) -> Task:
        generator = self.generator
        grid = self.grid
        points = np.zeros(grid.guide.shape, np.int32) if parent is None else parent.points
        total = self.max_rules if self.by_conditions else size
        rules = self._layout(np.zeros(len(points), np.int64) if parent is None else parent.rules, total)
        kicks = 0
        if parent is not None and np.array_equal(rules, parent.rules):  # squared, so that most kicks are gentle
            kicks = int(generator.random() ** 2 * MOST_KICKED * total * len(grid.choices)) + 1
        start = Start(points, rules, rules.max() * GUIDE_SPREAD ** generator.uniform(-1, 1), generator.random(), kicks)
        gain = self.objective.gain(self.actual, parent and parent.confusion)
        return partial(self._improve, size, start, gain, work, new_rng(generator))

    def _conditions(self, points: Array) -> int:
        return int(points.sum(axis=0) @ self.grid.conditions)

    def _improve(self, size: int, start: Start, gain: Array, work: float, rng: Array, halt: Array) -> Candidate:
        grid = self.grid
        points = start.points.copy()
        confusion = np.zeros(gain.shape)
        reshape(grid, points, start.rules, start.scale, start.noise, start.kicks, rng)
        most_conditions = size if self.by_conditions else self.settings.most_conditions
        room = most_conditions - self._conditions(points)
        if room < 0:
            too_many = points
            points = np.zeros_like(points)
            room = fit_within(grid, too_many, points, most_conditions, start.scale, rng)
        board = new_board(grid, points)
        tabu_search(grid, board, gain, room, self.row_cost, work, confusion, rng, halt)
        if self.by_conditions:
            size = self._conditions(board.best_points)
        table = PointsTable(board.best_points, start.rules, confusion)
        return Candidate(size, self.objective.of_confusion(confusion), table)

    def rule_sets(self) -> list[Candidate]:
        """The best of each size as rule sets. Blank rules are dropped, so a set may have fewer than it was allowed."""
        found = []
        for size, loss, table in self.archive.by_size.values():
            if len(rules := rule_set_of(self.grid, table.points)):
                found.append(Candidate(size if self.by_conditions else len(rules), loss, rules))
        return found
