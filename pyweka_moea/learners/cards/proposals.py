"""Lines that might improve a card: the children of parent lines, and small changes to the card's own."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.cards.kernels import N_KINDS, Derivatives, Parents, ScanLimits, best_tests
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard, Lines, joined
from pyweka_moea.learners.cards.rows import Sharer
from pyweka_moea.learners.cards.vocabulary import NO_TEST, VARIANTS, Vocabulary, in_order
from pyweka_moea.solvers import newton

CHILDREN = 3  # the best of each parent
ROOT_CHILDREN = 12  # a root is the empty line
MOST_ROOTS = 4  # classes that get lines from nothing in one step
MOST_REDRAWN = 8  # attributes whose own lines are redrawn in one step
HOPEFUL_PARENTS = 3  # the best lines outside the card are parents too, so that a long line can grow before it enters
NEWEST_FIRST = 0.1  # shortens the wait of what concerns the newest line, which no step has tried yet
FEWEST_CHANGES = 24  # to the card's own lines, in one step
LONGEST_SHIFT = 3  # in bins
MOST_FEATURES = 64  # that a parent other than a root looks at in one step


class ParentLines(NamedTuple):
    """Parents, and what their children are measured against."""

    lines: Lines
    features: Array  # [parent, turn]: those on which to seek a child
    replaced: Array  # [parent, line]: the card's lines that a child would replace
    is_on_card: Array  # then a child gains only by splitting it


class Changes(NamedTuple):
    """A copy of each line for each of its tests, with that test dropped, turned round, or moved."""

    owners: Array
    shorter: Lines
    siblings: Lines
    shifted: Lines


def changes_to(lines: Lines, vocabulary: Vocabulary, generator: np.random.Generator) -> Changes:
    owners, turns = np.nonzero(lines.tests != NO_TEST)
    tests = lines.tests[owners, turns]
    shifts = generator.integers(-LONGEST_SHIFT, LONGEST_SHIFT, len(owners))
    moved = tests + np.where(vocabulary.is_ramp(tests), 1, VARIANTS) * (shifts + (shifts >= 0))
    moved = np.minimum(np.maximum(moved, 0), len(vocabulary.tests.costs) - 1)
    can_move = (vocabulary.tests.topics[moved] == vocabulary.tests.topics[tests]) & (
        vocabulary.tests.costs[moved] < np.inf
    )
    others = np.full(len(tests), NO_TEST), vocabulary.tests.siblings[tests], np.where(can_move, moved, tests)
    copies = lines.tests[None, owners].repeat(len(others), axis=0)
    copies[:, np.arange(len(owners)), turns] = others
    return Changes(owners, *(Lines(changed, lines.labels[owners]) for changed in in_order(copies)))


def best_children(parents: Lines, gains: Array, tests: Array, n_children: int) -> Lines:
    best = np.argsort(-gains, axis=1, kind="stable")[:, :n_children]
    added = tests[np.arange(len(best))[:, None], best]
    owners, ranks = np.nonzero(added != NO_TEST)
    children = parents.take(owners)
    children.tests[:, -1] = added[owners, ranks]
    return Lines(in_order(children.tests), children.labels)


class Proposer:
    """For one step from one card. With no parents but the roots, every line has one test."""

    def __init__(
        self, problem: CardProblem, current: FittedCard, generator: np.random.Generator, sharer: Sharer
    ) -> None:
        self.problem = problem
        self.current = current
        self.generator = generator
        self.sharer = sharer
        self.vocabulary = problem.rows.vocabulary
        scores = newton.scores_of(current.design, current.card.coefficients, problem.rows.n_scores)
        self.derivatives: Derivatives = problem.rows.derivatives(current.patterns, scores)
        self.own = current.card.lines.take(slice(problem.n_fixed, None))
        self.n_lines = len(current.card.coefficients)
        self.redrawn = self._redrawn()

    def _removed(self, parents: ParentLines) -> Array:
        """`[parent, pattern]`: the score of the lines to be replaced, less what the intercept would take over."""
        card = self.current.card
        labels = parents.lines.labels
        coefficients = parents.replaced * card.coefficients
        coefficients[np.arange(len(labels)), labels] = (
            -(coefficients * card.hessian[labels]).sum(axis=1) / card.hessian[labels, labels]
        )
        return coefficients.astype(np.float32) @ self.current.patterns.terms

    def scan(self, parents: ParentLines, limits: ScanLimits, most_conditions: int) -> tuple[Array, Array]:
        """`[parent, N_KINDS * turn + kind]`: the gain of the best test to add, and that test."""
        vocabulary = self.vocabulary
        tests, labels = parents.lines
        arrays = Parents(
            covers=self.problem.rows.covers(tests),
            first_tests=tests[:, 0].copy(),
            labels=labels,
            features=parents.features,
            removed=self._removed(parents),
            room=most_conditions - vocabulary.line_sizes(tests),
            signs=np.sign(vocabulary.tests.signs[tests].sum(axis=1)),
            outside=np.where(parents.is_on_card, 0.0, self.current.fit.hessian.diagonal()[labels]),
        )
        gains = np.full((*parents.features.shape, N_KINDS), -np.inf)
        added = np.full(gains.shape, NO_TEST)

        def scan_part(part: slice) -> None:
            histogram = np.empty((vocabulary.first_bins[-1], 3))
            some = Parents(*(array[part] for array in arrays))
            best_tests(self.derivatives, vocabulary, some, limits, histogram, gains[part], added[part])

        self.sharer.share(scan_part, len(labels), len(self.problem.rows) * parents.features.shape[1])
        first_use_costs = vocabulary.first_use_costs.copy()
        first_use_costs[vocabulary.tests.topics[self.own.tests]] = 0
        gains -= first_use_costs[vocabulary.tests.topics[added]]
        shape = len(labels), N_KINDS * parents.features.shape[1]
        return gains.reshape(shape), added.reshape(shape)

    def roots(self, features: Array) -> ParentLines:
        """Empty lines, mostly for the classes with the most left to explain."""
        labels = np.arange(bool(self.problem.scores.pooled), self.problem.rows.n_scores)
        if len(labels) > MOST_ROOTS:
            missed = np.abs(self.derivatives.gradients).sum(axis=1)
            lots = missed[labels] * self.generator.random(len(labels))
            labels = labels[np.argsort(-lots, kind="stable")[:MOST_ROOTS]]
        replaced = np.zeros((len(labels), self.n_lines), bool)
        features = features[None].repeat(len(labels), axis=0)
        return ParentLines(self.problem.fixed.take(labels), features, replaced, np.ones(len(labels), bool))

    def _redrawn(self) -> ParentLines:
        """Roots that seek one cut or ramp in place of all the lines that an ordered feature has to itself."""
        tests, labels = self.own
        features = self.vocabulary.tests.features[tests[:, 0]]
        is_alone = (tests[:, 1:] == NO_TEST).all(axis=1) & (self.vocabulary.tests.topics[tests[:, 0]] == 2 * features)
        n_codes = np.diff(self.vocabulary.first_bins)[features] - 1
        lines = np.flatnonzero(is_alone & self.vocabulary.is_ordered[features] & (n_codes > 2))
        keys = features[lines] * self.problem.rows.n_scores + labels[lines]
        examples = np.unique(keys, return_index=True)[1]
        replaced = np.zeros((len(examples), self.n_lines), bool)
        replaced[:, self.problem.n_fixed + lines] = keys[examples, None] == keys
        waits = self.generator.random(len(examples)) * np.where(replaced[:, -1], NEWEST_FIRST, 1)
        chosen = np.argsort(waits, kind="stable")[:MOST_REDRAWN]
        examples = lines[examples[chosen]]
        roots = self.problem.fixed.take(labels[examples])
        return ParentLines(roots, features[examples, None], replaced[chosen], np.ones(len(chosen), bool))

    def _parents(self, changes: Changes, hopefuls: Lines, features: Array, n_parents: int) -> ParentLines:
        """As many parents as a step can afford: hopefuls first, and then the card's lines and their kin, by lot."""
        n_hopefuls = len(hopefuls.labels)
        n_own = len(self.own.labels)
        lines = joined(hopefuls, self.own, changes.shorter, changes.siblings)
        shorter = n_hopefuls + n_own + np.arange(len(changes.owners))
        siblings = shorter + len(shorter)
        replaced = np.zeros((len(lines.labels), self.n_lines), bool)
        replaced[shorter, self.problem.n_fixed + changes.owners] = True
        is_on_card = np.zeros(len(lines.labels), bool)
        is_on_card[n_hopefuls : n_hopefuls + n_own] = True
        # What is left of a line with one test is the intercept, and its opposite is on the card as much as it is.
        is_on_card[shorter] = is_on_card[siblings] = changes.shorter.tests[:, 0] == NO_TEST
        is_newest = np.concatenate([np.arange(n_own), changes.owners, changes.owners]) == n_own - 1
        waits = self.generator.random(len(is_newest)) * np.where(is_newest, NEWEST_FIRST, 1)
        waits = np.append(np.zeros(n_hopefuls), waits)
        roomy = np.flatnonzero(self.vocabulary.line_sizes(lines.tests) < self.problem.settings.max_conditions_per_rule)
        chosen = roomy[np.argsort(waits[roomy], kind="stable")[:n_parents]]
        features = features[None].repeat(len(chosen), axis=0)
        return ParentLines(lines.take(chosen), features, replaced[chosen], is_on_card[chosen])

    def _promising_features(self, root_gains: Array) -> Array:
        n_features = len(self.vocabulary.is_ordered)
        if n_features <= MOST_FEATURES:
            return np.arange(n_features)
        promise = root_gains.max(axis=0).reshape(-1, N_KINDS).max(axis=1).clip(min=1) * self.generator.random(
            n_features
        )
        promise[self.vocabulary.tests.features[self.own.tests[self.own.tests != NO_TEST]]] = np.inf
        return np.sort(np.argsort(-promise, kind="stable")[:MOST_FEATURES])

    def propose(self, hopefuls: Lines, n_parents: int, price: float) -> Lines:
        limits = ScanLimits(self.problem.ridge, self.problem.least_rows, price)
        most_conditions = self.problem.settings.max_conditions_per_rule

        def children(parents: ParentLines) -> Lines:
            return best_children(parents.lines, *self.scan(parents, limits, most_conditions), CHILDREN)

        roots = self.roots(np.arange(len(self.vocabulary.is_ordered)))
        gains, tests = self.scan(roots, limits, most_conditions)
        proposed = [hopefuls, best_children(roots.lines, gains, tests, ROOT_CHILDREN)]
        if len(self.redrawn.features):
            proposed.append(children(self.redrawn))
        changes = changes_to(self.own, self.vocabulary, self.generator)
        if n_parents:
            features = self._promising_features(gains)
            proposed.append(
                children(self._parents(changes, hopefuls.take(slice(HOPEFUL_PARENTS)), features, n_parents))
            )
        changed = joined(changes.shorter, changes.siblings, changes.shifted)
        lots = self.generator.permutation(len(changed.labels))
        return self._valid(joined(*proposed, changed.take(lots[: max(FEWEST_CHANGES, CHILDREN * n_parents)])))

    def _valid(self, lines: Lines) -> Lines:
        """Each line once. None is empty or too long, cuts its own ramp's attribute, or cannot be kept monotone."""
        vocabulary = self.vocabulary
        sizes = vocabulary.line_sizes(lines.tests)
        rises, falls = vocabulary.line_signs(lines.tests)
        features = vocabulary.tests.features[lines.tests]
        clashes = (features[:, 1:] == features[:, :1]) | vocabulary.is_ramp(lines.tests[:, 1:])
        is_valid = (sizes > 0) & (sizes <= self.problem.settings.max_conditions_per_rule) & ~(rises & falls)
        lines = lines.take(is_valid & ~(vocabulary.is_ramp(lines.tests[:, 0]) & clashes.any(axis=1)))
        keys = np.column_stack(lines)
        return lines.take(np.sort(np.unique(keys.view(f"V{keys.shape[1] * keys.itemsize}"), return_index=True)[1]))
