"""The original HIDER's hybrid encoding: two real genes for a numeric attribute, and one bit for each nominal value.

The paper does not give these operators; they are a reconstruction. Every distinct training value has a bin of its
own, so the real bounds map to a natural gene that covers the same rows, and both encodings share one evaluation.
"""

from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import random_bits, uniform
from pyweka_moea.learners.papers.hider.genes import Genes, interval_bins, interval_gene
from pyweka_moea.learners.papers.hider.natural import mutate_natural


class Axes(NamedTuple):
    """Each numeric attribute's bin edges, scaled to [0, 1]."""

    edges: Array
    first: Array


@inlined
def _bin_at(axes: Axes, attribute: int, n_bins: int, position: float) -> int:
    low, span = 0, n_bins
    while span > 1:
        half = span >> 1
        low += half * (axes.edges[unsigned(axes.first[attribute] + low + half)] <= position)
        span -= half
    return low


@inner
def express(genes: Genes, axes: Axes, bounds: Array, rule: Array, attribute: int) -> None:
    """Order an attribute's two real genes, and write the natural gene of the bins that they reach."""
    low, high = min(bounds[attribute, 0], bounds[attribute, 1]), max(bounds[attribute, 0], bounds[attribute, 1])
    bounds[attribute, 0], bounds[attribute, 1] = low, high
    n_bins = genes.n_codes[attribute]
    first, last = _bin_at(axes, attribute, n_bins, low), _bin_at(axes, attribute, n_bins, high)
    rule[genes.start[attribute]] = interval_gene(first, last, n_bins)


@inlined
def bin_centre(axes: Axes, attribute: int, code: int) -> float:
    return (axes.edges[axes.first[attribute] + code] + axes.edges[axes.first[attribute] + code + 1]) / 2


@inner
def mutate_hybrid(genes: Genes, axes: Axes, bounds: Array, rule: Array, attribute: int, rng: Array) -> None:
    """Move one bound to a neighbouring data value, or flip one bit."""
    before = rule[genes.start[attribute]]
    mutate_natural(genes, rule, attribute, rng)
    if genes.is_numeric[attribute]:
        old = interval_bins(before, genes.n_codes[attribute])
        new = interval_bins(rule[genes.start[attribute]], genes.n_codes[attribute])
        side = signed(old[0] == new[0])
        bounds[attribute, side] = bin_centre(axes, attribute, new[side])


@inner
def cross_hybrid(
    genes: Genes, axes: Axes, bounds: Array, rules: Array, one: int, other: int, child: int, rng: Array
) -> None:
    """Draw each bound uniformly between the parents' bounds, and each bit from either parent."""
    for attribute in range(len(genes.n_codes)):
        if genes.is_numeric[attribute]:
            for side in range(2):
                start = bounds[one, attribute, side]
                bounds[child, attribute, side] = start + uniform(rng) * (bounds[other, attribute, side] - start)
            express(genes, axes, bounds[child], rules[child], attribute)
        else:
            for word in range(genes.start[attribute], genes.start[attribute + 1]):
                mask = signed(random_bits(rng))
                rules[child, word] = (rules[one, word] & mask) | (rules[other, word] & ~mask)
