"""Each kernel of the rule-list search beside a slow, obvious twin. A twin's rule is a list of (feature, kind, code)."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import dataset, mixed_table

from pyweka_moea.encoding.training import prepare
from pyweka_moea.families.objectives.registry import LABEL_OBJECTIVES
from pyweka_moea.families.registry import SCALAR_FAMILIES
from pyweka_moea.learners.lists import rows as rows_module
from pyweka_moea.learners.lists.bands import BandProblem
from pyweka_moea.learners.lists.best_clause import ANY, ClauseRequest, best_clause, gain_bound
from pyweka_moea.learners.lists.classes import class_problem
from pyweka_moea.learners.lists.conditions import (
    AT_LEAST,
    BELOW,
    IS,
    IS_NOT,
    MISSING,
    PRESENT,
    clause_cover,
    packed,
    unpacked,
)
from pyweka_moea.learners.lists.fitting import Aim, fit_rule, new_workspace
from pyweka_moea.learners.lists.placing import best_place
from pyweka_moea.learners.lists.problem import Solution
from pyweka_moea.learners.lists.scoring import LABELS, MEANS, RATES
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import (
    NOWHERE,
    OLD,
    TRIAL,
    load,
    new_state,
    put_in,
    refresh_cover,
    take_out,
)
from pyweka_moea.learners.steering import steered_training

every_case = pytest.mark.parametrize(
    ("objective", "seed"), [("accuracy", 0), ("mcc", 1), ("log_loss", 2), ("normal", 3), ("poisson", 4)]
)


def allows(clause, codes, n_codes):
    named = {kind: [code for _, k, code in clause if k == kind] for kind in range(6)}
    inside = (codes >= min(named[AT_LEAST], default=0)) & (codes < min(named[BELOW], default=n_codes))
    inside &= ~np.isin(codes, named[IS_NOT]) & (np.isin(codes, named[IS]) | (not named[IS]))
    if named[MISSING]:
        return (codes == n_codes) | (inside & (len(clause) > 1))
    return inside


def all_clauses(feature, n_codes, is_numeric):
    if is_numeric:
        lows, highs = ([[]] + [[(feature, kind, c)] for c in range(1, n_codes)] for kind in (AT_LEAST, BELOW))
        tests = [low + high for low in lows for high in highs if not (low and high and low[0][2] >= high[0][2])][1:]
    else:
        sets = [s for n in range(1, n_codes // 2 + 1) for s in itertools.combinations(range(n_codes), n)]
        tests = [[(feature, kind, code) for code in codes] for codes in sets for kind in (IS, IS_NOT)]
    missing = [(feature, MISSING, 0)]
    return [*tests, *(test + missing for test in tests), missing, [(feature, PRESENT, 0)]]


class Twin:
    """A list that works everything out afresh, and the kernels' state that should agree with it."""

    def __init__(self, objective, seed, min_coverage=0.0):
        self.generator = np.random.default_rng(seed)
        X, y = mixed_table(seed, 130)
        X["height"] = X["height"].round()
        X["planted"] = X["planted"].dt.year
        settings = RuleListSettings(objective=objective, class_weight={"keep": 2.0}, min_coverage=min_coverage)
        if objective in SCALAR_FAMILIES:
            settings = RuleListSettings(family=objective, min_coverage=min_coverage)
            y = pd.Series(self.generator.poisson(y.cat.codes**2).astype(float), name="claims")
        settings.weighting = "counts"
        self.training, steering = steered_training(dataset(X, y, self.generator.random(130) + 1), settings)
        problem = (class_problem if self.training.schema.has_classes else BandProblem)(
            self.training, steering, settings
        )
        blank = problem.blank.genome
        mixed = Solution(blank.genome._replace(labels=np.arange(3)), self.generator.random((3, 3)) * 20, 0.0)
        self.scoring = problem.scoring(mixed)
        self.rows = problem.rows
        self.statistics = self.training.family.statistics(self.training.outcomes)
        if objective in SCALAR_FAMILIES:
            self.statistics = np.column_stack([problem.denoised, problem.exposures])
        self.clauses = [all_clauses(f, n, self.rows.is_numeric[f]) for f, n in enumerate(self.rows.n_codes)]
        self.state = new_state(self.rows, self.scoring, problem.limits, 40)
        self.rules = [([], blank.genome.labels[0])]
        load(self.state, blank.genome)

    def covers(self, rule):
        met = np.ones(len(self.rows.weights), bool)
        for feature, clause in itertools.groupby(rule, lambda condition: condition[0]):
            met &= allows(list(clause), self.rows.codes[:, feature], self.rows.n_codes[feature])
        return met

    def deciding(self, rules):
        return np.argmax([self.covers(rule) for rule, _ in rules], axis=0)

    def sums(self, rules):
        return np.eye(len(rules))[self.deciding(rules)].T @ self.statistics

    def decided(self, rules):
        return np.bincount(self.deciding(rules), self.rows.weights, len(rules))

    def values(self, rules):
        """[rule, column]: the score of one unit of each sum."""
        if self.scoring.kind == LABELS:
            return self.scoring.gain[[label for _, label in rules]]
        if self.scoring.kind in (MEANS, RATES):
            means = np.divide(*(self.sums(rules) + self.scoring.prior).T)
            return np.column_stack([means, -(means**2) / 2] if self.scoring.kind == MEANS else [np.log(means), -means])
        odds = (self.sums(rules) + self.scoring.prior) * self.training.class_weights
        return np.log(odds / odds.sum(axis=1, keepdims=True)) * self.training.class_weights

    def score(self, rules):
        return (self.sums(rules) * self.values(rules)).sum()

    def random_trial(self):
        features = self.generator.choice(5, self.generator.integers(1, 3), replace=False)
        rule = [c for f in features for c in self.clauses[f][self.generator.integers(len(self.clauses[f]))]]
        self.state.rules[TRIAL, : len(rule)] = [packed(*map(int, condition)) for condition in rule]
        self.state.size[TRIAL] = len(rule)
        self.state.label[TRIAL] = self.generator.integers(len(self.scoring.prior))
        refresh_cover(self.state, TRIAL)
        return rule, self.state.label[TRIAL]

    def written(self, slot):
        return [unpacked(c) for c in self.state.rules[slot, : self.state.size[slot]].tolist()], self.state.label[slot]

    def insert_any(self):
        place = int(self.generator.integers(len(self.rules)))
        self.rules.insert(place, self.random_trial())
        put_in(self.state, TRIAL, place)

    def with_rule(self, rule, place):
        return [*self.rules[:place], rule, *self.rules[place:]]


