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
from pyweka_moea.learners.cards import histograms, selection, totals
from pyweka_moea.learners.cards.pool import PoolMaker
from pyweka_moea.learners.cards.problem import new_problem
from pyweka_moea.learners.cards.proposals import Parent, Proposer
from pyweka_moea.learners.cards.search import Quadratic
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.vocabulary import RAMP_HEIGHT, Kind, Line
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import NATS_PER_POINT, shares_of_a_range, whole_points

cases = pytest.mark.parametrize(("seed", "kind"), [(0, 2), (1, 2), (2, 3), (4, "normal"), (5, "poisson")])


def new_table(seed, kind, **options):
    """`kind` is a number of classes, or a family."""
    generator = np.random.default_rng(seed)
    if isinstance(kind, int):
        data = dataset(*mixed_table(seed, 300, kind), generator.integers(1, 4, 300))
        options |= {"monotone": {"height": 1, "count": -1} if seed == 1 else None, "class_weight": {"keep": 2}}
    else:
        X, y = mixed_table(seed, 300)
        data = from_table(X.assign(y=generator.poisson(1 + (y == "keep")).astype(float)))
        options |= {"family": kind}
    return new_problem(data, ScorecardSettings(**options)), generator


def every_test(vocabulary):
    for position, costs in enumerate(vocabulary.costs):
        for code in np.flatnonzero(np.isfinite(costs)).tolist():
            n_variants = min(vocabulary.bins.n_variants[position], 2 if code == len(costs) - 1 else 4)
            yield from (vocabulary.test_at(position, code, variant) for variant in range(n_variants))
        yield from (vocabulary.ramp_at(position, number) for number in range(len(vocabulary.ramps[position].ends)))


def random_lines(problem, generator, n_lines, kinds=tuple(Kind)):
    tests = sorted({problem.vocabulary.usual_form(t) for t in every_test(problem.vocabulary) if t.kind in kinds})
    chosen = generator.choice(len(tests), n_lines, replace=False)
    return tuple(Line(int(generator.integers(problem.rows.n_scores)), (tests[number],)) for number in chosen)


def terms_of(problem, test):
    """By the condition that the test would print, on a value from each row's bin; or by a ramp's two ends."""
    training, vocabulary = problem.rows.training, problem.vocabulary
    feature, codes = training.features[test.feature], training.codes[:, test.feature]
    if test.kind == Kind.RAMP:
        medians = vocabulary.ramps[test.feature].medians
        return np.interp(medians[codes], medians[list(test.codes)], [0, 1]) * (codes < feature.n_codes)
    (condition,) = vocabulary.conditions((test,))
    is_nominal = feature.edges is None
    values = np.append(np.arange(feature.n_codes), -1) if is_nominal else np.append(feature.edges[:-1], np.nan)
    return condition.holds(values[codes]).astype(float)


