"""Each class of a card prints a starting total, which keeps to `max_points` like every other line."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK
from scipy.special import softmax
from sklearn.metrics import log_loss

from pyweka_moea import refit

scorecard = QUICK["scorecard"]


def printed_points(card):
    lines = [line for line in str(card).splitlines() if not line.startswith("#")]
    return [int(points) for line in lines for points in re.findall(r"(?::  +|# 0 to )([+-]\d+)", line)]


def one_class_of_many_lines(n_rows, n_classes=3):
    """Five numbers all speak for the first class, so its rivals must start far ahead. The classes get ever rarer."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.uniform(-1, 1, (n_rows, 6)).round(2)).add_prefix("x")
    scores = np.tile(-2 * np.log(np.arange(n_classes).clip(min=1)), (n_rows, 1))
    scores[:, 0] += 2 * (X.x0 - X.x1 + X.x2 - X.x3 + X.x4)
    scores[:, 1] += 2 * X.x5 - 2 * ((X.x0 > 0) & (X.x1 > 0))
    return X, (scores + generator.gumbel(size=scores.shape)).argmax(axis=1), softmax(scores, axis=1)


@pytest.mark.parametrize(("n_classes", "most"), [(3, 1), (3, 3), (3, 10), (3, 30), (90, 4), (90, 30)])
def test_no_printed_number_of_points_exceeds_max_points(n_classes, most):
    X, y, _ = one_class_of_many_lines(4000, n_classes)
    y[:n_classes] = range(n_classes)
    front = scorecard(max_points=most).fit(X, y).front_
    assert front[-1].n_conditions >= 4
    for card in front[1:]:
        assert 0 <= min(printed_points(card)) <= max(printed_points(card)) <= most
        assert card.training_loss == pytest.approx(log_loss(y, card.predict_proba(X)))


def test_pooled_classes_keep_their_shares():
    X, y, _ = one_class_of_many_lines(4000, 90)
    y[:900] = np.arange(900) % 90
    y[900:1500] = np.arange(600) % 60
    card = scorecard().fit(X, y).model_
    np.testing.assert_allclose(card.predict_proba(X).sum(axis=0), np.bincount(y), rtol=0.35)


def test_the_bound_on_the_starts_costs_little():
    X, y, truth = one_class_of_many_lines(12_000)
    bounded, free = (scorecard(max_points=most).fit(X[:3000], y[:3000]).model_ for most in (30, 1000))
    assert max(printed_points(bounded)) <= 30 < max(printed_points(free))
    least, with_bound, without = (
        log_loss(y[3000:], shares[3000:]) for shares in (truth, bounded.predict_proba(X), free.predict_proba(X))
    )
    assert with_bound < without + 0.01 and with_bound < least + 0.04


def test_a_typed_card_keeps_starts_that_exceed_max_points():
    X, y, _ = one_class_of_many_lines(300)
    typed = scorecard(max_points=1000).fit(X, y).model_
    assert max(printed_points(typed)) > 20
    kept = scorecard(start=str(typed), max_points=5).fit(X, y).front_[0]
    assert kept.training_loss < refit(str(typed), X, y).model_.training_loss + 0.002
