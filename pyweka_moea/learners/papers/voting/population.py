"""What the four evolutionary searches share: places for individuals, and how a child gets its two objectives.

A settled population breeds the same children over and over, so the losses of recent points tables are remembered. A
table's key is the sum of a random number for each of its points, so the order of the rules does not matter.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.voting.genomes import Alphabet, Genomes, clone, initial_genomes, sparse_sizes
from pyweka_moea.learners.papers.voting.losses import Loss, evaluate
from pyweka_moea.learners.papers.voting.scores import RowBits, Scores, inherit, new_scores, premise_key, reclaim, share

ENTRIES = 1 << 13  # few enough to stay in the processor's cache; a newer table takes an older one's place


class Memory(NamedTuple):
    key: Array  # of each individual
    known_keys: Array
    known_losses: Array


class Population(NamedTuple):
    """The arrays are indexed by place. Children are bred into vacant places, and nobody is ever moved."""

    genomes: Genomes
    scores: Scores
    rows: RowBits
    memory: Memory
    loss: Array
    size: Array
    parent: Array
    alive: Array
    lacks_scores: Array  # a child whose loss was remembered gets its scores only if it survives
    vacant: Array
    rng: Array
    n_members: int
    by_conditions: bool  # whether the size is the summed length, or the number of rules
    least_size: int
    most_size: int


def new_population(
    rows: RowBits,
    alphabet: Alphabet,
    max_rules: int,
    by_conditions: bool,
    n_members: int,
    n_spare: int,
    generator: np.random.Generator,
) -> Population:
    """The first `n_members` places hold the initial population, as children of the last, which has no rules."""
    capacity = 2 * (n_members + 1) + n_spare
    limits.check_memory(2.0 * capacity * max_rules * len(alphabet.domain), "the population", "lower population_size")
    genomes = initial_genomes(alphabet, max_rules, capacity, generator)
    genomes.n_rules[-1] = 0
    least_rules = 1 if alphabet.most_conditions else len(rows.actual)
    return Population(
        genomes,
        new_scores(rows, capacity, max_rules, len(alphabet.domain) - 1),
        rows,
        Memory(np.zeros(capacity, np.uint64), np.zeros(ENTRIES, np.uint64), np.zeros(ENTRIES)),
        loss=np.zeros(capacity),
        size=np.zeros(capacity),
        parent=np.full(capacity, capacity - 1, np.uint32),
        alive=np.zeros(capacity, np.uint32),
        lacks_scores=np.zeros(capacity, bool),
        vacant=np.arange(capacity + 1, dtype=np.uint32),
        rng=new_rng(generator),
        n_members=n_members,
        by_conditions=by_conditions,
        least_size=least_rules,
        most_size=alphabet.most_conditions if by_conditions else max_rules,
    )


@inlined
def rule_key(alphabet: Alphabet, rule: Array) -> np.uint64:
    """A point's key is its value's times its class's."""
    last = len(rule) - 1
    return premise_key(alphabet, rule) * alphabet.keys[unsigned(alphabet.first[last] + rule[last])]


@inlined
def _child_key(memory: Memory, genomes: Genomes, child: int, parent: int) -> np.uint64:
    key = memory.key[parent]
    for position in genomes.edited[child, : genomes.n_edited[child]]:
        if position < genomes.n_rules[child]:
            key += rule_key(genomes.alphabet, genomes.rules[child, position])
        if position < genomes.n_rules[parent]:
            key -= rule_key(genomes.alphabet, genomes.rules[parent, position])
    return key


@inlined
def beget(population: Population, child: int, parent: int) -> None:
    population.parent[child] = parent
    clone(population.genomes, child, parent)


@inlined
def _feasible_size(population: Population, child: int) -> float:
    """A child with no condition, or with too many, becomes a copy of its parent."""
    genomes = population.genomes
    if genomes.alphabet.most_conditions:
        length, n_rules = sparse_sizes(genomes, child)
        if not 0 < length <= genomes.alphabet.most_conditions:
            clone(genomes, child, population.parent[child])
            return population.size[population.parent[child]]
        return float(length if population.by_conditions else n_rules)
    return float(genomes.n_rules[child])


@inner
def assess(population: Population, loss: Loss, child: int) -> None:
    """Give a child its size and its loss: its parent's, or one from memory, or else by evaluating it."""
    memory = population.memory
    parent = population.parent[child]
    population.size[child] = _feasible_size(population, child)
    key = _child_key(memory, population.genomes, child, parent)
    memory.key[child] = key
    entry = (key >> unsigned(32)) % unsigned(ENTRIES)  # a product mixes its high bits best
    share(population.scores, child, parent)
    population.lacks_scores[child] = False
    if key == memory.key[parent]:
        population.loss[child] = population.loss[parent]
    elif key == memory.known_keys[entry]:
        population.loss[child] = memory.known_losses[entry]
        population.lacks_scores[child] = True
    else:
        inherit(population.scores, population.rows, population.genomes, child, parent)
        population.loss[child] = evaluate(loss, population.scores, population.rows, child)
        memory.known_keys[entry] = key
        memory.known_losses[entry] = population.loss[child]


@inlined
def admit(population: Population, child: int) -> None:
    """Make a child fit to be a parent."""
    if population.lacks_scores[child]:
        inherit(population.scores, population.rows, population.genomes, child, population.parent[child])
        population.lacks_scores[child] = False


@inner
def bury(population: Population, living: Array) -> None:
    """End a generation: the places and scores of all but these become free."""
    alive = population.alive
    vacant = population.vacant
    for place in range(len(alive)):
        alive[place] = 0
    for member in living:
        alive[member] = 1
        admit(population, member)
    reclaim(population.scores, living)
    n_vacant = 0
    for place in range(len(alive)):
        vacant[unsigned(n_vacant)] = place
        n_vacant += 1 - alive[place]


@inlined
def hypervolume(population: Population, by_size: Array) -> float:
    """What these members dominate of the box of losses from 0 to 1 and all sizes. NaN if the box is flat."""
    area = 0.0
    best = 1.0
    for member in by_size:
        if population.loss[member] < best:
            area += (best - population.loss[member]) * (population.most_size - population.size[member])
            best = population.loss[member]
    width = population.most_size - population.least_size
    return area / width if width > 0 else np.nan
