"""Lines that might improve a card: the children of parent lines, and small changes to the card's own."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.cards.histograms import Parents, ScanLimits, best_tests
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard, Lines, joined
from pyweka_moea.learners.cards.sharing import Sharer
from pyweka_moea.learners.cards.vocabulary import NO_TEST, VARIANTS, Vocabulary, in_order

CHILDREN, ROOT_CHILDREN = 3, 12  # the best of each parent; a root is the empty line
MOST_ROOTS = 4  # classes that get lines from nothing in one step
HOPEFUL_PARENTS = 3  # the best lines outside the card are parents too, so that a long line can grow before it enters
NEWEST_FIRST = 0.1  # shortens the wait of the newest line's parents, which no step has tried yet
FEWEST_CHANGES = 24  # to the card's own lines, in one step
LONGEST_SHIFT = 3  # in bins
MOST_FEATURES = 64  # that a parent other than a root looks at in one step


class ParentLines(NamedTuple):
    """Parents, and what their children are measured against."""

    lines: Lines
    replaced: Array  # the card's line that a child would replace, or -1
    is_on_card: Array  # then a child gains only by splitting it

    @classmethod
    def of(cls, lines: Lines, is_on_card: bool) -> "ParentLines":
        return cls(lines, np.full(len(lines.labels), -1), np.full(len(lines.labels), is_on_card))


class Changes(NamedTuple):
    """A copy of each line for each of its tests, with that test dropped, turned round, or moved."""

    owners: Array
    shorter: Lines
    siblings: Lines
    shifted: Lines


def changes_to(lines: Lines, vocabulary: Vocabulary, generator: np.random.Generator) -> Changes:
    owners, turns = np.nonzero(lines.tests != NO_TEST)
    tests, shifts = lines.tests[owners, turns], generator.integers(-LONGEST_SHIFT, LONGEST_SHIFT, len(owners))
    moved = np.minimum(np.maximum(tests + VARIANTS * (shifts + (shifts >= 0)), 0), len(vocabulary.costs) - 1)
    can_move = (vocabulary.features[moved] == vocabulary.features[tests]) & (vocabulary.costs[moved] < np.inf)
    copies, labels = lines.tests[None, owners].repeat(3, axis=0), lines.labels[owners]
    others = np.full(len(tests), NO_TEST), vocabulary.opposites[tests], np.where(can_move, moved, tests)
    copies[:, np.arange(len(owners)), turns] = others
    return Changes(owners, *(Lines(changed, labels) for changed in in_order(copies)))


def best_children(parents: Lines, gains: Array, tests: Array, n_children: int) -> Lines:
    best = np.argsort(-gains, axis=1, kind="stable")[:, :n_children]
    added = tests[np.arange(len(best))[:, None], best]
    owners, ranks = np.nonzero(added != NO_TEST)
    children = parents.take(owners)
    children.tests[:, -1] = added[owners, ranks]
    return Lines(in_order(children.tests), children.labels)


class Proposer:
    """With no parents but the roots, every line has one test."""

    def __init__(self, problem: CardProblem, n_parents: int, generator: np.random.Generator, sharer: Sharer) -> None:
        self.problem, self.n_parents, self.generator, self.sharer = problem, n_parents, generator, sharer
        self.rows, self.vocabulary = problem.rows, problem.rows.vocabulary
        self.features = np.arange(len(self.vocabulary.is_ordered))

    def scan(
        self, current: FittedCard, parent_lines: ParentLines, features: Array, limits: ScanLimits
    ) -> tuple[Array, Array]:
        """`[parent, 2 * position in features + whether negated]`: the gain of the best test to add, and that test."""
        rows = self.rows
        vocabulary = self.vocabulary
        tests, labels = parent_lines.lines
        replaced = parent_lines.replaced
        derivatives = rows.derivatives(current.patterns, current.fit.means)
        removed = (
            np.where(replaced >= 0, current.card.coefficients[replaced], 0)[:, None] * current.patterns.met[replaced]
        )
        room = self.problem.settings.max_conditions_per_rule - vocabulary.line_sizes(tests)
        outside = np.where(parent_lines.is_on_card, 0.0, current.fit.hessian.diagonal()[labels])
        signs = np.sign(vocabulary.signs[tests].sum(axis=1))
        parents = Parents(rows.covers(tests), labels, removed, room, signs, outside)
        gains, added = np.full((len(room), len(features), 2), -np.inf), np.full((len(room), len(features), 2), NO_TEST)

        def scan_part(part: slice) -> None:
            histogram, some = np.empty((vocabulary.first_bins[-1], 3)), Parents(*(array[part] for array in parents))
            best_tests(
                rows.training.codes,
                derivatives,
                some,
                vocabulary,
                features,
                limits,
                histogram,
                gains[part],
                added[part],
            )

        self.sharer.share(scan_part, len(room), len(rows) * len(features))
        return gains.reshape(len(room), 2 * len(features)), added.reshape(len(room), 2 * len(features))

    def roots(self, current: FittedCard) -> Lines:
        """Empty lines, mostly for the classes with the most left to explain."""
        labels = np.arange(self.rows.n_scored)
        if len(labels) > MOST_ROOTS:
            missed = (current.patterns.targets.hits * (1 - current.fit.means)).sum(axis=1)
            labels = np.argsort(-missed * self.generator.random(len(labels)), kind="stable")[:MOST_ROOTS]
        return self.problem.fixed.take(labels)

    def _parent_lines(self, own: Lines, changes: Changes, hopefuls: Lines) -> ParentLines:
        """As many parents as a step can afford: hopefuls first, and then the card's lines and their kin, by lot."""
        n_hopefuls, n_own, n_changes = len(hopefuls.labels), len(own.labels), len(changes.owners)
        lines = joined(hopefuls, own, changes.shorter, changes.siblings)
        shorter = slice(n_hopefuls + n_own, n_hopefuls + n_own + n_changes)
        replaced, is_on_card = np.full(len(lines.labels), -1), np.zeros(len(lines.labels), bool)
        replaced[shorter] = self.problem.n_fixed + changes.owners
        is_on_card[n_hopefuls : shorter.start] = True
        # What is left of a line with one test is the intercept, and its opposite is on the card as much as it is.
        is_on_card[shorter] = is_on_card[shorter.stop :] = changes.shorter.tests[:, 0] == NO_TEST
        is_newest = np.concatenate([np.arange(n_own), changes.owners, changes.owners]) == n_own - 1
        waits = np.append(
            np.zeros(n_hopefuls), self.generator.random(len(is_newest)) * np.where(is_newest, NEWEST_FIRST, 1)
        )
        roomy = np.flatnonzero(self.vocabulary.line_sizes(lines.tests) < self.problem.settings.max_conditions_per_rule)
        chosen = roomy[np.argsort(waits[roomy], kind="stable")[: self.n_parents]]
        return ParentLines(lines.take(chosen), replaced[chosen], is_on_card[chosen])

    def _promising_features(self, root_gains: Array, own: Lines) -> Array:
        if len(self.features) <= MOST_FEATURES:
            return self.features
        promise = root_gains.max(axis=0).reshape(-1, 2).max(axis=1).clip(min=1) * self.generator.random(
            len(self.features)
        )
        promise[self.vocabulary.features[own.tests[own.tests != NO_TEST]]] = np.inf
        return np.sort(np.argsort(-promise, kind="stable")[:MOST_FEATURES])

    def propose(self, current: FittedCard, hopefuls: Lines, price: float) -> Lines:
        problem = self.problem
        limits = ScanLimits(problem.ridge, problem.least_rows, price)
        own, roots = current.card.lines.take(slice(problem.n_fixed, None)), self.roots(current)
        gains, tests = self.scan(current, ParentLines.of(roots, is_on_card=True), self.features, limits)
        changes = changes_to(own, self.vocabulary, self.generator)
        children = [best_children(roots, gains, tests, ROOT_CHILDREN)]
        if self.n_parents:
            parent_lines = self._parent_lines(own, changes, hopefuls.take(slice(HOPEFUL_PARENTS)))
            scanned = self.scan(current, parent_lines, self._promising_features(gains, own), limits)
            children.append(best_children(parent_lines.lines, *scanned, CHILDREN))
        changed = joined(changes.shorter, changes.siblings, changes.shifted)
        changed = changed.take(
            self.generator.permutation(len(changed.labels))[: max(FEWEST_CHANGES, CHILDREN * self.n_parents)]
        )
        return self._valid(joined(hopefuls, *children, changed))

    def _valid(self, lines: Lines) -> Lines:
        """Each line once, without the empty, the overlong, and those that no points could keep monotone."""
        sizes, (rises, falls) = self.vocabulary.line_sizes(lines.tests), self.vocabulary.line_signs(lines.tests)
        lines = lines.take((sizes > 0) & (sizes <= self.problem.settings.max_conditions_per_rule) & ~(rises & falls))
        keys = np.column_stack(lines)
        return lines.take(np.sort(np.unique(keys.view(f"V{keys.shape[1] * keys.itemsize}"), return_index=True)[1]))