@cases
def test_the_best_child_is_the_best_of_all_tests(seed, kind):
    """The first parent has all the rows. The second is on the card. The third would replace the card's last line."""
    problem, generator = new_table(seed, kind)
    vocabulary, weights, least_rows = problem.vocabulary, problem.rows.training.weights, problem.least_rows
    lines = random_lines(problem, generator, 3, [Kind.CUT])
    card = problem.fitted(lines, np.zeros(problem.n_fixed + 3))
    design = problem.design(lines)
    by_row = newton.derivatives(design, problem.rows.targets, card.coefficients)
    parents = [Parent(Line(0, ())), Parent(lines[0]), Parent(lines[1], (2,), is_on_card=False)]
    scan = Proposer(problem, card, design.terms, by_row, 0.5, generator).scan(parents, np.ones((3, 5), bool))

    expected, ridge = np.full(scan.gains.shape, -np.inf), problem.rows.ridge
    for test in every_test(vocabulary):
        terms, is_ramp = terms_of(problem, test), test.kind == Kind.RAMP
        np.testing.assert_allclose(problem.rows.terms((test,)), terms * (RAMP_HEIGHT if is_ramp else 1), atol=1e-5)
        has_value = problem.rows.training.codes[:, test.feature] < vocabulary.features[test.feature].n_codes
        for number, (line, replaced, is_on_card) in enumerate(parents):
            gradients, hessians = by_row.gradients[line.score].astype(float), by_row.hessians[line.score].astype(float)
            if replaced:
                removed = card.coefficients[-1] * design.terms[-1]
                gradients -= hessians * (removed - hessians @ removed / (hessians.sum() + ridge))
            inside = terms_of(problem, *line.tests) if line.tests else np.ones(len(terms))
            child, among = terms * inside, inside * (has_value | (test.kind == Kind.MISSING))
            if (is_ramp and line.tests) or (test.or_missing and not line.tests):
                continue
            if is_ramp:
                centred = (child - hessians @ child / (hessians @ among)) * among
                gradient, stiffness = gradients @ centred, hessians @ centred**2 + ridge / RAMP_HEIGHT**2
            elif min(weights @ (child * among), weights @ ((1 - child) * among)) >= least_rows:
                adjusting = hessians @ inside + ridge + (0 if is_on_card else hessians.sum())
                gradient, stiffness = gradients @ child, hessians @ child - (hessians @ child) ** 2 / adjusting + ridge
            else:
                continue
            if all(sign * gradient <= 0 for sign in problem.signs(Line(0, (*line.tests, test)))):
                gain = gradient**2 / (2 * (stiffness + (0 if is_ramp else histograms.STIFFENING * abs(gradient))))
                place = number, test.feature, histograms.RAMP if is_ramp else int(test.is_negated)
                expected[place] = max(expected[place], gain - vocabulary.cost(test) - 0.5 * (test.size - 1))
    assert np.isfinite(expected).sum() > 10
    np.testing.assert_allclose(scan.gains, expected, atol=2e-3)


def test_cuts_are_added_where_the_steps_are():
    levels = np.repeat([0.0, 3.0, 1.0, 1.5], [4, 5, 6, 3])
    histogram, is_cut = np.column_stack([-20 * levels, np.full((18, 2), 20.0)]), np.zeros(18, bool)
    limits = histograms.Limits(1.0, 10.0, 0.0, 1.0)
    assert [histograms.add_best_cut(histogram, np.zeros(18), is_cut, 0, limits) for _ in range(3)] == [4, 9, 15]
    assert histograms.add_best_cut(histogram, np.zeros(18), np.zeros(18, bool), -1, limits) == 9


def quadratic_pool(seed, kind, n_lines, kinds=tuple(Kind)):
    problem, generator = new_table(seed, kind)
    lines = random_lines(problem, generator, n_lines, kinds)
    guess = np.append(problem.fitted((), np.zeros(problem.n_fixed)).coefficients, np.zeros(n_lines))
    loss = Quadratic.at(newton.expansion(problem.design(lines), problem.rows.targets, guess), problem.n_fixed, None)
    prices = selection.Prices(0.05 * np.arange(6.0), 0.1 * np.arange(6.0), 0.1, 10.0, 5)
    return problem, lines, PoolMaker(problem).pool(lines), prices, loss


def plain_price(problem, lines, pool, prices, coefficients):
    """From the printed meaning of each line."""
    on = np.flatnonzero(coefficients)
    chosen = [(lines[n].score, lines[n].tests[0], coefficients[n]) for n in on]
    size = sum(test.size for _, test, _ in chosen)
    if size > prices.most_size or pool.clashes[np.ix_(on, on)].any():
        return np.inf
    price = prices.by_length[size] + prices.luck * pool.costs[on].sum()
    price += (
        prices.luck * prices.by_attributes[len({(test.feature, test.kind == Kind.MISSING) for _, test, _ in chosen})]
    )
    for score, feature in {(score, test.feature) for score, test, _ in chosen if test.kind <= Kind.RAMP}:
        own = [(t, b) for s, t, b in chosen if (s, t.feature) == (score, feature) and t.kind <= Kind.RAMP]
        rises = np.diff(sum(b * problem.vocabulary.heights(test)[:-1].astype(float) for test, b in own))
        rises = np.sign(rises[np.abs(rises) > 1e-9])
        if (rises * problem.vocabulary.bins.directions[feature] < 0).any():
            return np.inf
        price += prices.per_turn * max(0, np.count_nonzero(np.diff(rises)) - 1)
    return price