@every_case
def test_putting_in_and_taking_out_keep_every_rows_rule_and_every_sum(objective, seed):
    twin = Twin(objective, seed)
    for _ in range(80):
        if len(twin.rules) > twin.generator.integers(2, 12):
            place = int(twin.generator.integers(len(twin.rules) - 1))
            take_out(twin.state, place, OLD)
            assert twin.written(OLD) == twin.rules.pop(place)
        else:
            twin.insert_any()
        state = twin.state
        slots = twin.state.order[: len(twin.rules)]
        assert [twin.written(slot) for slot in slots] == twin.rules
        np.testing.assert_array_equal(state.place[state.owner], twin.deciding(twin.rules))
        np.testing.assert_allclose(state.sums[slots], twin.sums(twin.rules), atol=1e-9)
        np.testing.assert_allclose(state.decided[slots], twin.decided(twin.rules), atol=1e-9)
        assert state.uses.tolist() == [sum(c[0] == f for rule, _ in twin.rules for c in rule) for f in range(5)]


@every_case
@pytest.mark.parametrize("min_coverage", [0.0, 15.0])
def test_the_best_place_is_the_best_of_all(objective, seed, min_coverage):
    twin = Twin(objective, seed, min_coverage)
    n_placed = 0
    for _ in range(8):
        twin.insert_any()
        for early in (True, False, True):
            trial = twin.random_trial()
            gains = {}
            for place in range(len(twin.rules)):
                if twin.decided(twin.with_rule(trial, place))[place] >= max(min_coverage, 1e-9):
                    gains[place] = twin.score(twin.with_rule(trial, place)) - twin.score(twin.rules)
            gained, place = best_place(twin.state, TRIAL, 0, len(twin.rules) - 1, early)
            assert gained == pytest.approx(max(gains.values(), default=-np.inf), abs=1e-7)
            if gains:
                assert place == (min if early else max)(p for p, gain in gains.items() if gain > gained - 1e-7)
                n_placed += 1
    assert n_placed > 10


@every_case
def test_no_change_of_one_clause_improves_a_fitted_rule(objective, seed):
    """By likelihood, that is with each rule's probabilities held where the fit leaves them."""
    twin = Twin(objective, seed)
    price = 0.5
    n_checked = 0
    for _ in range(12):
        twin.insert_any()
        place = int(twin.generator.integers(len(twin.rules)))
        start = twin.random_trial()
        won = fit_rule(twin.state, new_workspace(twin.state), Aim(place, price, 64, 99, NOWHERE, 0.0))
        rule, label = twin.written(TRIAL)
        values = twin.values(twin.with_rule((rule, label), place))
        now = twin.deciding(twin.rules)
        gains = ((values[place] - values[now + (now >= place)]) * twin.statistics).sum(axis=1)
        gains *= now >= place
        assert won == pytest.approx(gains[twin.covers(rule)].clip(min=0).sum())
        if won == 0:
            continue
        n_checked += rule != start[0]
        reached = gains[twin.covers(rule)].sum() - price * len(rule)
        for feature, clauses in enumerate(twin.clauses):
            others = [condition for condition in rule if condition[0] != feature]
            for rival in (others + clause for clause in [[], *clauses]):
                assert gains[twin.covers(rival)].sum() - price * len(rival) <= reached + 1e-6
    assert n_checked > 2


