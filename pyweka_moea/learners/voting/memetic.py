"""The memetic search: one subproblem for each size, as in MOEA/D, each improved by tabu search.

A subproblem starts from its own best table, from a neighbour's with rules added or deleted, or from the data.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.archive import Archive, Candidate
from pyweka_moea.evolve.cores import thread_count
from pyweka_moea.evolve.rounds import StopRule, Task, run_rounds
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.voting.seeding import fit_guide, fit_within, reshape
from pyweka_moea.learners.voting.settings import VotingSettings
from pyweka_moea.learners.voting.tabu import Grid, new_board, tabu_search
from pyweka_moea.objectives.registry import LABEL_OBJECTIVES

ROUNDS, PATIENCE, SHORT_ROUNDS = 48, 24, 8
WORK = 0.9e9  # for a table of 1,000 rows, in nanoseconds' worth of counted operations
FRESH_SHARE, NEIGHBOUR_SHARE = 0.25, 0.3  # of tasks: those that start from the data, and from another size
RELABEL_CHANCE = 0.2
MOST_KICKED = 0.3  # share of a table's points
FEWEST_TASKS = 12
MOST_SUBPROBLEMS = 24


class PointsTable(NamedTuple):
    points: Array  # [class, value]
    rules: Array  # how many rules each class has
    confusion: Array


def new_grid(training: Training, columns: Array, by_conditions: bool, generator: np.random.Generator) -> Grid:
    n_codes = np.array([feature.n_codes for feature in training.features])
    first = np.concatenate([[0], np.cumsum(n_codes + 1)])
    by_attribute = columns + first[:-1, None].astype(np.uint32)
    conditions, used = np.zeros(first[-1], np.int64), np.zeros(first[-1], bool)
    for feature, start, column in zip(training.features, first, by_attribute, strict=False):
        used[column] = True
        if by_conditions:
            conditions[start : start + feature.n_codes] = 1
            conditions[start + 1 : start + feature.n_codes - 1] += feature.edges is not None
    # Tables share a key if they differ only at unused values, or equally in all classes.
    keys = generator.integers(0, 2**64, (training.n_classes, first[-1]), dtype=np.uint64) * used
    keys[0] -= keys.sum(axis=0)
    by_row = np.ascontiguousarray(by_attribute.T)
    guide = np.zeros(keys.shape)
    grid = Grid(
        by_row, by_attribute, first, n_codes + by_conditions, conditions, training.labels, training.costs, keys, guide
    )
    fit_guide(grid, generator)
    return grid


class MemeticSearch:
    def __init__(
        self,
        training: Training,
        columns: Array,
        settings: VotingSettings,
        max_rules: int,
        generator: np.random.Generator,
    ) -> None:
        self.settings, self.max_rules, self.generator = settings, max_rules, generator
        self.by_conditions = settings.size_objective == "conditions"
        self.actual = training.class_costs
        cells = len(training.labels) * (len(columns) * 2 + (training.n_classes + 3) * thread_count(settings.n_jobs))
        limits.check_memory(4 * cells, "the search", "use fewer rows or fewer jobs")
        self.grid = new_grid(training, columns, self.by_conditions, generator)
        self.unit = float(np.median(training.costs))
        least, most = (1, settings.max_conditions) if self.by_conditions else (training.n_classes, max_rules)
        self.sizes = np.arange(least, most + 1)
        self.archive = Archive(least, most)
        thousands, cells = max(len(training.labels) / 1000, 1), columns.size
        self.work = WORK * min(thousands, 10**0.4 * thousands**0.6) * min(1, cells / 1000)

    def run(self, share: float = 1.0) -> Array:
        """Search with a share of the budget. Returns the hypervolume after each round."""
        stop = StopRule.scaled(ROUNDS, PATIENCE, self.settings.effort, self.settings.time_limit, share)
        return run_rounds(self.propose, self.archive, stop, self.settings.n_jobs)

    def subproblems(self, round_number: int) -> tuple[list[int], float]:
        """A round's sizes, and the work for each. The first rounds are short, so that a good front exists early."""
        sizes = self.sizes
        if len(sizes) > MOST_SUBPROBLEMS:
            sizes = np.sort(self.generator.choice(sizes, MOST_SUBPROBLEMS, replace=False))
        sizes = np.resize(sizes, max(FEWEST_TASKS, len(sizes) + len(sizes) % 2))
        return sizes.tolist(), self.work / ROUNDS / len(sizes) * min(1, (round_number + 1) / SHORT_ROUNDS)

    def propose(self, round_number: int) -> list[Task]:
        sizes, work = self.subproblems(round_number)
        return [self.task(size, self._parent(size), work) for size in sizes]

    def _parent(self, size: int) -> PointsTable | None:
        choice, known = self.generator.random(), self.archive.by_size
        if choice < FRESH_SHARE or not known:
            return None
        if choice < FRESH_SHARE + NEIGHBOUR_SHARE:
            size += (-2, -1, 1, 2)[self.generator.integers(4)]
        return known[min(known, key=lambda other: abs(other - size))].genome

    def _layout(self, rules: Array, total: int) -> Array:
        """Rules for each class: delete or add some to reach the total, and sometimes change one's class."""
        rules, generator = rules.copy(), self.generator
        for _ in range(max(0, rules.sum() - total + (generator.random() < RELABEL_CHANCE))):
            rules[np.searchsorted(rules.cumsum(), generator.integers(rules.sum()), side="right")] -= 1
        while rules.sum() < total:
            # Classes with few rules and many rows are the likeliest to gain.
            rules[np.argmax(self.actual**0.25 * (0.3 + generator.random(len(rules))) / (rules + 0.5))] += 1
        return rules

    def task(self, size: int, parent: PointsTable | None, work: float) -> Task:
        generator, grid = self.generator, self.grid
        points = np.zeros(grid.guide.shape, np.int32) if parent is None else parent.points
        total = self.max_rules if self.by_conditions else size
        rules = self._layout(np.zeros(len(points), np.int64) if parent is None else parent.rules, total)
        unchanged = parent is not None and np.array_equal(rules, parent.rules)
        kicks = int(generator.random() ** 2 * MOST_KICKED * total * len(grid.choices)) + 1 if unchanged else 0
        scale, noise = rules.max() * 3 ** generator.uniform(-1, 1), generator.random()
        gain = LABEL_OBJECTIVES[self.settings.objective].gain(self.actual, parent and parent.confusion)
        return partial(self._improve, size, points, rules, scale, noise, kicks, gain, work, new_rng(generator))

    def _improve(
        self, size: int, points: Array, rules: Array, scale: float, noise: float, kicks: int, gain: Array, work: float,
        rng: Array, halt: Array,
    ) -> Candidate:  # fmt: skip
        grid, points, confusion = self.grid, points.copy(), np.zeros(gain.shape)
        reshape(grid, points, rules, scale, noise, kicks, rng)
        room = fit_within(grid, points, size, scale, rng) if self.by_conditions else 0
        board = new_board(grid, points)
        tabu_search(grid, board, gain, room, self.unit, work, confusion, rng, halt)
        if self.by_conditions:
            size = int(board.best_points.sum(axis=0) @ grid.conditions)
        return Candidate(
            size,
            LABEL_OBJECTIVES[self.settings.objective].of_confusion(confusion),
            PointsTable(board.best_points, rules, confusion),
        )

    def rule_set(self, table: PointsTable) -> Array:
        """`[rule, gene]` as in the paper: a code for each attribute, then the class. Blanks come last in a class."""
        rule_sets = []
        for label, points in enumerate(table.points):
            genes = [np.repeat(np.arange(len(part)), part) for part in np.split(points, self.grid.first[1:-1])]
            rule_sets.append(np.column_stack([*genes, np.full(table.rules[label], label)]))
        return np.concatenate(rule_sets)
