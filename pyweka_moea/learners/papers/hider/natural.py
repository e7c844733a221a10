"""The paper's operators on natural genes (Aguilar-Ruiz et al., Section IV)."""

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import popcount
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below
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
        child[word], differing = one[word], one[word] ^ other[word]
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
        start, stop = genes.start[attribute], genes.start[attribute + 1]
        if stop == start + 1 and one[start] == other[start]:
            child[start] = one[start]
        elif genes.is_numeric[attribute]:
            child[start] = crossed_interval(one[start], other[start], genes.n_codes[attribute], rng)
        else:
            cross_masks(one[start:stop], other[start:stop], child[start:stop], rng)