def test_a_growing_rule_keeps_its_seed_row_and_its_room():
    twin = Twin("accuracy", 3)
    for seed in np.flatnonzero(twin.training.labels > 0)[::3]:
        twin.state.size[TRIAL] = 0
        twin.state.label[TRIAL] = twin.training.labels[seed]
        fit_rule(twin.state, new_workspace(twin.state), Aim(0, 0.1, 3, 12, int(seed), 2.0))
        assert 0 < len(twin.written(TRIAL)[0]) <= 3
        assert twin.covers(twin.written(TRIAL)[0])[seed]


@pytest.mark.parametrize("kind", ["numeric", "nominal", "beside special codes", "special codes"])
def test_the_best_clause_is_the_best_of_all(kind):
    is_numeric = kind in ("numeric", "beside special codes")
    clauses = all_clauses(0, 7, is_numeric)
    if kind == "beside special codes":
        clauses = [clause for clause in clauses if clause[-1][1] not in (MISSING, PRESENT)]
    if kind == "special codes":
        sets = [[(0, IS, code) for code in s] for n in range(1, 7) for s in itertools.combinations(range(1, 7), n)]
        clauses = [*sets, *(clause + clauses[-2] for clause in sets), *clauses[-2:]]
    generator = np.random.default_rng(0)
    out = np.zeros(192, np.int64)
    rows = Twin("accuracy", 0).rows._replace(
        is_numeric=np.array([is_numeric]),
        is_special=np.array([kind == "special codes"]),
        has_missing=np.array([kind != "beside special codes"]),
    )
    options = [(clause, allows(clause, np.arange(8), 7)) for clause in clauses]
    for _ in range(300):
        gains = generator.normal(size=8)
        price = generator.random()
        room, keep, side = map(int, generator.integers([1, ANY, -1], [5, 8, 2]))
        if (
            room in (2, 3) or kind == "special codes" and room == 4
        ):  # with little room, "or missing" is taken whenever it pays, though a rival may pay more
            gains[7] = -abs(gains[7])
        barred = {1: BELOW, -1: AT_LEAST}.get(side)
        values = {
            frozenset(clause): gains[allowed].sum() - price * len(clause)
            for clause, allowed in options
            if len(clause) <= room and (keep == ANY or allowed[keep]) and all(c[1] != barred for c in clause)
        }
        value, length = best_clause(rows, gains, ClauseRequest(0, price, room, keep, side), out)
        assert value == pytest.approx(max(values.values(), default=-np.inf))
        assert not values or value == pytest.approx(values[frozenset(map(unpacked, out[:length].tolist()))])
        assert value + price <= gain_bound(gains, is_numeric) + 1e-9


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy", "roc_area", "mcc"])
def test_the_gain_matrix_is_the_gradient_of_the_objective(name):
    generator = np.random.default_rng(0)
    for n_classes in (2, 3, 5):
        objective = LABEL_OBJECTIVES[name](np.ones(n_classes))
        confusion = generator.random((n_classes, n_classes)) * 50 + 30 * np.eye(n_classes)
        gain = objective.gain(confusion.sum(axis=1), confusion)
        gradient = np.zeros((n_classes, n_classes))
        for actual, predicted in np.ndindex(gradient.shape):
            moved = confusion.copy()
            moved[actual, actual] -= 1e-4
            moved[actual, predicted] += 1e-4
            gradient[actual, predicted] = objective.of_confusion(moved) - objective.of_confusion(confusion)
        mean_mistake = confusion.sum(axis=1) @ gradient.sum(axis=1) / confusion.sum() / (n_classes - 1)
        np.testing.assert_allclose(gain.diagonal()[:, None] - gain, gradient / mean_mistake, atol=1e-4)


def test_features_with_too_many_codes_for_bitsets_cover_the_same_rows():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"town": generator.integers(700, size=3000).astype(str), "x": generator.random(3000).round(3)})
    y = pd.Series(generator.choice(list("ab"), 3000), name="y")
    rows = rows_module.new_rows(prepare(dataset(X.mask(generator.random(X.shape) < 0.1), y), None))
    assert rows.n_codes.min() > rows_module.MOST_SETS
    out = np.empty_like(rows.everyone)
    missing = (0, MISSING, 0)
    for clause in ([(0, IS, 0), (0, IS, 77), missing], [(0, IS_NOT, 600)], [(1, AT_LEAST, 9), (1, BELOW, 600)]):
        clause_cover(rows, np.array([packed(*condition) for condition in clause]), out, out.copy())
        feature = clause[0][0]
        covered = np.unpackbits(out.view(np.uint8), count=len(rows.weights), bitorder="little")
        np.testing.assert_array_equal(covered, allows(clause, rows.codes[:, feature], rows.n_codes[feature]))
