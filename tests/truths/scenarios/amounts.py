"""Skewed amounts."""

import numpy as np

from truths.tables import outcome, scenario


@outcome("gamma")
def price(table):
    table.mean = 100 * np.exp(table.score)
    table.y = {"y": table.rng.gamma(3, table.mean / 3).round(2) + 0.01}
    table.options |= {"family": "gamma"}


@outcome("tweedie")
def spending(table):
    """A Poisson number of gamma amounts, with Tweedie's variance for a power of 1.5."""
    table.mean = 100 * np.exp(table.score)
    bills = 0.15 * np.sqrt(table.mean)
    table.y = {"y": table.rng.gamma(table.rng.poisson(bills), table.mean / bills).round(2)}
    table.options |= {"family": "tweedie"}


@scenario("tweedie", rows=3000, quick=["tweedie list"])
def mostly_zeros(table):
    """Claims, of which three in four are zero"""
    table.mean = 100 * np.exp(table.score)
    table.y = {"y": table.rng.gamma(2 * table.rng.poisson(table.mean / 800), 400).round(2)}


@scenario("tweedie", rows=1000)
def lognormal_prices(table):
    """Lognormal prices, with the family left to `auto`"""
    table.mean = 100 * np.exp(table.score)
    table.y = {"y": (table.mean * table.rng.lognormal(-0.18, 0.6, table.n)).round(2)}
