"""What can happen to a table, whatever it predicts."""

import numpy as np
from scipy.special import softmax

from truths.tables import scenario


@scenario(quick=["classes card", "cox list"])
def plain(table):
    """A slope, a step and a label"""


@scenario(rows=150)
def few_rows(table):
    """150 rows"""


@scenario()
def interaction(table):
    """Two columns act together"""
    table.score = table.score + 0.8 * ((table.X["dose"] > 0) & (table.X["age"] < 40)).to_numpy()


@scenario(rows=300)
def many_columns(table):
    """30 columns of noise, 300 rows"""
    for number in range(30):
        table.X[f"noise {number}"] = table.rng.normal(size=table.n).round(2)


@scenario(groups="is blank")
def rare_gaps(table):
    """One blank cell in training, and one in thirty later"""
    is_blank = np.arange(table.n) == 0 if table.is_training else table.rng.random(table.n) < 0.033
    table.score = table.score - is_blank * 0.5 * table.X["dose"].to_numpy()  # these rows have the typical dose
    table.X["dose"] = table.X["dose"].mask(is_blank)
    table.X["is blank"] = is_blank
    table.options["exclude"] = ["is blank"]


@scenario()
def telling_gaps(table):
    """A blank cell raises the outcome"""
    is_blank = table.rng.random(table.n) < 0.2
    table.score = table.score + 0.8 * is_blank
    table.X["noise"] = table.X["noise"].mask(is_blank)


@scenario()
def survey_weights(table):
    """Whole-number sampling weights, from 1"""
    if table.is_training:
        table.weights = np.ceil(table.rng.lognormal(2, 0.8, table.n))


@scenario()
def few_subjects(table):
    """Five subjects, each with an effect of its own"""
    n_subjects = 5 if table.is_training else table.n // 10
    subjects = np.arange(table.n) % n_subjects
    table.score = table.score + table.rng.normal(0, 0.3, n_subjects)[subjects]
    table.X["subject"] = [f"s{number}" for number in subjects]
    table.options["group"] = "subject"


@scenario("classes")
def three_classes(table):
    """Three classes"""
    scores = np.column_stack([np.zeros(table.n), table.score - 0.7, -0.5 * table.X["dose"]])
    table.mean = softmax(scores, axis=1)[:, 1]
    table.y = {"y": np.array(["a", "b", "c"])[(scores + table.rng.gumbel(size=scores.shape)).argmax(axis=1)]}


@scenario("classes", rows=2000)
def rare_class(table):
    """One row in twenty is positive"""
    table.score = table.score - 2.4
