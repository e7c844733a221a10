"""Ordered classes. What is compared with the truth is the probability of the two highest of four."""

import numpy as np
import pandas as pd
from scipy.special import expit

from truths.tables import outcome, scenario

GRADES = ["none", "mild", "moderate", "severe"]


def _draw(table, cuts):
    table.mean = expit(table.score - cuts[1])
    codes = np.searchsorted(cuts, table.score + table.rng.logistic(size=table.n))
    table.y = {"y": pd.Categorical.from_codes(codes, GRADES, ordered=True)}


@outcome("ordinal", predicted=lambda model, data: model.distribution(data)[:, 2:].sum(axis=1))
def grade(table):
    _draw(table, [0, 1.2, 2.5])


@scenario("ordinal", rows=1000, quick=["ordinal card"])
def rare_grades(table):
    """Ordered classes, of which the two highest are rare"""
    _draw(table, [1, 2.8, 4.5])
