"""Runs one of the evolutionary searches. Each is a module with `new_state`, the kernel `evolve`, and `survivors`.

`evolve` runs a generation for each entry of `volumes`, from number `first`, and returns how many it ran before it was
halted. Generation 0 only evaluates the initial population, and always runs.
"""

from functools import partial
from importlib import import_module

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.labels import LabelObjective
from pyweka_moea.learners.archive import Candidate
from pyweka_moea.learners.papers.voting.decoding import RuleDecoder
from pyweka_moea.learners.papers.voting.genomes import new_alphabet, rule_set_of
from pyweka_moea.learners.papers.voting.losses import compiled_loss
from pyweka_moea.learners.papers.voting.population import new_population
from pyweka_moea.learners.papers.voting.scores import new_row_bits
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.variation import Variation
from pyweka_moea.learners.threads import TaskThreads, time_is_up

MODULES = {"enora": "enora", "nsga2": "enora", "moead": "moead", "mode": "mode"}
GENERATIONS_BETWEEN_REPORTS = 1000  # fewer give a smoother progress bar, and more calls from Python


def evolved(
    decoder: RuleDecoder, settings: VotingSettings, objective: LabelObjective, generator: np.random.Generator
) -> tuple[list[Candidate], Array]:
    """The rule sets that the search ends with, and the hypervolume after each generation."""
    search = import_module(f"{__package__}.{MODULES[settings.algorithm]}")
    training = decoder.training
    alphabet = new_alphabet(training, settings.most_conditions if settings.is_sparse else 0)
    rows = new_row_bits(training, decoder.columns, alphabet)
    max_rules = settings.most_rules(training.n_classes)
    n_archived = max(max_rules, alphabet.most_conditions) + 1 if settings.algorithm == "moead" else 0
    population = new_population(
        rows, alphabet, max_rules, settings.by_conditions, settings.population_size, n_archived, generator
    )
    state = search.new_state(population, settings)
    variation = Variation(settings.is_differential, settings.crossover_rate, settings.scale_factor)
    volumes = np.zeros(settings.generations + 1)
    with TaskThreads(1) as threads, progress.bar(settings.algorithm, len(volumes)) as report:
        for first in range(0, len(volumes), GENERATIONS_BETWEEN_REPORTS):
            stretch = volumes[first : first + GENERATIONS_BETWEEN_REPORTS]
            with compiled_loss(objective, population.scores) as loss:
                evolve = partial(search.evolve, population, state, variation, loss, first, stretch)
                (n_run,) = threads.results([evolve])
            report(first + n_run)
            if n_run < len(stretch) or time_is_up():
                volumes = volumes[: first + n_run]
                break
    genomes = population.genomes
    found = []
    for member in search.survivors(population, state):
        rule_set = rule_set_of(alphabet, genomes.rules[member, : genomes.n_rules[member]])
        found.append(Candidate(int(population.size[member]), float(population.loss[member]), rule_set))
    return found, volumes
