"""The paper's representation and variation (Jimenez et al., Section 3.2, Algorithms 5 to 12).

Its last section proposes rules of any length. For those, a gene may be blank, and two more mutations grow and shrink.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting.decoding import BLANK, condition_sizes

REDRAW_PROBABILITY = 0.1  # the paper's p_v: trying other operators, against keeping one that has worked
NO_OPERATOR = 0
RULE_CROSSOVER, INCREMENTAL_CROSSOVER, N_CROSSOVERS = range(1, 4)
INCREMENTAL_MUTATION, INTEGER_MUTATION, GROWTH, SHRINKAGE, N_MUTATIONS = range(1, 6)


class Alphabet(NamedTuple):
    """What the genes may hold. A rule has a gene for each attribute, then one for its class."""

    domain: Array  # how many values each gene has; the next number is its blank
    first: Array  # the values and blanks of all genes are numbered in one sequence, and this is each gene's first
    conditions: Array  # what each of them adds to a rule's length
    keys: Array  # a random number for each of them, and 0 for a blank; sums of these tell rules apart
    most_conditions: int  # in all the rules together; 0 if no gene may be blank


class Genomes(NamedTuple):
    alphabet: Alphabet
    rules: Array  # [individual, rule, gene]
    n_rules: Array
    crossover: Array  # the operator that each individual carries
    mutation: Array
    edited: Array  # [individual, edit]: the rules that were changed, added or dropped since it was cloned
    n_edited: Array


def new_alphabet(training: Training, most_conditions: int) -> Alphabet:
    domain = np.array([*(feature.n_codes for feature in training.features), training.n_classes])
    conditions = [size for feature in training.features for size in (*condition_sizes(feature), 0)]
    first = np.cumsum(domain + 1) - (domain + 1)
    # The keys decide nothing, so they do not draw on the search's random numbers.
    keys = np.random.default_rng(0).integers(0, 2**64, (domain + 1).sum(), np.uint64) | np.uint64(1)
    keys[first + domain] = 0
    return Alphabet(domain, first, np.array(conditions), keys, most_conditions)


def rule_set_of(alphabet: Alphabet, rules: Array) -> Array:
    """Without the rules that are wholly blank."""
    rule_set = np.where(rules == alphabet.domain, BLANK, rules.astype(np.int64))
    return rule_set[(rule_set[:, :-1] != BLANK).any(axis=1)]


def _shorten(alphabet: Alphabet, rules: Array, generator: np.random.Generator) -> None:
    """Blank genes at random, down to a summed length that is itself random."""
    genes = rules[:, :-1]
    lengths = alphabet.conditions[genes + alphabet.first[:-1]]
    order = generator.permutation(genes.size)
    kept = np.cumsum(lengths.flat[order]) <= generator.integers(1, alphabet.most_conditions + 1)
    if not kept[0]:
        genes.flat[order[0]] = 0  # a first interval has one bound
        kept[0] = True
    rule, gene = np.unravel_index(order[~kept], genes.shape)
    genes[rule, gene] = alphabet.domain[gene]


def initial_genomes(alphabet: Alphabet, max_rules: int, capacity: int, generator: np.random.Generator) -> Genomes:
    """Algorithm 5. The first individuals have one size each."""
    n_classes = int(alphabet.domain[-1])
    rules = generator.integers(0, alphabet.domain, (capacity, max_rules, len(alphabet.domain)), dtype=np.uint16)
    rules[:, :n_classes, -1] = np.arange(n_classes)
    n_rules = generator.integers(n_classes, max_rules + 1, capacity)
    every_size = np.arange(n_classes, max_rules + 1)[:capacity]
    n_rules[: len(every_size)] = every_size
    crossover = generator.integers(0, N_CROSSOVERS, capacity)
    mutation = generator.integers(0, N_MUTATIONS if alphabet.most_conditions else GROWTH, capacity)
    if alphabet.most_conditions:
        for member in range(capacity):
            _shorten(alphabet, rules[member, : n_rules[member]], generator)
    every_rule = np.tile(np.arange(max_rules), (capacity, 1))
    return Genomes(alphabet, rules, n_rules, crossover, mutation, every_rule, n_rules.copy())


@inner
def sparse_sizes(genomes: Genomes, member: int) -> tuple[int, int]:
    """The summed length of the rules, and how many of them are not wholly blank."""
    alphabet = genomes.alphabet
    total = 0
    n_rules = 0
    for position in range(genomes.n_rules[member]):
        rule = genomes.rules[member, position]
        length = 0
        for gene in range(len(rule) - 1):
            length += alphabet.conditions[unsigned(alphabet.first[gene] + rule[gene])]
        total += length
        n_rules += length > 0
    return total, n_rules


@inlined
def note_edit(genomes: Genomes, child: int, position: int) -> None:
    edited = genomes.edited[child]
    count = genomes.n_edited[child]
    for edit in range(count):
        if edited[edit] == position:
            return
    edited[unsigned(count)] = position
    genomes.n_edited[child] = count + 1


@inlined
def copy_genes(source: Array, target: Array, count: int) -> None:
    source_genes = source.flat
    target_genes = target.flat
    for gene in range(count):
        target_genes[gene] = source_genes[gene]


@inlined
def clone(genomes: Genomes, child: int, parent: int) -> None:
    copy_genes(genomes.rules[parent], genomes.rules[child], genomes.n_rules[parent] * genomes.rules.shape[2])
    genomes.n_rules[child] = genomes.n_rules[parent]
    genomes.crossover[child] = genomes.crossover[parent]
    genomes.mutation[child] = genomes.mutation[parent]
    genomes.n_edited[child] = 0


@inlined
def _exchange_rules(genomes: Genomes, one: int, other: int, rng: Array) -> None:
    """Algorithm 9."""
    position = below(rng, genomes.n_rules[one])
    other_position = below(rng, genomes.n_rules[other])
    first = genomes.rules[one, position]
    second = genomes.rules[other, other_position]
    for gene in range(len(first)):
        first[gene], second[gene] = second[gene], first[gene]
    note_edit(genomes, one, position)
    note_edit(genomes, other, other_position)


@inlined
def borrow_rule(genomes: Genomes, taker: int, giver: int, rng: Array) -> None:
    """One half of Algorithm 10."""
    position = genomes.n_rules[taker]
    if position < genomes.rules.shape[1]:
        source = genomes.rules[giver, below(rng, genomes.n_rules[giver])]
        copy_genes(source, genomes.rules[taker, position], len(source))
        note_edit(genomes, taker, position)
        genomes.n_rules[taker] += 1


@inlined
def cross(genomes: Genomes, one: int, other: int, rng: Array) -> None:
    """Algorithm 7."""
    if uniform(rng) < REDRAW_PROBABILITY:
        genomes.crossover[one] = below(rng, N_CROSSOVERS)
    genomes.crossover[other] = genomes.crossover[one]
    if genomes.crossover[one] == RULE_CROSSOVER:
        _exchange_rules(genomes, one, other, rng)
    elif genomes.crossover[one] == INCREMENTAL_CROSSOVER:
        borrow_rule(genomes, one, other, rng)
        borrow_rule(genomes, other, one, rng)


@inlined
def _add_rule(genomes: Genomes, child: int, rng: Array) -> None:
    """Algorithm 11. Where genes may be blank, the new rule has one condition."""
    domain = genomes.alphabet.domain
    position = genomes.n_rules[child]
    rule = genomes.rules[child, position]
    for gene in range(len(domain)):
        rule[gene] = below(rng, domain[gene])
    if genomes.alphabet.most_conditions:
        kept = below(rng, len(domain) - 1)
        for gene in range(len(domain) - 1):
            if gene != kept:
                rule[gene] = domain[gene]
    note_edit(genomes, child, position)
    genomes.n_rules[child] += 1


@inner
def random_gene(genomes: Genomes, child: int, blank: bool, rng: Array) -> tuple[int, int]:
    """The rule and attribute of one of the blank genes, or of one of the others. Any gene, if there is none."""
    domain = genomes.alphabet.domain
    n_attributes = len(domain) - 1
    n_fitting = 0
    for position in range(genomes.n_rules[child]):
        for gene in range(n_attributes):
            n_fitting += (genomes.rules[child, position, gene] == domain[gene]) == blank
    to_skip = below(rng, n_fitting)
    for position in range(genomes.n_rules[child]):
        for gene in range(n_attributes):
            to_skip -= (genomes.rules[child, position, gene] == domain[gene]) == blank
            if to_skip < 0:
                return position, gene
    return below(rng, genomes.n_rules[child]), below(rng, n_attributes)


@inlined
def mutate_gene(genomes: Genomes, child: int, operator: int, rng: Array) -> None:
    """Algorithm 12 gives an attribute a random value. Growth does that to a blank, and shrinkage makes one."""
    domain = genomes.alphabet.domain
    if genomes.alphabet.most_conditions:
        position, gene = random_gene(genomes, child, operator == GROWTH, rng)
    else:
        position = below(rng, genomes.n_rules[child])
        gene = below(rng, len(domain) - 1)
    genomes.rules[child, position, gene] = domain[gene] if operator == SHRINKAGE else below(rng, domain[gene])
    note_edit(genomes, child, position)


@inlined
def last_mutation(genomes: Genomes) -> int:
    return SHRINKAGE if genomes.alphabet.most_conditions else INTEGER_MUTATION


@inlined
def mutate(genomes: Genomes, child: int, rng: Array) -> None:
    """Algorithm 8."""
    if uniform(rng) < REDRAW_PROBABILITY:
        genomes.mutation[child] = below(rng, last_mutation(genomes) + 1)
    operator = genomes.mutation[child]
    if operator == INCREMENTAL_MUTATION:
        if genomes.n_rules[child] < genomes.rules.shape[1]:
            _add_rule(genomes, child, rng)
    elif operator != NO_OPERATOR:
        mutate_gene(genomes, child, operator, rng)
