"""The paper's representation and variation (Jimenez et al., Section 3.2, Algorithms 5 to 12)."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.jit import inlined
from pyweka_moea.compiled.rng import below, uniform
from pyweka_moea.data.dataset import Array

REDRAW_PROBABILITY = 0.1
N_OPERATOR_CHOICES = 3
RULE_CROSSOVER, INCREMENTAL_CROSSOVER = 1, 2
INCREMENTAL_MUTATION, INTEGER_MUTATION = 1, 2


class Genomes(NamedTuple):
    rules: Array  # [individual, rule, gene]: a value for each attribute, then the class
    n_rules: Array
    crossover: Array  # the operator that each individual carries; 0 is none
    mutation: Array
    touched: Array  # whether an operator has acted since the individual was cloned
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
    return Genomes(rules, n_rules, crossover, mutation, np.ones(capacity, bool), domain)


@inlined
def clone(genomes: Genomes, child: int, parent: int) -> None:
    source, target = genomes.rules[parent].flat, genomes.rules[child].flat
    for gene in range(genomes.n_rules[parent] * len(genomes.domain)):
        target[gene] = source[gene]
    genomes.n_rules[child] = genomes.n_rules[parent]
    genomes.crossover[child] = genomes.crossover[parent]
    genomes.mutation[child] = genomes.mutation[parent]
    genomes.touched[child] = False


@inlined
def _exchange_rules(genomes: Genomes, one: int, other: int, rng: Array) -> None:
    """Algorithm 9."""
    first = genomes.rules[one, below(rng, genomes.n_rules[one])]
    second = genomes.rules[other, below(rng, genomes.n_rules[other])]
    for gene in range(len(first)):
        first[gene], second[gene] = second[gene], first[gene]
    genomes.touched[one] = genomes.touched[other] = True


@inlined
def _borrow_rule(genomes: Genomes, taker: int, giver: int, rng: Array) -> None:
    """One half of Algorithm 10."""
    if genomes.n_rules[taker] < genomes.rules.shape[1]:
        source = genomes.rules[giver, below(rng, genomes.n_rules[giver])]
        target = genomes.rules[taker, genomes.n_rules[taker]]
        for gene in range(len(source)):
            target[gene] = source[gene]
        genomes.n_rules[taker] += 1
        genomes.touched[taker] = True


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
        genomes.n_rules[child] += 1
        genomes.touched[child] = True
    elif genomes.mutation[child] == INTEGER_MUTATION:
        rule, gene = below(rng, n_rules), below(rng, len(genomes.domain) - 1)
        genomes.rules[child, rule, gene] = below(rng, genomes.domain[gene])
        genomes.touched[child] = True
