"""From a table to a front of voting rule sets."""

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.learners.papers.voting.decoding import Decoder, constant_rule_set, hard_outcomes
from pyweka_moea.learners.papers.voting.filling import with_fill
from pyweka_moea.learners.papers.voting.picking import shortest_description
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.validation import FOLDS, validated
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.search.archive import Candidate, knee, non_dominated
from pyweka_moea.search.encoding.training import Training, prepare
from pyweka_moea.search.threads import limited_to, seconds_left

SPARE_RULES = 10  # beyond one for each class, as in the paper


def _constant(decoder: Decoder, objective: Objective) -> Candidate:
    rule_set = constant_rule_set(decoder.training)
    tally = decoder.tally(rule_set)
    return Candidate(0, objective.loss(tally.sums, hard_outcomes(tally)), rule_set)


def _search(
    decoder: Decoder, settings: VotingSettings, objective: Objective, share: float, generator: np.random.Generator
) -> tuple[list[Candidate], Array]:
    """The front, each genome a rule set, and the hypervolume by generation. Only the search in use is imported."""
    training, columns = decoder.training, decoder.columns
    max_rules = settings.max_rules or training.n_classes + SPARE_RULES
    if settings.algorithm == "memetic":
        from pyweka_moea.learners.papers.voting.memetic import MemeticSearch

        search = MemeticSearch(training, columns, settings, max_rules, generator)
        volumes = search.run(share)
        return non_dominated([*search.rule_sets(), _constant(decoder, objective)]), volumes
    from pyweka_moea.learners.papers.voting.paper_search import paper_search

    result = paper_search(training, columns, settings, max_rules, generator)
    points = zip(result.losses.tolist(), result.rule_sets, strict=True)
    return non_dominated(Candidate(len(rules), loss, rules) for loss, rules in points), result.hypervolumes


def learn(data: Dataset, settings: VotingSettings, generator: np.random.Generator) -> Front:
    training = prepare(data, settings.discretizer, settings.exclude or (), settings.class_weight, settings.group)
    if not settings.is_sparse and settings.max_rules and settings.max_rules < training.n_classes:
        raise InputError(f"{data.source}: max_rules must be at least the number of classes, {training.n_classes}")
    is_papers = settings.algorithm != "memetic"
    training, fill = with_fill(training, keep_telling_gaps=not settings.fills_every_gap)
    decoder, objective = Decoder(training, fill), OBJECTIVES[settings.objective](training.class_weights)
    pick = settings.pick if settings.pick != "auto" else "best" if is_papers else "penalised"
    seconds = seconds_left() / (2 if pick == "validated" else 1)  # the folds together get as long as the search
    if training.features and training.n_classes > 1:
        with limited_to(seconds):
            front, volumes = _search(decoder, settings, objective, 1.0, generator)
        steps = steps_of(volumes)
    else:
        front, steps = [_constant(decoder, objective)], []

    sizes, losses, rule_sets = map(list, zip(*front, strict=True))
    models, unexplained = [], []
    for rule_set in rule_sets:
        tally = decoder.tally(rule_set)
        models.append(estimate(decoder.draft(rule_set, hard=is_papers), tally, objective))
        unexplained.append(objective.nats(tally.sums, hard_outcomes(tally)))
    first = int(len(front) > 1 and sizes[0] == 0)  # from a constant model, the knee would be the very first step
    picks = {
        "knee": first + knee(sizes[first:], losses[first:]),
        "penalised": shortest_description(rule_sets, models, unexplained, decoder, settings.is_sparse),
        "best": len(front) - 1,
    }

    def trial(part: Training, test: Training) -> list[tuple[int, Array, Array]]:
        with limited_to(seconds / FOLDS):
            inner, _ = _search(Decoder(part, fill), settings, objective, 1 / FOLDS, generator)
        held_out = Decoder(test, fill)
        tallies = [(candidate.size, held_out.tally(candidate.genome)) for candidate in inner]
        return [(size, tally.sums, hard_outcomes(tally)) for size, tally in tallies]

    if pick == "validated":
        picks[pick] = validated(sizes, training, objective, trial, generator) if len(front) > 1 else 0
    return Front(list(models), picks[pick], picks, steps)
