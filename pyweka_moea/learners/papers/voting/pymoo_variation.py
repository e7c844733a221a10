"""The operators of Jimenez et al. for pymoo and a RuleProblem, as the paper prints them in Algorithms 5 to 12.

genomes.py has the same ones as kernels, and the tests hold the two to the same children. `i` and `j` are the paper's.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pymoo.core.crossover import Crossover
from pymoo.core.individual import Individual
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling
from pymoo.util import default_random_state

from pyweka_moea.errors import InputError
from pyweka_moea.learners.papers.voting.genomes import (
    INCREMENTAL_CROSSOVER,
    INCREMENTAL_MUTATION,
    INTEGER_MUTATION,
    REDRAW_PROBABILITY,
    RULE_CROSSOVER,
)
from pyweka_moea.learners.papers.voting.problem import RuleProblem

N_OPERATORS = 3  # of each kind: none, and the paper's two


@dataclass
class Chromosome:
    """Table 1. A rule is a value for each attribute, and then a class."""

    rules: list[list[int]]
    crossover: int  # the paper's d: the operator that this individual uses, and hands down
    mutation: int  # the paper's e

    @classmethod
    def of(cls, individual: Individual, problem: RuleProblem, random: Generator) -> Self:
        """An individual that came from other operators has no d or e, and draws them."""
        rules, n_rules = _checked(problem)._split(individual.X)
        carried = individual.get("operators") or random.integers(N_OPERATORS, size=2)
        return cls(rules[0, : n_rules[0]].tolist(), *carried)

    def individual(self, problem: RuleProblem) -> Individual:
        genes = np.ravel(self.rules)
        genome = np.concatenate([genes, np.zeros(problem.n_var - 1 - len(genes), int), [len(self.rules)]])
        return Individual(X=genome, operators=(self.crossover, self.mutation))


def _checked(problem: object) -> RuleProblem:
    if not isinstance(problem, RuleProblem):
        raise InputError(f"the operators for rules need a RuleProblem, not {type(problem).__name__}")
    return problem


def _n_values(problem: RuleProblem) -> list[int]:
    """How many values each gene of a rule has. Where rules may leave an attribute out, that is one of its values."""
    return [int(highest) + 1 for highest in problem.xu[: len(problem.attributes) + 1]]


def _random_rule(problem: RuleProblem, random: Generator) -> list[int]:
    return [int(random.integers(count)) for count in _n_values(problem)]


class RuleSampling(Sampling):
    """The paper's initial population: random rule sets of every size, each with a rule for every class."""

    @default_random_state
    def do(self, problem: RuleProblem, n_samples: int, *, random_state: Generator, **options: Any) -> Population:
        """Algorithm 5."""
        n_classes = _n_values(_checked(problem))[-1]
        sizes = range(n_classes, problem.max_rules + 1)
        population = []
        for k in range(n_samples):
            n_rules = sizes[k] if k < len(sizes) else random_state.choice(sizes)
            rules = [_random_rule(problem, random_state) for _ in range(n_rules)]
            for i in range(n_classes):
                rules[i][-1] = i
            population.append(Chromosome(rules, *random_state.integers(N_OPERATORS, size=2)).individual(problem))
        return Population(population)


class RuleCrossover(Crossover):
    """The paper's self-adaptive crossover: two parents exchange a rule, borrow one each, or stay as they are."""

    def __init__(self) -> None:
        super().__init__(n_parents=2, n_offsprings=2, prob=1.0)

    def cross(self, one: Chromosome, other: Chromosome, problem: RuleProblem, random: Generator) -> None:
        """Algorithm 7."""
        if random.random() < REDRAW_PROBABILITY:
            one.crossover = int(random.integers(N_OPERATORS))
        other.crossover = one.crossover
        if one.crossover == RULE_CROSSOVER:  # Algorithm 9
            i = random.integers(len(one.rules))
            j = random.integers(len(other.rules))
            one.rules[i], other.rules[j] = other.rules[j], one.rules[i]
        elif one.crossover == INCREMENTAL_CROSSOVER:  # Algorithm 10
            for taker, giver in ((one, other), (other, one)):
                if len(taker.rules) < problem.max_rules:
                    j = random.integers(len(giver.rules))
                    taker.rules.append(giver.rules[j].copy())

    @default_random_state
    def do(
        self, problem: RuleProblem, pop: Population, parents: Any = None, *, random_state: Generator, **options: Any
    ) -> Population:
        """`pop` holds the pairs, unless `parents` gives their indexes in it."""
        children = []
        for pair in pop if parents is None else pop[np.asarray(parents)]:
            one, other = (Chromosome.of(parent, problem, random_state) for parent in pair)
            self.cross(one, other, problem, random_state)
            children += [one.individual(problem), other.individual(problem)]
        return Population(children)


class RuleMutation(Mutation):
    """The paper's self-adaptive mutation: a child gains a random rule, has one value redrawn, or stays as it is."""

    def __init__(self) -> None:
        super().__init__(prob=1.0)

    def mutate(self, child: Chromosome, problem: RuleProblem, random: Generator) -> None:
        """Algorithm 8."""
        if random.random() < REDRAW_PROBABILITY:
            child.mutation = int(random.integers(N_OPERATORS))
        if child.mutation == INCREMENTAL_MUTATION and len(child.rules) < problem.max_rules:  # Algorithm 11
            child.rules.append(_random_rule(problem, random))
        elif child.mutation == INTEGER_MUTATION:  # Algorithm 12
            i = random.integers(len(child.rules))
            j = random.integers(len(problem.attributes))
            child.rules[i][j] = int(random.integers(_n_values(problem)[j]))

    @default_random_state
    def do(self, problem: RuleProblem, pop: Population, *, random_state: Generator, **options: Any) -> Population:
        """The mutants, as new individuals."""
        children = [Chromosome.of(individual, problem, random_state) for individual in pop]
        for child in children:
            self.mutate(child, problem, random_state)
        return Population([child.individual(problem) for child in children])
