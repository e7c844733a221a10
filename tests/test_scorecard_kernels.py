"""The scorecard search's kernels and arithmetic, against slow and obvious twins."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import arff, dataset, mixed_table

from pyweka_moea.encoding.round_cuts import roundest
from pyweka_moea.formats.frames import from_table
from pyweka_moea.learners.cards import kernels
from pyweka_moea.learners.cards.moves import NOTHING, made, priced_moves
from pyweka_moea.learners.cards.problem import Lines, joined, new_problem
from pyweka_moea.learners.cards.proposals import ParentLines, Proposer
from pyweka_moea.learners.cards.rows import Sharer
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.vocabulary import NO_TEST, VARIANTS, in_order
from pyweka_moea.learners.cards.wording import CardDecoder
from pyweka_moea.learners.steering import steered_training
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import NATS_PER_POINT, whole_points

cases = pytest.mark.parametrize(("seed", "kind"), [(0, 2), (1, 2), (2, 3), (3, 5), (4, "normal"), (5, "poisson")])


def usable_tests(problem):
    return np.flatnonzero(np.isfinite(problem.rows.vocabulary.tests.costs[:-1]))


def random_lines(problem, generator, n_lines, n_tests):
    """Every other line has a ramp."""
    usable = usable_tests(problem)
    is_ramp = problem.rows.vocabulary.is_ramp(usable)
    tests = np.full((n_lines, 3), NO_TEST)
    tests[:, :n_tests] = generator.choice(usable[~is_ramp], (n_lines, n_tests))
    if is_ramp.any():
        tests[1::2, 0] = generator.choice(usable[is_ramp], n_lines // 2)
    return Lines(in_order(tests), generator.integers(problem.rows.n_scores, size=n_lines))


def random_card(seed, kind, n_rows=300, slopes=True):
    """`kind` is a number of classes, or a family."""
    generator = np.random.default_rng(seed)
    if isinstance(kind, int):
        data = dataset(*mixed_table(seed, n_rows, kind), generator.integers(1, 4, n_rows))
        options = {"monotone": {"height": 1, "count": -1} if seed == 1 else None, "class_weight": {"keep": 2}}
    else:
        X, y = mixed_table(seed, n_rows)
        data = from_table(X.assign(y=generator.poisson(1 + (y == "keep")).astype(float)))
        options = {"family": kind}
    settings = ScorecardSettings(slopes=slopes, **options)
    problem = new_problem(*steered_training(data, settings), settings)
    lines = joined(problem.fixed, random_lines(problem, generator, 4, 1))
    return problem, problem.fitted(lines, np.zeros(len(lines.labels))), generator


def terms_of(problem, tests):
    """By the conditions that the line would print, on a value from each row's bin; and by its ramp's two ends."""
    training, vocabulary = problem.rows.training, problem.rows.vocabulary
    terms = np.ones(len(problem.rows))
    for test in (int(test) for test in tests if test != NO_TEST):
        position = vocabulary.tests.features[test]
        feature, codes = training.features[position], training.codes[:, position]
        if vocabulary.is_ramp(test):
            medians = vocabulary.ramps.medians[vocabulary.first_bins[position] + codes]
            terms *= np.interp(medians, vocabulary.ramp_ends(test), [0, 1]) * (codes < feature.n_codes)
        else:
            (condition,) = CardDecoder(problem.rows).conditions((test,))
            is_nominal = feature.edges is None
            values = np.append(np.arange(feature.n_codes), -1) if is_nominal else np.append(feature.edges[:-1], np.nan)
            terms *= condition.holds(values[codes])
    return terms


@cases
@pytest.mark.parametrize("slopes", [False, True])
def test_patterns_and_the_sums_of_lines(seed, kind, slopes):
    problem, current, generator = random_card(seed, kind, slopes=slopes)
    rows, lines = problem.rows, random_lines(problem, generator, 40, 3)
    terms, patterns = np.array([terms_of(problem, tests) for tests in lines.tests]), rows.patterns(lines.tests)
    np.testing.assert_allclose(patterns.terms[:, patterns.of_row], terms, atol=1e-6)
    assert patterns.terms.shape[1] == (len(rows) if slopes else np.unique(terms, axis=1).shape[1])
    masses = rows.targets.weights
    np.testing.assert_allclose(patterns.targets.weights, np.bincount(patterns.of_row, masses), rtol=1e-5)

    given, groups = Proposer(problem, current, generator, Sharer(1)).derivatives, current.patterns.of_row
    sums, totals = np.zeros((40, groups.max() + 1), np.float32), np.empty((40, kernels.N_TOTALS))
    first_tests = lines.tests[:, 0].copy()
    kernels.sum_lines(given, rows.vocabulary, rows.covers(lines.tests), first_tests, lines.labels, sums, sums.copy(), totals)
    np.testing.assert_allclose(sums, [np.bincount(groups, masses * line) for line in terms], rtol=1e-5, atol=1e-6)
    by_score = [one[lines.labels] for one in (given.gradients, given.hessians)]
    columns = zip([*by_score, rows.training.weights, masses, masses], [1, 2, 1, 1, 2], strict=True)
    order = [kernels.GRADIENT, kernels.HESSIAN, kernels.WEIGHT, kernels.MASS, kernels.SQUARED_MASS]
    expected = [(amounts * terms**power).sum(axis=1) for amounts, power in columns]
    np.testing.assert_allclose(totals.T[order], expected, atol=1e-6)


@cases
def test_the_best_child_is_the_best_of_all_tests(seed, kind):
    """The first parent is on the card. The second would replace the card's last line."""
    problem, current, generator = random_card(seed, kind)
    training, vocabulary, limits = problem.rows.training, problem.rows.vocabulary, kernels.ScanLimits(2.0, 10.0, 0.5)
    weights = training.weights
    table, card = vocabulary.tests, current.card
    parents = random_lines(problem, generator, 3, 1).take(np.array([seed % 2, 2]))
    replaced = np.outer([0, 1], np.arange(len(card.coefficients)) == len(card.coefficients) - 1) > 0
    proposer = Proposer(problem, current, generator, Sharer(1))
    parent_lines = ParentLines(parents, np.tile(np.arange(5), (2, 1)), replaced, np.array([True, False]))
    gains, best = proposer.scan(parent_lines, limits, 3)

    tests = usable_tests(problem)
    own_terms, expected = [terms_of(problem, [test]) for test in tests], np.full(gains.shape, -np.inf)
    first_use_costs = vocabulary.first_use_costs.copy()
    first_use_costs[table.topics[card.lines.tests]] = 0
    for parent, (line, label) in enumerate(zip(*parents, strict=True)):
        gradients, hessians = (one[label].astype(float) for one in proposer.derivatives[4:6])
        inside = terms_of(problem, line)
        taken_over = card.hessian[label, -1] / card.hessian[label, label]
        gradients -= parent * hessians * card.coefficients[-1] * (terms_of(problem, card.lines.tests[-1]) - taken_over)
        reference = hessians @ inside**2 + limits.ridge + parent * card.hessian[label, label]
        for test, terms in zip(tests, own_terms, strict=True):
            child, is_ramp = terms * inside, vocabulary.is_ramp(test)
            feature = table.features[test]
            present = inside * (training.codes[:, feature] < training.features[feature].n_codes)
            among = inside if table.topics[test] % 2 else present  # both sides need rows that have a value
            if min(weights @ (terms * among), weights @ ((1 - terms) * among)) < limits.least_rows:
                continue
            gradient = gradients @ child
            is_allowed = table.sizes[[test, *line]].sum() <= 3 and weights @ (inside - child) >= limits.least_rows
            is_allowed &= table.sizes[test] == 1 or is_ramp or (inside > present).any()
            if is_allowed and (table.signs[[test, *line]] * gradient <= 0).all():
                stiffness = hessians @ child**2 - (hessians @ (child * inside)) ** 2 / reference
                stiffness += limits.ridge * table.ridges[test] + kernels.STIFFENING * abs(gradient)
                gain = gradient**2 / (2 * stiffness) - table.costs[test] - limits.price * (table.sizes[test] - 1)
                place = parent, kernels.N_KINDS * feature + (kernels.RAMP if is_ramp else test % VARIANTS % 2)
                expected[place] = max(expected[place], gain)
    assert np.isfinite(expected).sum() > 5
    np.testing.assert_allclose(gains + first_use_costs[table.topics[best]], expected, atol=1e-4)


