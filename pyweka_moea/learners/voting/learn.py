"""From a table to a front of voting rule sets."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.evolve.archive import Candidate, non_dominated
from pyweka_moea.learners.encoding.decoding import interval_condition
from pyweka_moea.learners.encoding.training import Feature, Training, prepare
from pyweka_moea.learners.validation import FOLDS, validated
from pyweka_moea.learners.voting.grid import filled_columns, modes
from pyweka_moea.learners.voting.settings import VotingSettings
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.refit import refit
from pyweka_moea.models.tally import Tally
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.objectives.objective import Objective
from pyweka_moea.objectives.picks import quick_picks
from pyweka_moea.objectives.registry import OBJECTIVES

SPARE_RULES = 10
NATS_PER_CONDITION = 2.0
NATS_PER_RULE_ATTRIBUTE = 0.3


def _search(
    training: Training, fill: list[int], settings: VotingSettings, share: float, generator: np.random.Generator
) -> tuple[list[Candidate], Array]:
    """The front, each genome as `[rule, gene]`, and the hypervolume by generation."""
    columns, max_rules = filled_columns(training, fill), settings.max_rules or training.n_classes + SPARE_RULES
    if settings.algorithm == "memetic":
        from pyweka_moea.learners.voting.memetic import MemeticSearch

        search = MemeticSearch(training, columns, settings, max_rules, generator)
        volumes = search.run(share)
        return [c._replace(genome=search.rule_set(c.genome)) for c in search.archive.front()], volumes
    from pyweka_moea.learners.voting.paper_search import paper_search

    budget = settings.population_size, settings.generations
    result = paper_search(training, columns, settings.algorithm, settings.objective, max_rules, *budget, generator)
    points = zip(result.losses.tolist(), result.rule_sets, strict=True)
    return non_dominated(Candidate(len(rules), loss, rules) for loss, rules in points), result.hypervolumes


def _scores(rule_set: Array, training: Training, columns: Array) -> Array:
    scores = np.zeros((training.n_classes, columns.shape[1]), np.int32)
    for rule in rule_set.astype(np.uint16):
        scores[rule[-1]] += (columns == rule[:-1, None]).sum(axis=0, dtype=np.int32)
    return scores.T


def _by_prediction(rule_set: Array, training: Training, columns: Array) -> tuple[Array, Array]:
    """The rows' sums and outcomes, grouped by predicted class."""
    predicted = _scores(rule_set, training, columns).argmax(axis=1)
    return training.sums(predicted, training.n_classes), np.eye(training.n_classes)


def _condition(feature: Feature, code: int, mode: int) -> Condition:
    test = (
        Condition(feature.index, values=(code,)) if feature.edges is None else interval_condition(feature, code, code)
    )
    return replace(test, if_missing=code == mode)


def _model(
    candidate: Candidate, training: Training, fill: list[int], columns: Array, objective: Objective, hard: bool
) -> VotingRules:
    rules = []
    for *codes, label in sorted(candidate.genome.tolist(), key=lambda rule: rule[-1]):
        genes = zip(training.features, codes, fill, strict=True)
        if conditions := tuple(_condition(f, code, mode) for f, code, mode in genes if code < f.n_codes):
            rules.append(Rule(conditions, label))
    if not rules:
        return _constant_model(training, 0, objective)
    tally = Tally.of(
        _scores(candidate.genome, training, columns), training.labels, training.weights, training.n_classes
    )
    return refit(VotingRules(training.schema, tuple(rules), sharpness=None if hard else 1.0), tally, objective)


def _constant_model(training: Training, label: int, objective: Objective) -> VotingRules:
    tally = Tally(np.eye(training.n_classes)[[label]], np.bincount(training.labels, training.weights)[None])
    return refit(VotingRules(training.schema, (Rule((), label),), base_class=label), tally, objective)


def learn(data: Dataset, settings: VotingSettings, generator: np.random.Generator) -> Front:
    training = prepare(data, settings.discretizer, settings.exclude or (), settings.class_weight, settings.group)
    training = training.without_constants()
    objective, by_rules = OBJECTIVES[settings.objective](training.class_weights), settings.size_objective == "rules"
    if by_rules and settings.max_rules and settings.max_rules < training.n_classes:
        raise InputError(f"{data.source}: max_rules must be at least the number of classes, {training.n_classes}")
    if not training.features or training.n_classes == 1:
        label = int(training.class_costs.argmax())
        return Front([_constant_model(training, label, objective)], 0, {"knee": 0, "penalised": 0, "best": 0})

    fill, hard = modes(training), settings.algorithm != "memetic"
    front, volumes = _search(training, fill, settings, 1.0, generator)
    nats = NATS_PER_RULE_ATTRIBUTE * len(fill) if by_rules else NATS_PER_CONDITION
    columns, sizes = filled_columns(training, fill), [c.size for c in front]
    unexplained = [objective.nats(*_by_prediction(c.genome, training, columns)) for c in front]
    picks = quick_picks(sizes, [c.loss for c in front], unexplained, nats)
    pick = settings.pick if settings.pick != "auto" else "best" if hard else "penalised"

    def trial(part: Training, test: Training) -> list[tuple[int, Array, Array]]:
        inner = _search(part, fill, settings, 1 / FOLDS, generator)[0]
        return [(c.size, *_by_prediction(c.genome, test, filled_columns(test, fill))) for c in inner]

    if pick == "validated":
        picks[pick] = validated(sizes, training, objective, trial, generator)
    models: list[Model] = [_model(c, training, fill, columns, objective, hard) for c in front]
    return Front(models, picks[pick], picks, steps_of(volumes))