@cases
def test_the_selection_is_as_good_as_the_best_of_all_subsets(seed, kind):
    problem, lines, pool, prices, loss = quadratic_pool(seed, kind, 9)

    def total(is_on):
        coefficients = np.zeros(9)
        coefficients[is_on] = np.linalg.solve(loss.hessian[np.ix_(is_on, is_on)], loss.pulls[is_on])
        return plain_price(problem, lines, pool, prices, coefficients) - loss.pulls @ coefficients / 2, coefficients

    sweeps = selection.Sweeps.of(loss.hessian, loss.pulls)
    selection.select(pool, prices, sweeps, 0, True)
    found, coefficients = total(sweeps.is_on)
    assert sweeps.is_on.any()
    np.testing.assert_allclose(sweeps.pulls[:-1] * sweeps.is_on, coefficients, atol=1e-8)
    assert found < min(total(np.array(is_on))[0] for is_on in itertools.product([False, True], repeat=9)) + 0.1


@pytest.mark.parametrize(("seed", "kind"), [(0, 2), (1, 2), (4, "normal")])
def test_whole_points_within_a_total_are_the_best_of_all(seed, kind):
    problem, lines, pool, prices, loss = quadratic_pool(seed, kind, 5, [Kind.CUT, Kind.LABELS])

    def span(points):
        """Over each attribute's bins, from the rows themselves."""
        by_attribute = {}
        for line, own in zip(lines, points, strict=True):
            index = problem.vocabulary.features[line.tests[0].feature].index
            by_attribute[index] = by_attribute.get(index, 0) + own * problem.rows.terms(line.tests)
        return sum(map(np.ptp, by_attribute.values()))

    def total(points):
        gain = max(0, loss.pulls @ points) ** 2 / max(2 * points @ loss.hessian @ points, 1e-9)
        return plain_price(problem, lines, pool, prices, points) + totals.NATS_PER_POINT * span(points) - gain

    cells = totals.cells_of(problem.vocabulary, lines)
    space = totals.Points(loss.hessian, loss.pulls, 3, 3, *cells, np.zeros(5), np.zeros(5, bool))
    found = totals.best_points(
        pool, prices, space, np.linalg.solve(loss.hessian, loss.pulls) * ~pool.clashes.any(axis=0)
    )
    others = (np.array(p, float) for p in itertools.product(range(-3, 4), repeat=5) if span(p) <= 3)
    assert 0 < span(found) <= 3
    assert total(found) < min(map(total, others)) + 0.02


@pytest.mark.parametrize("seed", range(3))
def test_whole_points_come_close_to_the_best_of_all(seed):
    problem, generator = new_table(2 * seed, 2)
    design, targets = problem.design(random_lines(problem, generator, 4, [Kind.CUT])), problem.rows.targets

    def loss(points):
        basis = np.zeros((5, 2))
        basis[0, 0], basis[1:, 1] = 1, points
        return newton.fit(design._replace(basis=basis), targets, np.zeros(5), 1e-3).loss

    points, scale = whole_points(
        design, targets, newton.fit(design, targets, np.zeros(5)), np.full(4, -2), np.full(4, 2)
    )
    assert scale > 0 and np.abs(points).max() <= 2
    others = (p for p in itertools.product(range(-2, 3), repeat=4) if p > (0, 0, 0, 0))  # the scale takes the sign
    assert loss(points) < min(map(loss, others)) + 0.05 + NATS_PER_POINT


def test_a_tables_lines_share_its_range():
    steps, labels = np.triu(np.ones((3, 4)), 1), np.eye(3, 4)
    assert shares_of_a_range(steps, np.array([1.0, 2.0, 2.0]), 10).tolist() == [2, 4, 4]
    assert shares_of_a_range(steps, np.array([1.0, 1.0, -2.0]), 10).tolist() == [5, 5, 10]
    assert shares_of_a_range(labels, np.array([3.0, 1.5, -2.0]), 5).tolist() == [3, 2, 2]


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
