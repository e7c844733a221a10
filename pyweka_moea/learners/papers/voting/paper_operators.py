"""The paper's representation and variation (Jimenez et al., Section 3.2, Algorithms 5 to 12)."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined
from pyweka_moea.jit.rng import below, uniform

REDRAW_PROBABILITY = 0.1
N_OPERATOR_CHOICES = 3
RULE_CROSSOVER, INCREMENTAL_CROSSOVER = 1, 2
INCREMENTAL_MUTATION, INTEGER_MUTATION = 1, 2


class Genomes(NamedTuple):
    rules: Array  # [individual, rule, gene]: a value for each attribute, then the class
    n_rules: Array
    crossover: Array  # the operator that each individual carries; 0 is none
    mutation: Array
    edited: Array  # [individual, edit]: the rules that operators have changed or added since it was cloned
    n_edited: Array
    domain: Array  # how many values each gene has


def initial_genomes(domain: Array, max_rules: int, population: int, generator: np.random.Generator) -> Genomes:
    """Algorithm 5, with room for as many children again."""
    n_classes, capacity = int(domain[-1]), 2 * population
    rules = generator.integers(0, domain, (capacity, max_rules, len(domain)), dtype=np.uint16)
    rules[:, :n_classes, -1] = np.arange(n_classes)
    n_rules = generator.integers(n_classes, max_rules + 1, capacity)
    every_size = np.arange(n_classes, max_rules + 1)[:population]
    n_rules[: len(every_size)] = every_size
    crossover, mutation = generator.integers(0, N_OPERATOR_CHOICES, (2, capacity))
    every_rule = np.tile(np.arange(max_rules), (capacity, 1))
    return Genomes(rules, n_rules, crossover, mutation, every_rule, n_rules.copy(), domain)


@inlined
def note_edit(genomes: Genomes, child: int, position: int) -> None:
    """A child is crossed once and mutated once, so only its first edit can be of the same rule."""
    if genomes.n_edited[child] == 0 or genomes.edited[child, 0] != position:
        genomes.edited[child, genomes.n_edited[child]] = position
        genomes.n_edited[child] += 1


@inlined
def clone(genomes: Genomes, child: int, parent: int) -> None:
    source, target = genomes.rules[parent].flat, genomes.rules[child].flat
    for gene in range(genomes.n_rules[parent] * len(genomes.domain)):
        target[gene] = source[gene]
    genomes.n_rules[child] = genomes.n_rules[parent]
    genomes.crossover[child] = genomes.crossover[parent]
    genomes.mutation[child] = genomes.mutation[parent]
    genomes.n_edited[child] = 0


@inlined
def _exchange_rules(genomes: Genomes, one: int, other: int, rng: Array) -> None:
    """Algorithm 9."""
    position, other_position = below(rng, genomes.n_rules[one]), below(rng, genomes.n_rules[other])
    first, second = genomes.rules[one, position], genomes.rules[other, other_position]
    for gene in range(len(first)):
        first[gene], second[gene] = second[gene], first[gene]
    note_edit(genomes, one, position)
    note_edit(genomes, other, other_position)


@inlined
def _borrow_rule(genomes: Genomes, taker: int, giver: int, rng: Array) -> None:
    """One half of Algorithm 10."""
    if genomes.n_rules[taker] < genomes.rules.shape[1]:
        source = genomes.rules[giver, below(rng, genomes.n_rules[giver])]
        target = genomes.rules[taker, genomes.n_rules[taker]]
        for gene in range(len(source)):
            target[gene] = source[gene]
        note_edit(genomes, taker, genomes.n_rules[taker])
        genomes.n_rules[taker] += 1


@inlined
def cross(genomes: Genomes, one: int, other: int, rng: Array) -> None:
    """Algorithm 7."""
    if uniform(rng) < REDRAW_PROBABILITY:
        genomes.crossover[one] = below(rng, N_OPERATOR_CHOICES)
    genomes.crossover[other] = genomes.crossover[one]
    if genomes.crossover[one] == RULE_CROSSOVER:
        _exchange_rules(genomes, one, other, rng)
    elif genomes.crossover[one] == INCREMENTAL_CROSSOVER:
        _borrow_rule(genomes, one, other, rng)
        _borrow_rule(genomes, other, one, rng)


@inlined
def mutate(genomes: Genomes, child: int, rng: Array) -> None:
    """Algorithm 8, with Algorithms 11 and 12."""
    if uniform(rng) < REDRAW_PROBABILITY:
        genomes.mutation[child] = below(rng, N_OPERATOR_CHOICES)
    n_rules = genomes.n_rules[child]
    if genomes.mutation[child] == INCREMENTAL_MUTATION and n_rules < genomes.rules.shape[1]:
        for gene in range(len(genomes.domain)):
            genomes.rules[child, n_rules, gene] = below(rng, genomes.domain[gene])
        note_edit(genomes, child, n_rules)
        genomes.n_rules[child] += 1
    elif genomes.mutation[child] == INTEGER_MUTATION:
        rule, gene = below(rng, n_rules), below(rng, len(genomes.domain) - 1)
        genomes.rules[child, rule, gene] = below(rng, genomes.domain[gene])
        note_edit(genomes, child, rule)
