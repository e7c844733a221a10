"""The scorecard search's kernels and arithmetic, against slow and obvious twins."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import arff, dataset, mixed_table

from pyweka_moea.fitting import newton
from pyweka_moea.fitting.whole_points import NATS_PER_POINT, whole_points
from pyweka_moea.learners.cards import histograms
from pyweka_moea.learners.cards.moves import made, priced_moves
from pyweka_moea.learners.cards.problem import Lines, joined, new_problem
from pyweka_moea.learners.cards.proposals import ParentLines, Proposer
from pyweka_moea.learners.cards.rows import sum_by_group
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.sharing import Sharer
from pyweka_moea.learners.cards.vocabulary import NO_TEST, in_order
from pyweka_moea.learners.cards.wording import CardDecoder
from pyweka_moea.learners.steering import steered_training
from pyweka_moea.search.encoding.round_cuts import roundest

cases = pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 2), (2, 3), (3, 5)])


def random_lines(problem, generator, n_lines, n_tests):
    tests = np.full((n_lines, 3), NO_TEST)
    usable = np.flatnonzero(np.isfinite(problem.rows.vocabulary.costs[:-1]))
    tests[:, :n_tests] = generator.choice(usable, (n_lines, n_tests))
    return Lines(in_order(tests), generator.integers(problem.rows.n_scored, size=n_lines))


def random_card(seed, n_classes, n_rows=300):
    generator, (X, y) = np.random.default_rng(seed), mixed_table(seed, n_rows, n_classes)
    settings = ScorecardSettings(monotone={"height": 1, "count": -1} if seed == 1 else None, class_weight={"keep": 2})
    problem = new_problem(*steered_training(dataset(X, y, generator.integers(1, 4, n_rows)), settings), settings)
    lines = joined(problem.fixed, random_lines(problem, generator, 4, 1))
    return problem, problem.fitted(lines, np.zeros(len(lines.labels))), generator


def meets(problem, tests):
    """By the conditions that the line would print, on a value from each row's bin."""
    training, met = problem.rows.training, np.ones(len(problem.rows), bool)
    positions = {feature.index: position for position, feature in enumerate(training.features)}
    for (condition,) in (CardDecoder(problem.rows).conditions((int(test),)) for test in tests if test != NO_TEST):
        feature, codes = (
            training.features[positions[condition.attribute]],
            training.codes[:, positions[condition.attribute]],
        )
        is_nominal = feature.edges is None
        values = np.append(np.arange(feature.n_codes), -1) if is_nominal else np.append(feature.edges[:-1], np.nan)
        met &= condition.holds(values[codes])
    return met


@cases
def test_patterns_and_their_sums(seed, n_classes):
    problem, current, generator = random_card(seed, n_classes)
    rows, lines = problem.rows, random_lines(problem, generator, 40, 3)
    met, patterns = np.array([meets(problem, tests) for tests in lines.tests]), rows.patterns(lines.tests)
    np.testing.assert_array_equal(patterns.met[:, patterns.of_row], met)
    assert patterns.met.shape[1] == np.unique(met, axis=1).shape[1]
    np.testing.assert_allclose(patterns.targets.weights, np.bincount(patterns.of_row, rows.costs), rtol=1e-6)

    groups = current.patterns.of_row
    sums, totals = np.zeros((40, groups.max() + 1), np.float32), np.empty((40, 2))
    sum_by_group(rows.covers(lines.tests), lines.labels, groups, rows.amounts, sums, totals)
    np.testing.assert_allclose(sums, [np.bincount(groups, rows.costs * line) for line in met], rtol=1e-5)
    np.testing.assert_allclose(totals[:, 0], met @ rows.training.weights)
    np.testing.assert_allclose(totals[:, 1], (met & (rows.labels == lines.labels[:, None])) @ rows.costs)


