"""How a child is made from the parent that a selection chose: by the paper's operators, or by differential ones.

The paper's are in genomes.py. The differential ones are DE/rand/1/bin, whose donor is base + F * (one - other). That
holds for the number of rules. Labels have no difference but "the same" or "not", so a donor's gene is the base's,
except that where the other two differ it is drawn anew with probability F.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting.genomes import (
    INTEGER_MUTATION,
    Genomes,
    clone,
    copy_genes,
    cross,
    last_mutation,
    mutate,
    mutate_gene,
    note_edit,
)
from pyweka_moea.learners.papers.voting.population import Population, beget


class Variation(NamedTuple):
    is_differential: bool
    crossover_rate: float
    scale_factor: float


@inlined
def _three_others(members: Array, target: int, rng: Array) -> tuple[int, int, int]:
    """From different indexes, none of them `target`. In MOEA/D, one individual may hold several."""
    while True:
        base = below(rng, len(members))
        one = below(rng, len(members))
        other = below(rng, len(members))
        if base != one and base != other and one != other and target != base and target != one and target != other:
            return members[base], members[one], members[other]


@inlined
def genes_skipped(rate: float, rng: Array) -> int:
    """Before the next one that is crossed. One draw does for them all."""
    return int(min(math.log(uniform(rng)) / np.log1p(-rate), 1e9))


@inlined
def _cross_genes(
    genomes: Genomes, variation: Variation, trial: int, base: int, one: int, other: int, rng: Array
) -> None:
    rules = genomes.rules
    width = rules.shape[2]
    index = genes_skipped(variation.crossover_rate, rng)
    while index < genomes.n_rules[trial] * width:
        position, gene = divmod(index, width)
        value = rules[base, position, gene]
        if rules[one, position, gene] != rules[other, position, gene] and uniform(rng) < variation.scale_factor:
            value = below(rng, genomes.alphabet.domain[gene])
        if value != rules[trial, position, gene]:
            rules[trial, position, gene] = value
            note_edit(genomes, trial, position)
        index += 1 + genes_skipped(variation.crossover_rate, rng)


@inlined
def _cross_size(
    genomes: Genomes, variation: Variation, trial: int, base: int, one: int, other: int, rng: Array
) -> None:
    """Rounded at random. It moves by up to one more, or a population of one size could never leave it."""
    donor = genomes.n_rules[base] + variation.scale_factor * (genomes.n_rules[one] - genomes.n_rules[other])
    n_classes = genomes.alphabet.domain[len(genomes.alphabet.domain) - 1]
    n_rules = min(max(int(donor + uniform(rng)) + below(rng, 3) - 1, n_classes), genomes.rules.shape[1])
    for position in range(min(n_rules, genomes.n_rules[trial]), max(n_rules, genomes.n_rules[trial])):
        note_edit(genomes, trial, position)
    genomes.n_rules[trial] = n_rules


@inner
def differential_trial(population: Population, variation: Variation, trial: int, mates: Array, parent: int) -> None:
    """The rules past an individual's number lie dormant, and are inherited too."""
    genomes = population.genomes
    rng = population.rng
    target = mates[parent]
    base, one, other = _three_others(mates, parent, rng)
    beget(population, trial, target)
    copy_genes(genomes.rules[target], genomes.rules[trial], genomes.rules[target].size)
    if uniform(rng) < variation.crossover_rate:
        _cross_size(genomes, variation, trial, base, one, other, rng)
    _cross_genes(genomes, variation, trial, base, one, other, rng)
    if genomes.n_edited[trial] == 0:  # whole numbers soon agree exactly, and then differences alone would stall
        operator = INTEGER_MUTATION + below(rng, last_mutation(genomes) - INTEGER_MUTATION + 1)
        mutate_gene(genomes, trial, operator, rng)


@inlined
def breed_one(population: Population, variation: Variation, child: int, mates: Array, parent: int) -> None:
    """One child of `mates[parent]` and random others of the mates."""
    if variation.is_differential:
        differential_trial(population, variation, child, mates, parent)
    else:
        rng = population.rng
        sibling = population.vacant[population.n_members]  # a crossover makes two, and this one is dropped
        beget(population, child, mates[parent])
        clone(population.genomes, sibling, mates[below(rng, len(mates))])
        cross(population.genomes, child, sibling, rng)
        mutate(population.genomes, child, rng)
