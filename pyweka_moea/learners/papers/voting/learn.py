"""From a table to a front of voting rule sets, and the picks among them."""

import math
from collections.abc import Callable, Iterable
from typing import cast

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.gaps import tells_class
from pyweka_moea.encoding.training import Training
from pyweka_moea.errors import InputError
from pyweka_moea.families.objectives.labels import LabelObjective
from pyweka_moea.families.objectives.registry import objective_named
from pyweka_moea.learners.archive import Candidate, knee, non_dominated, penalised
from pyweka_moea.learners.papers.voting.decoding import BLANK, RuleDecoder, hard_outcomes
from pyweka_moea.learners.papers.voting.settings import RuleSetSettings, VotingSettings
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.voting_rules import VotingRules

# Both are well below a full description, since many different rule sets give much the same points.
NATS_PER_CONDITION = 2.0  # where the search chose which attributes to name
NATS_PER_RULE_ATTRIBUTE = 0.3  # where a rule has to name them all
CHANCE_NATS = 3.0  # luck shortens a full description by this much less than once in twenty times


def _full_description(rule_set: Array, decoder: RuleDecoder, is_sparse: bool) -> float:
    """The nats that name each gene's value and, where rules may leave attributes out, its attribute and class."""
    named = rule_set[:, :-1] != BLANK
    which = math.log(len(decoder.columns) * decoder.training.n_classes) if is_sparse else 0.0
    return float(named.sum(axis=0) @ (np.log(decoder.columns.max(axis=1) + 1.0) + which))


def _beats_chance(rule_sets: list[Array], unexplained: list[float], decoder: RuleDecoder, is_sparse: bool) -> bool:
    """Whether some model repays its full description, or some attribute tells about the class by itself."""
    for rule_set, nats in zip(rule_sets[1:], unexplained[1:], strict=True):
        if unexplained[0] - nats > _full_description(rule_set, decoder, is_sparse) + CHANCE_NATS:
            return True
    sums = (decoder.training.sums(column, int(column.max()) + 1) for column in decoder.columns)
    return any(tells_class(by_value, len(decoder.columns)) for by_value in sums)


def shortest_description(
    rule_sets: list[Array], models: list[VotingRules], unexplained: list[float], decoder: RuleDecoder, is_sparse: bool
) -> int:
    """The prices rank models that have rules, but cannot tell signal from noise: a test of its own does that."""
    first = int(models[0].base_class is not None)
    if first and (len(models) == 1 or not _beats_chance(rule_sets, unexplained, decoder, is_sparse)):
        return 0
    sizes = [model.n_conditions if is_sparse else model.n_rules for model in models[first:]]
    price = NATS_PER_CONDITION if is_sparse else NATS_PER_RULE_ATTRIBUTE * len(decoder.columns)
    return first + penalised(sizes, unexplained[first:], price)


def objective_on(training: Training, objective: str | Callable[[Array], float]) -> LabelObjective:
    return cast(LabelObjective, objective_named(objective)(training.class_weights, training.schema.positive))


def posed(data: Dataset, settings: RuleSetSettings) -> tuple[RuleDecoder, LabelObjective]:
    """The encoded table, and the objective on it."""
    decoder = RuleDecoder(data, settings)
    training = decoder.training
    needs_each_class = settings.follows_paper or not settings.is_sparse
    if needs_each_class and settings.most_rules(training.n_classes) < training.n_classes:
        raise InputError(f"{data.source}: max_rules must be at least the number of classes, {training.n_classes}")
    return decoder, objective_on(training, settings.objective)


def front_of(
    found: Iterable[Candidate], decoder: RuleDecoder, objective: LabelObjective, settings: RuleSetSettings
) -> Front:
    """Each candidate's genome is a rule set."""
    sizes, losses, rule_sets = map(list, zip(*non_dominated(found), strict=True))
    models = []
    unexplained = []
    for rule_set in rule_sets:
        tally = decoder.tally(rule_set)
        models.append(estimate(decoder.draft(rule_set), tally, objective))
        unexplained.append(objective.nats(tally.sums, hard_outcomes(tally)))
    first = int(len(sizes) > 1 and sizes[0] == 0)  # from a constant model, the knee would be the very first step
    picks = {
        "knee": first + knee(sizes[first:], losses[first:]),
        "penalised": shortest_description(rule_sets, models, unexplained, decoder, settings.is_sparse),
        "best": len(sizes) - 1,
    }
    usual = picks["best" if settings.follows_paper else "penalised"]
    return Front(list(models), picks.get(settings.pick, usual), picks)


def _constant(decoder: RuleDecoder, objective: LabelObjective) -> Candidate:
    rule_set = decoder.constant_rule_set()
    tally = decoder.tally(rule_set)
    return Candidate(0, objective.loss(tally.sums, hard_outcomes(tally)), rule_set)


def learn(data: Dataset, settings: VotingSettings, generator: np.random.Generator) -> Front:
    """Only the search in use is imported."""
    decoder, objective = posed(data, settings)
    if not decoder.has_choices:
        return front_of([_constant(decoder, objective)], decoder, objective, settings)
    scaled = objective.for_search(decoder.training.class_costs)
    if settings.follows_paper:
        from pyweka_moea.learners.papers.voting.evolution import evolved

        found, volumes = evolved(decoder, settings, scaled, generator)
        evaluations = settings.population_size * len(volumes)
    else:
        from pyweka_moea.learners.papers.voting.memetic import MemeticSearch

        search = MemeticSearch(decoder, settings, scaled, generator)
        volumes = search.run()
        found = [*search.rule_sets(), _constant(decoder, scaled)]
        evaluations = None
    front = front_of(found, decoder, objective, settings)
    front.hypervolume_steps = steps_of(volumes)
    front.evaluations = evaluations
    return front