@cases
def test_the_best_child_is_the_best_of_all_tests(seed, n_classes):
    problem, current, generator = random_card(seed, n_classes)
    rows, vocabulary, terms = problem.rows, problem.rows.vocabulary, histograms.ScanLimits(2.0, 10.0, 0.5)
    parents, last = random_lines(problem, generator, 2, 1), len(current.card.coefficients) - 1
    parent_lines, features = ParentLines(parents, np.array([-1, last]), np.array([True, False])), np.arange(5)
    gains, _ = Proposer(problem, 0, generator, Sharer(1)).scan(current, parent_lines, features, terms)
    tests = np.flatnonzero(np.isfinite(vocabulary.costs[:-1]))
    met, expected = [meets(problem, [test]) for test in tests], np.full(gains.shape, -np.inf)
    for parent, (line, label) in enumerate(zip(*parents, strict=True)):
        means, inside = current.fit.means[label, current.patterns.of_row].astype(float), meets(problem, line)
        gradients, hessians = rows.costs * ((rows.labels == label) - means), rows.costs * means * (1 - means)
        reference = hessians @ inside + terms.ridge + parent * current.fit.hessian[label, label]
        gradients += (
            parent * hessians * current.card.coefficients[last] * meets(problem, current.card.lines.tests[last])
        )
        for test, child in zip(tests, met & inside, strict=True):
            gradient, hessian, weights = gradients @ child, hessians @ child, rows.training.weights
            is_allowed = min(weights @ child, weights @ (inside & ~child)) >= terms.least_rows
            is_allowed &= vocabulary.sizes[[test, *line]].sum() <= 3
            if is_allowed and (vocabulary.signs[[test, *line]] * gradient >= 0).all():
                stiffness = hessian * (1 - hessian / reference) + terms.ridge + histograms.STIFFENING * abs(gradient)
                gain = (
                    gradient**2 / (2 * stiffness) - vocabulary.costs[test] - terms.price * (vocabulary.sizes[test] - 1)
                )
                place = parent, 2 * vocabulary.features[test] + test % 2
                expected[place] = max(expected[place], gain)
    assert np.isfinite(expected).sum() > 5
    np.testing.assert_allclose(gains, expected, atol=1e-6)


@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (4, 2), (2, 3)])
def test_a_move_gains_what_it_promised_where_the_loss_is_nearly_quadratic(seed, n_classes):
    problem, current, generator = random_card(seed, n_classes, 1000)
    moves = priced_moves(problem, current, random_lines(problem, generator, 12, 2), Sharer(1))
    errors = []
    for move in np.flatnonzero(np.abs(moves.gains) < 8):
        if (result := made(problem, moves, move)) and result.card.size == current.card.size + moves.growths.flat[move]:
            errors.append(abs(current.card.loss - result.card.loss - moves.gains.flat[move]))
    assert len(errors) > 10
    assert np.median(errors) < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_whole_points_come_close_to_the_best_of_all(seed):
    _, (_, patterns, design, fit), _ = random_card(2 * seed, 2)

    def loss(points):
        basis = np.zeros((5, 2))
        basis[0, 0], basis[1:, 1] = 1, points
        return newton.fit(design._replace(basis=basis), patterns.targets, np.zeros(5), 1e-4).loss

    points, scale = whole_points(design, patterns.targets, fit, np.full(4, -2), np.full(4, 2))
    assert scale > 0 and np.abs(points).max() <= 2
    others = (p for p in itertools.product(range(-2, 3), repeat=4) if p > (0, 0, 0, 0))  # the scale takes the sign
    assert loss(points) < min(map(loss, others)) + 0.05 + NATS_PER_POINT


def test_the_roundest_number_in_a_window():
    below, above = np.array([[2950.5, 3080], [0.231, 0.262], [26, 29], [-7.2, 3], [0.1, 0.3], [1e300, 2e300]]).T
    np.testing.assert_array_equal(roundest(below, above), [3000, 0.25, 28, 0, 0.2, np.nan])


def test_the_kernels_run_as_plain_python():
    script = f"""
from pyweka_moea import load
from pyweka_moea.learners.registry import learn, parse_learner
print(*learn(load({str(arff("iris"))!r}), parse_learner("scorecard --effort 0.01 --max-conditions 4")).front_)
"""
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    plain, compiled = (subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": off}) for off in "10")
    assert plain == compiled
    assert b"petal" in plain
