"""One evolutionary run, which yields one rule (Aguilar-Ruiz et al., Section V)."""

from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.jit.rng import below, random_bits, uniform
from pyweka_moea.learners.papers.hider.coverage import Bitsets, RowWeights, rule_cover, weight_of
from pyweka_moea.learners.papers.hider.genes import (
    Genes,
    copy_gene,
    copy_words,
    count_values,
    flip_value,
    has_value,
    interval_bins,
    interval_gene,
)
from pyweka_moea.learners.papers.hider.operators import (
    Axes,
    bin_centre,
    cross_hybrid,
    cross_natural,
    express,
    mutate_hybrid,
    mutate_natural,
)

FIRST_RESTRICTIONS = 3  # in a new rule, on average; with many attributes all restricted, it would cover one row alone
LEAST_FITNESS = 1e-9  # on the wheel, which has no room for a negative one
ELITE, ELITE_MUTANT, FIRST_COPY = range(3)  # places in a generation


class Problem(NamedTuple):
    genes: Genes
    axes: Axes
    bitsets: Bitsets
    weights: RowWeights
    class_rows: Array
    remaining: Array
    covered: Array  # scratch space


class Rates(NamedTuple):
    hybrid: bool
    error_penalty: float
    relaxing: float
    mutation: float
    opening: float
    n_copies: int


class Generations(NamedTuple):
    """Two generations: generation g lives in half g % 2."""

    rules: Array
    bounds: Array  # the real genes; unused by the natural encoding
    labels: Array
    fitness: Array
    wheel: Array  # running fitness, over individuals in order of class
    on_wheel: Array
    class_start: Array


@inlined
def _open_gene(genes: Genes, population: Generations, member: int, attribute: int) -> None:
    copy_gene(genes, genes.open_rule, population.rules[member], attribute)
    population.bounds[member, attribute, 0] = 0.0
    population.bounds[member, attribute, 1] = 1.0


@inner
def _from_example(
    genes: Genes, axes: Axes, hybrid: bool, population: Generations, member: int, codes: Array, rng: Array
) -> None:
    """A rule that covers the example. A few genes restrict, each widened at random from the example's value."""
    rule = population.rules[member]
    bounds = population.bounds[member]
    for attribute in range(len(codes)):
        code = signed(codes[attribute])
        n_codes = genes.n_codes[attribute]
        _open_gene(genes, population, member, attribute)
        if code == n_codes or below(rng, len(codes)) >= FIRST_RESTRICTIONS:
            continue
        if not genes.is_numeric[attribute]:
            for word in range(genes.start[attribute], genes.start[attribute + 1]):
                rule[word] &= signed(random_bits(rng))
            if not has_value(genes, rule, attribute, code):
                flip_value(genes, rule, attribute, code)
        elif hybrid:
            centre = bin_centre(axes, attribute, code)
            bounds[attribute, 0] = centre * uniform(rng)
            bounds[attribute, 1] = 1 - (1 - centre) * uniform(rng)
            express(genes, axes, bounds, rule, attribute)
        else:
            first = below(rng, code + 1)
            last = code + below(rng, n_codes - code)
            rule[genes.start[attribute]] = interval_gene(first, last, n_codes)


@inlined
def _volume(genes: Genes, axes: Axes, rule: Array) -> float:
    """The share of the attribute space that a rule covers."""
    volume = 1.0
    for attribute in range(len(genes.n_codes)):
        if genes.is_numeric[attribute]:
            first, last = interval_bins(rule[genes.start[attribute]], genes.n_codes[attribute])
            volume *= axes.edges[axes.first[attribute] + last + 1] - axes.edges[axes.first[attribute] + first]
        else:
            volume *= count_values(genes, rule, attribute) / genes.n_codes[attribute]
    return volume


@inner
def fitness_of(problem: Problem, rule: Array, label: int, total: float, rates: Rates) -> float:
    """Equation 14, with the original HIDER's relaxing coefficient."""
    covered = problem.covered
    rule_cover(problem.genes, problem.bitsets, rule, problem.remaining, covered)
    right = weight_of(problem.weights, covered, problem.class_rows[label])
    punished = max(0.0, (1 - rates.relaxing) * weight_of(problem.weights, covered, covered) - right)
    return total - rates.error_penalty * punished + right + _volume(problem.genes, problem.axes, rule)


