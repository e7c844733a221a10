"""Numbers and counts that are not as their likelihood has them."""

import numpy as np

from truths.tables import scenario


@scenario("normal", rows=400, quick=["normal card", "normal list"])
def outlier(table):
    """One target of 9999 among values near 20"""
    table.draw()
    if table.is_training:
        table.y["y"][0] = 9999


@scenario("normal")
def code_in_the_target(table):
    """3 % of the targets are -999"""
    table.draw()
    if table.is_training:
        table.y["y"][table.rng.random(table.n) < 0.03] = -999


@scenario("normal")
def heavy_tails(table):
    """Errors follow Student's t with 3 degrees of freedom"""
    table.mean = 2 * table.score
    table.y = {"y": (table.mean + 1.5 * table.rng.standard_t(3, table.n)).round(2)}


@scenario("normal")
def large_amounts(table):
    """3 % of the amounts are 20 to 60 times the others"""
    usual = 100 + 30 * table.score
    table.mean = usual * (0.97 + 0.03 * 40)
    factors = np.where(table.rng.random(table.n) < 0.03, table.rng.uniform(20, 60, table.n), 1)
    table.y = {"y": (table.rng.normal(usual, 10) * factors).round(1)}


@scenario("normal")
def skewed_target(table):
    """A lognormal target"""
    table.mean = 100 * np.exp(table.score + 0.8**2 / 2)
    table.y = {"y": (100 * table.rng.lognormal(table.score, 0.8)).round(2)}


@scenario("normal", groups="meter")
def uneven_spread(table):
    """One meter in three is four times as noisy"""
    table.X["meter"] = table.rng.choice(["new", "used", "old"], table.n)
    table.mean = 2 * table.score
    table.y = {"y": table.rng.normal(table.mean, np.where(table.X["meter"] == "old", 4, 1)).round(2)}


@scenario("poisson")
def overdispersed(table):
    """Negative binomial counts"""
    table.draw()
    means = table.mean * table.X["years"] * table.rng.gamma(0.7, 1 / 0.7, table.n)
    table.y = {"y": table.rng.poisson(means).astype(float)}


@scenario("poisson")
def uneven_exposures(table):
    """Exposures that differ a hundredfold"""
    table.draw()
    table.X["years"] = table.rng.lognormal(-0.5, 1.2, table.n).round(3) + 0.001
    table.y = {"y": table.rng.poisson(table.mean * table.X["years"]).astype(float)}
