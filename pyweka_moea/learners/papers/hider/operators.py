"""Crossover and mutation in the paper's natural encoding (Aguilar-Ruiz et al., Section IV), and in the hybrid one.

The original HIDER's hybrid encoding has two real genes for a numeric attribute, and one bit for each nominal value.
The paper does not give its operators; they are a reconstruction. Every distinct training value has a bin of its own,
so the real bounds map to a natural gene that covers the same rows, and both encodings share one evaluation.
"""

from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import popcount, signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below, random_bits, uniform
from pyweka_moea.learners.papers.hider.genes import Genes, flip_value, interval_bins, interval_gene


@inlined
def shifted(gene: int, n_bins: int, rng: Array) -> int:
    """Equation 12: a neighbouring cell of the table, up, down, left or right."""
    first, last = interval_bins(gene, n_bins)
    moves = ((first > 0, -n_bins), (first < last, n_bins), (first < last, -1), (last < n_bins - 1, 1))
    n_possible = 0
    for possible, _ in moves:
        n_possible += possible
    to_skip = below(rng, n_possible)
    for possible, step in moves:
        if possible and to_skip == 0:
            return gene + step
        to_skip -= possible
    return gene


@inlined
def crossed_interval(one: int, other: int, n_bins: int, rng: Array) -> int:
    """Equation 13: a cell where one parent's row meets the other's column. At least one of the two is an interval."""
    first, last = interval_bins(one, n_bins)
    other_first, other_last = interval_bins(other, n_bins)
    if first <= other_last and (other_first > last or below(rng, 2) == 0):
        return interval_gene(first, other_last, n_bins)
    return interval_gene(other_first, last, n_bins)


@inlined
def cross_masks(one: Array, other: Array, child: Array, rng: Array) -> None:
    """Equation 6. The parents' mutation sets first meet halfway: at half of the differing bits, rounded either way."""
    left = 0
    for word in range(len(child)):
        left += popcount(one[word] ^ other[word])
    flips = (left + below(rng, 2)) // 2
    for word in range(len(child)):
        child[word] = one[word]
        differing = one[word] ^ other[word]
        while differing:
            if below(rng, left) < flips:
                child[word] ^= differing & -differing
                flips -= 1
            differing &= differing - 1
            left -= 1


@inner
def mutate_natural(genes: Genes, rule: Array, attribute: int, rng: Array) -> None:
    if genes.is_numeric[attribute]:
        rule[genes.start[attribute]] = shifted(rule[genes.start[attribute]], genes.n_codes[attribute], rng)
    else:
        flip_value(genes, rule, attribute, below(rng, genes.n_codes[attribute]))


@inner
def cross_natural(genes: Genes, one: Array, other: Array, child: Array, rng: Array) -> None:
    for attribute in range(len(genes.n_codes)):
        start = genes.start[attribute]
        stop = genes.start[attribute + 1]
        if stop == start + 1 and one[start] == other[start]:
            child[start] = one[start]
        elif genes.is_numeric[attribute]:
            child[start] = crossed_interval(one[start], other[start], genes.n_codes[attribute], rng)
        else:
            cross_masks(one[start:stop], other[start:stop], child[start:stop], rng)


class Axes(NamedTuple):
    """Each numeric attribute's bin edges, scaled to [0, 1]."""

    edges: Array
    first: Array


@inlined
def _bin_at(axes: Axes, attribute: int, n_bins: int, position: float) -> int:
    low = 0
    span = n_bins
    while span > 1:
        half = span >> 1
        low += half * (axes.edges[unsigned(axes.first[attribute] + low + half)] <= position)
        span -= half
    return low


@inner
def express(genes: Genes, axes: Axes, bounds: Array, rule: Array, attribute: int) -> None:
    """Order an attribute's two real genes, and write the natural gene of the bins that they reach."""
    low = min(bounds[attribute, 0], bounds[attribute, 1])
    high = max(bounds[attribute, 0], bounds[attribute, 1])
    bounds[attribute, 0] = low
    bounds[attribute, 1] = high
    n_bins = genes.n_codes[attribute]
    first = _bin_at(axes, attribute, n_bins, low)
    last = _bin_at(axes, attribute, n_bins, high)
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
