"""The worked examples use the paper's table: cuts 55, 56, 61, 63, 66, 70, and the values black, green, blue."""

import numba
import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, dataset, mixed_table

from pyweka_moea import HiderClassifier, load
from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.learners.encoding.training import Feature, prepare
from pyweka_moea.learners.hider.coverage import deciding_rules, unpack
from pyweka_moea.learners.hider.decoding import decode_gene, decode_rule
from pyweka_moea.learners.hider.evolution import fitness_of
from pyweka_moea.learners.hider.genes import allows, interval_bins, interval_gene, new_genes
from pyweka_moea.learners.hider.learn import new_population, new_problem
from pyweka_moea.learners.hider.natural import cross_natural, mutate_natural

CUTS = [55, 56, 61, 63, 66, 70]
WEIGHT, EYES = Feature(0, 5, np.array(CUTS, float)), Feature(1, 3)
gene_of = numba.njit(lambda first, last: interval_gene(first, last, 5))
bins_of = numba.njit(lambda gene: interval_bins(gene, 5))
mutate = numba.njit(lambda genes, rule, attribute, rng: mutate_natural(genes, rule, attribute, rng))
cross = numba.njit(lambda genes, one, other, child, rng: cross_natural(genes, one, other, child, rng))
covers = numba.njit(lambda genes, rule, attribute, code: allows(genes, rule, attribute, code))
fitness = numba.njit(lambda problem, rule, label, total, penalty: fitness_of(problem, rule, label, total, penalty))


def offspring(feature, one, other=None):
    genes, rng, found = new_genes([feature]), new_rng(np.random.default_rng(0)), set()
    for _ in range(300):
        child = np.array([one])
        mutate(genes, child, 0, rng) if other is None else cross(genes, np.array([one]), np.array([other]), child, rng)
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
    assert (decode_gene(WEIGHT, [8]).low, decode_gene(WEIGHT, [8]).high) == (56, 63)


def test_the_papers_encoded_example_and_coverage():
    bin_of_64, blue = np.searchsorted(CUTS, 64, side="right") - 1, 2
    assert gene_of(bin_of_64, bin_of_64) == 19
    assert decode_gene(EYES, [1]).values == (blue,)
    genes, rule = new_genes([WEIGHT, EYES]), np.array([10, 5])
    intervals = [(first, last) for first in range(5) for last in range(first, 5)]
    inside = [gene_of(a, b) for a, b in intervals if all(covers(genes, rule, 0, code) for code in range(a, b + 1))]
    assert inside == [7, 8, 9, 10, 13, 14, 15, 19, 20, 25]
    subsets = [m for m in range(1, 8) if all(covers(genes, rule, 1, code) for code in decode_gene(EYES, [m]).values)]
    assert subsets == [1, 4, 5]


def test_genes_per_rule():
    X = pd.DataFrame({"weight": [55.0, 64, 70], "eyes": ["black", "green", "blue"]})
    training = prepare(dataset(X, pd.Series(["yes", "no", "yes"], name="y")), None)
    genes = new_genes(training.features)
    assert len(genes.open_rule) == 2
    real_genes = new_population(training, 2, 2).bounds[0, genes.is_numeric].size
    assert real_genes + sum(int(word).bit_count() for word in genes.open_rule[~genes.is_numeric]) == 2 + 3


@pytest.mark.parametrize("weighting", ["whole", "fractional"])
def test_operators_give_valid_genes_whose_encoded_coverage_equals_raw_coverage(weighting):
    generator = np.random.default_rng(0)
    X, y = mixed_table(4, 400)
    X["town"] = generator.integers(0, 150, 400).astype(str)
    data = dataset(X, y, generator.integers(1, 9, 400) + (weighting == "fractional") * generator.random(400))
    training = prepare(data, "usd")
    problem, rng = new_problem(training), new_rng(generator)
    genes, rules, n_covering = problem.genes, np.tile(problem.genes.open_rule, (6, 1)), 0
    assert genes.n_codes.max() > 128
    for _ in range(400):
        rule, child = rules[generator.integers(6)], np.empty_like(rules[0])
        cross(genes, rule, rules[generator.integers(6)], child, rng)
        rule[:] = child
        mutate(genes, rule, generator.integers(len(genes.n_codes)), rng)
        for feature, start, stop in zip(training.features, genes.start, genes.start[1:], strict=False):
            if feature.edges is None:
                assert not np.any(rule[start:stop] & ~genes.open_rule[start:stop])
            else:
                first, last = divmod(rule[start] - 1, feature.n_codes)
                assert 0 <= first <= last
        raw = np.ones(400, bool)
        for condition in decode_rule(training, genes, rule):
            raw &= condition.holds(data.columns[condition.attribute])
        right, wrong = data.weights[raw & (y == "keep")].sum(), data.weights[raw & (y != "keep")].sum()
        assert -1e-9 <= fitness(problem, rule, 0, 1000.0, 2.0) - (1000 - 2 * wrong + right) <= 1 + 1e-9
        encoded = deciding_rules(genes, problem.bitsets, rule[None], len(training.labels)) == 0
        np.testing.assert_array_equal(encoded, unpack(problem.buffers[0], len(encoded)))
        assert training.weights[encoded].sum() == pytest.approx(right + wrong)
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
