"""What luck alone may put on a card, on tables whose truth is known."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from pyweka_moea import ScorecardClassifier
from pyweka_moea.learners.cards.pricing import group_cost

WORDS = np.array([f"{letter}x" for letter in ascii_lowercase])
COLUMNS = {
    "numbers": lambda generator, shape: generator.lognormal(size=shape),
    "few labels": lambda generator, shape: generator.choice(WORDS[:6], shape),
    "many labels": lambda generator, shape: generator.choice(WORDS, shape),
}
OUTCOMES = {
    "two classes": ([0.35, 0.65], {}),
    "four classes": ([0.25] * 4, {}),
    "a limited total": ([0.35, 0.65], {"max_total": 10}),
    "a rare class, balanced": ([0.06, 0.94], {"class_weight": "balanced"}),
}


def card_of(X, y, **options):
    return ScorecardClassifier(validation=0, **options).fit(pd.DataFrame(X).add_prefix("x"), y).model_


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_noise_gets_an_empty_card(columns, outcome):
    generator, (shares, options) = np.random.default_rng(0), OUTCOMES[outcome]
    tables = ((COLUMNS[columns](generator, (400, 8)), generator.choice(len(shares), 400, p=shares)) for _ in range(12))
    assert sum(card_of(X, y, max_conditions=15, **options).n_conditions > 0 for X, y in tables) <= 1


def test_numbers_beside_a_signal_stay_off_the_card():
    used = []
    for generator in map(np.random.default_rng, range(4)):
        X = generator.normal(size=(600, 21))
        used.append(card_of(X, 1.2 * X[:, 0] - 2.8 + generator.logistic(size=600) > 0).used_attributes)
    assert all(0 in attributes for attributes in used)
    assert np.mean([len(attributes) - 1 for attributes in used]) <= 1


def test_of_columns_with_many_labels_only_the_true_one_gets_groups():
    used = []
    for generator in map(np.random.default_rng, range(8)):
        codes = generator.integers(len(WORDS), size=(1000, 6))
        y = generator.permutation(np.linspace(-1.2, 1.2, len(WORDS)))[codes[:, 0]] + generator.logistic(size=1000) > 0
        used.append(card_of(WORDS[codes], y).used_attributes)
    assert all(0 in attributes for attributes in used)
    assert sum(len(attributes) - 1 for attributes in used) <= 1


def test_several_weak_attributes_together_earn_a_card():
    sizes = []
    for generator in map(np.random.default_rng, range(10)):
        X = generator.normal(size=(400, 6))
        sizes.append(card_of(X, 0.28 * X.sum(axis=1) + generator.logistic(size=400) > 0).n_conditions)
    assert min(sizes) > 0


@pytest.mark.parametrize("options", [{}, {"max_total": 10}])
@pytest.mark.parametrize("n_rows", [30, 50, 200])
def test_the_same_evidence_earns_a_card_on_a_table_of_any_size(n_rows, options):
    """Fisher's exact test is the judge, with Bonferroni's correction for the twelve columns."""
    p_values, has_card = np.zeros(40), np.zeros(40, bool)
    for seed in range(40):
        generator = np.random.default_rng(seed)
        X = (generator.random((n_rows, 12)) < 0.4).astype(int)
        y = generator.uniform(0, 30) / n_rows**0.5 * (X[:, 0] - 0.5) + generator.logistic(size=n_rows) > 0
        counts = (np.bincount(2 * column + y, minlength=4).reshape(2, 2) for column in X.T)
        p_values[seed] = 12 * min(fisher_exact(table).pvalue for table in counts)
        has_card[seed] = card_of(X, y, max_conditions=5, **options).n_conditions > 0
    assert has_card[p_values < 0.005].mean() == 1
    assert has_card[p_values > 0.2].mean() < 0.1


def test_a_group_of_very_many_labels_has_a_finite_cost():
    assert group_cost(5000, 1) == pytest.approx(np.log(5000))
    assert 0.5 * 5000 * np.log(2) < group_cost(5000, 2500) < 5000 * np.log(2)
