"""The worked examples use the paper's table: cuts 55, 56, 61, 63, 66, 70, and the values black, green, blue."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, dataset, mixed_table

from pyweka_moea import HiderClassifier, load
from pyweka_moea.encoding.training import Feature, prepare
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.hider import coverage, decoding
from pyweka_moea.learners.papers.hider.evolution import Rates, fitness_of
from pyweka_moea.learners.papers.hider.genes import interval_bins, interval_gene, new_genes
from pyweka_moea.learners.papers.hider.learn import new_population, new_problem
from pyweka_moea.learners.papers.hider.operators import cross_natural, mutate_natural

CUTS = [55, 56, 61, 63, 66, 70]
WEIGHT, EYES = Feature(0, 5, np.array(CUTS, float)), Feature(1, 3)
gene_of, bins_of = partial(interval_gene, n_bins=5), partial(interval_bins, n_bins=5)


def codes_of(feature, gene):
    return set(np.flatnonzero(decoding.allowed_codes(feature, np.array([gene]))))


def offspring(feature, one, other=None):
    genes, rng, found = new_genes([feature]), new_rng(np.random.default_rng(0)), set()
    for _ in range(300):
        child = np.array([one])
        mutate_natural(genes, child, 0, rng) if other is None else cross_natural(
            genes, np.array([one]), np.array([other]), child, rng
        )
        found.add(int(child[0]))
    return found


@pytest.mark.parametrize(
    ("feature", "parents", "expected"),
    [
        (EYES, [5], {1, 4, 7}),
        (EYES, [3], {1, 2, 7}),
        (EYES, [6, 3], {2, 7}),
        (EYES, [1, 3], {1, 3}),
        (EYES, [1, 6], {0, 2, 3, 4, 5, 7}),
        (WEIGHT, [14], {9, 13, 15, 19}),
        (WEIGHT, [5], {4, 10}),
        (WEIGHT, [5, 14], {4, 15}),
    ],
)
def test_the_papers_mutations_and_crossovers(feature, parents, expected):
    assert offspring(feature, *parents) == expected


def test_the_papers_numbering():
    assert [gene_of(CUTS.index(a), CUTS.index(b) - 1) for a, b in ((56, 63), (61, 66), (63, 66))] == [8, 14, 19]
    assert [tuple(np.add(bins_of(gene), 1)) for gene in (3, 20)] == [(1, 3), (4, 5)]
    row, column = bins_of(9)
    assert [gene_of(row, row), gene_of(row, 4), gene_of(0, column), gene_of(column, column)] == [7, 10, 4, 19]
    condition = decoding.condition_of(WEIGHT, decoding.allowed_codes(WEIGHT, [8]))
    assert (condition.low, condition.high) == (56, 63)


def test_the_papers_encoded_example_and_coverage():
    bin_of_64, blue = np.searchsorted(CUTS, 64, side="right") - 1, 2
    assert gene_of(bin_of_64, bin_of_64) == 19
    assert codes_of(EYES, 1) == {blue}
    intervals = [(first, last) for first in range(5) for last in range(first, 5)]
    inside = [gene_of(a, b) for a, b in intervals if set(range(a, b + 1)) <= codes_of(WEIGHT, 10)]
    assert inside == [7, 8, 9, 10, 13, 14, 15, 19, 20, 25]
    subsets = [m for m in range(1, 8) if codes_of(EYES, m) <= codes_of(EYES, 5)]
    assert subsets == [1, 4, 5]


def test_genes_per_rule():
    X = pd.DataFrame({"weight": [55.0, 64, 70], "eyes": ["black", "green", "blue"]})
    training = prepare(dataset(X, pd.Series(["yes", "no", "yes"], name="y")), None)
    genes = new_genes(training.features)
    assert len(genes.open_rule) == 2
    real_genes = new_population(training, 2, 2).bounds[0, genes.is_numeric].size
    assert real_genes + sum(int(word).bit_count() for word in genes.open_rule[~genes.is_numeric]) == 2 + 3


def share_of_space(conditions, data, schema):
    share = 1.0
    for condition in conditions:
        if condition.values is not None:
            share *= len(condition.values) / len(schema.attributes[condition.attribute].values)
        else:
            least, most = np.nanmin(data.columns[condition.attribute]), np.nanmax(data.columns[condition.attribute])
            low, high = (
                least if condition.low is None else condition.low,
                most if condition.high is None else condition.high,
            )
            share *= (high - low) / (most - least)
    return share


@pytest.mark.parametrize(
    ("weighting", "relaxing", "most_sets"), [("whole", 0.0, 1000), ("fractional", 0.0, 1000), ("whole", 0.6, 4)]
)
def test_operators_give_valid_genes_whose_fitness_is_that_of_the_decoded_rule(
    weighting, relaxing, most_sets, monkeypatch
):
    monkeypatch.setattr(coverage, "MOST_VALUE_SETS", most_sets)
    generator = np.random.default_rng(0)
    X, y = mixed_table(4, 400)
    X["town"] = generator.integers(0, 150, 400).astype(str)
    data = dataset(X, y, generator.integers(1, 9, 400) + (weighting == "fractional") * generator.random(400))
    training = prepare(data, "usd", weighting="counts")
    problem, rng = new_problem(training), new_rng(generator)
    genes, rules, n_covering = problem.genes, np.tile(problem.genes.open_rule, (6, 1)), 0
    assert genes.n_codes.max() > 128
    for _ in range(400):
        rule, child = rules[generator.integers(6)], np.empty_like(rules[0])
        cross_natural(genes, rule, rules[generator.integers(6)], child, rng)
        rule[:] = child
        mutate_natural(genes, rule, generator.integers(len(genes.n_codes)), rng)
        for feature, start, stop in zip(training.features, genes.start, genes.start[1:], strict=False):
            if feature.edges is None:
                assert not np.any(rule[start:stop] & ~genes.open_rule[start:stop])
            else:
                first, last = divmod(rule[start] - 1, feature.n_codes)
                assert 0 <= first <= last
        tests, raw = decoding.tests_of(training, genes, rule), np.ones(400, bool)
        if not all(allowed.any() for allowed in tests.values()):
            continue  # an empty mask, which no printed condition spells
        conditions = decoding.conditions_of(training, tests)
        for condition in conditions:
            raw &= condition.holds(data.columns[condition.attribute])
        right, wrong = data.weights[raw & (y == "keep")].sum(), data.weights[raw & (y != "keep")].sum()
        by_rows = 1000 - 2 * max(0, wrong - relaxing * (right + wrong)) + right
        volume = fitness_of(problem, rule, 0, 1000.0, Rates(False, 2.0, relaxing, 0.5, 0.05, 20)) - by_rows
        assert volume == pytest.approx(share_of_space(conditions, data, training.schema), abs=1e-9)
        encoded = np.unpackbits(problem.covered.view(np.uint8), count=len(training.labels), bitorder="little") == 1
        assert training.weights[encoded].sum() == pytest.approx(right + wrong)
        loosened, rows = decoding.generalised(training, tests, np.arange(len(encoded)))
        np.testing.assert_array_equal(rows, np.flatnonzero(encoded))
        passed = [allowed[training.codes[:, position]] for position, allowed in loosened.items()]
        np.testing.assert_array_equal(np.all([np.ones(len(encoded), bool), *passed], axis=0), encoded)
        assert all(np.any((np.sum(passed, axis=0) == len(passed) - 1) & ~one) for one in passed)
        n_covering += raw.any()
    assert n_covering > 50


@pytest.mark.parametrize("learner", ["hider", "hybrid"])
def test_covering_stops_at_the_set_fraction_and_prints_true_counts(learner):
    X, y = load(arff("iris")).to_pandas()
    model = QUICK[learner](generations=100, stop_fraction=0.0).fit(X, y).model_
    deciding, table = model.predict_rule(X), model.to_frame()
    assert table["covered"].tolist() == np.bincount(deciding, minlength=model.n_rules + 1)[1:].tolist()
    assert table["wrong"].sum() == (model.predict(X) != y).sum() < 10
    assert QUICK[learner](stop_fraction=0.7).fit(X, y).model_.n_rules == 2


def test_an_attribute_with_a_hundred_values_is_learnt():
    towns = np.repeat(np.arange(100), 4)
    X, y = pd.DataFrame({"town": towns.astype(str)}), towns % 3 == 0
    assert HiderClassifier().fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("learner", ["hider", "hybrid"])
def test_many_attributes_do_not_give_a_rule_for_each_row(learner):
    X = np.random.default_rng(0).normal(size=(200, 60))
    y = X[:, 0] > 0
    fitted = QUICK[learner](generations=100).fit(X[:150], y[:150])
    assert fitted.model_.n_rules < 12
    assert fitted.score(X[150:], y[150:]) > 0.7


def test_relaxing_lets_a_rule_cover_some_wrong_rows_for_nothing():
    X = pd.DataFrame({"kind": list("a" * 20 + "b" * 10 + "c" * 15)})
    y = [1] * 26 + [0] * 19
    first_rules = [HiderClassifier(relaxing_coefficient=share).fit(X, y).model_.rules[0] for share in (0, 0.15)]
    assert [sum(rule.counts) for rule in first_rules] == [20, 30]