@inlined
def _build_wheel(population: Generations, base: int) -> int:
    """Lay the generation out class by class, so that a mate is one spin within a stretch. Returns its best."""
    place = 0
    best = base
    for label in range(len(population.class_start) - 1):
        for member in range(base, base + len(population.on_wheel)):
            if population.labels[member] == label:
                population.on_wheel[place] = member
                population.wheel[place + 1] = population.wheel[place] + max(population.fitness[member], LEAST_FITNESS)
                place += 1
                if population.fitness[member] > population.fitness[best]:
                    best = member
        population.class_start[label + 1] = place
    return best


@inlined
def _spin(population: Generations, start: int, stop: int, rng: Array) -> int:
    wheel = population.wheel
    span = stop - start
    mark = wheel[start] + uniform(rng) * (wheel[stop] - wheel[start])
    while span > 1:
        half = span >> 1
        start += half * (wheel[unsigned(start + half)] <= mark)
        span -= half
    return population.on_wheel[start]


@inlined
def _differ(rule: Array, other: Array) -> bool:
    """Once a population has converged, most children equal their parent, and keep its fitness."""
    difference = 0
    for word in range(len(rule)):
        difference |= rule[word] ^ other[word]
    return difference != 0


@inlined
def _next_individual(
    genes: Genes, axes: Axes, rates: Rates, population: Generations, best: int, child: int, rng: Array
) -> bool:
    """A generation is the best, a mutant of it, copies, and then children. True if it needs evaluating."""
    size = len(population.on_wheel)
    rules = population.rules
    place = child % size
    parent = best if place < FIRST_COPY else _spin(population, population.class_start[0], size, rng)
    label = population.labels[parent]
    bred = place >= FIRST_COPY + rates.n_copies
    population.labels[child] = label
    population.fitness[child] = population.fitness[parent]
    if bred:
        mate = _spin(population, population.class_start[label], population.class_start[label + 1], rng)
        if rates.hybrid:
            cross_hybrid(genes, axes, population.bounds, rules, parent, mate, child, rng)
        else:
            cross_natural(genes, rules[parent], rules[mate], rules[child], rng)
    else:
        copy_words(rules[parent], rules[child])
        for attribute in range(len(genes.n_codes) * rates.hybrid):
            for side in range(2):
                population.bounds[child, attribute, side] = population.bounds[parent, attribute, side]
    if place == ELITE or (place != ELITE_MUTANT and uniform(rng) >= rates.mutation):
        return bred and _differ(rules[child], rules[parent])
    attribute = below(rng, len(genes.n_codes))
    if uniform(rng) < rates.opening:
        _open_gene(genes, population, child, attribute)
    elif rates.hybrid:
        mutate_hybrid(genes, axes, population.bounds[child], rules[child], attribute, rng)
    else:
        mutate_natural(genes, rules[child], attribute, rng)
    return True


@kernel
def evolve(
    problem: Problem, rates: Rates, population: Generations, examples: Array, generations: int, rng: Array, halt: Array
) -> int:
    """Generation 0 is made from the examples. Returns the best individual of the last."""
    problem = by_reference(problem)
    population = by_reference(population)
    size = len(population.on_wheel)
    total = weight_of(problem.weights, problem.remaining, problem.remaining)
    best = 0
    for generation in range(generations + 1):
        base = generation % 2 * size
        for child in range(base, base + size):
            if halt[0]:
                return best
            if generation == 0:
                _from_example(problem.genes, problem.axes, rates.hybrid, population, child, examples[child], rng)
            elif not _next_individual(problem.genes, problem.axes, rates, population, best, child, rng):
                continue
            rule = population.rules[child]
            label = population.labels[child]
            population.fitness[child] = fitness_of(problem, rule, label, total, rates)
        best = _build_wheel(population, base)
    return best