@pytest.mark.parametrize(("seed", "kind"), [(0, 2), (4, 2), (2, 3), (1, "normal"), (3, "poisson")])
def test_a_move_gains_what_it_promised_where_the_loss_is_nearly_quadratic(seed, kind):
    problem, current, generator = random_card(seed, kind, 1000)
    derivatives = Proposer(problem, current, generator, Sharer(1)).derivatives
    last_two = np.arange(len(current.card.coefficients))[None] >= len(current.card.coefficients) - 2
    moves = priced_moves(problem, current, derivatives, random_lines(problem, generator, 12, 2), last_two, Sharer(1))
    errors = np.full(moves.gains.shape, np.nan)
    for move in np.flatnonzero((np.abs(moves.gains) < 8) & (np.abs(moves.coefficients) < 1)):
        if (result := made(problem, moves, move)) and result.card.size == current.card.size + moves.growths.flat[move]:
            errors.flat[move] = abs(current.card.loss - result.card.loss - moves.gains.flat[move])
    assert np.isfinite(errors).sum() > 10
    assert np.nanmedian(errors[:, NOTHING]) < 0.1
    assert np.nanmedian(errors[:, NOTHING + 1 :]) < 0.35  # a dropped line moves the scores much further


@pytest.mark.parametrize("seed", range(4))
def test_whole_points_come_close_to_the_best_of_all(seed):
    _, (_, patterns, design, fit), _ = random_card(2 * seed, 2, slopes=False)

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


@pytest.mark.slow
def test_the_kernels_run_as_plain_python():
    script = f"""
from pyweka_moea import load
from pyweka_moea.learners.registry import learn, parse_learner
settings = parse_learner("scorecard --effort 0.01 --max-conditions 4 --validation 0")
print(*learn(load({str(arff("iris"))!r}), settings).front_)
"""
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    plain, compiled = (subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": off}) for off in "10")
    assert plain == compiled
    assert b"petal" in plain
