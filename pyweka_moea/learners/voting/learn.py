"""From a table to a front of voting rule sets."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.evolve.archive import Candidate, non_dominated
from pyweka_moea.learners.encoding.training import Feature, Training, prepare
from pyweka_moea.learners.hider.decoding import interval_condition
from pyweka_moea.learners.objectives import confusion_loss
from pyweka_moea.learners.picking import FOLDS, cheap_picks, validated
from pyweka_moea.learners.voting.grid import filled_columns, modes
from pyweka_moea.learners.voting.settings import VotingSettings
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Rule
from pyweka_moea.models.voting_rules import VotingRules, softmax, tie_offsets

SPARE_RULES = 10
NATS_PER_CONDITION = 2.0
NATS_PER_RULE_ATTRIBUTE = 0.3
CALIBRATION_CELLS = 100_000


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


def _sharpness(scores: Array, training: Training) -> float:
    """The softmax scale of greatest likelihood. Targets are smoothed by one row, so that it is finite on clean data."""
    step = max(1, scores.size // CALIBRATION_CELLS)
    leads = scores[::step] + tie_offsets(training.n_classes)
    weights, doubt = training.costs[::step], 1 / (training.weights.sum() + 1)
    target = (1 - doubt) * leads[np.arange(len(leads)), training.labels[::step]] + doubt * leads.mean(axis=1)
    low, high = 1e-3, 50.0
    for _ in range(12):
        middle = (low * high) ** 0.5
        too_sharp = weights @ ((softmax(middle * leads) * leads).sum(axis=1) - target) > 0
        low, high = (low, middle) if too_sharp else (middle, high)
    return float(f"{(low * high) ** 0.5:.3g}")


def _condition(feature: Feature, code: int, mode: int) -> Condition:
    test = (
        Condition(feature.index, values=(code,)) if feature.edges is None else interval_condition(feature, code, code)
    )
    return replace(test, if_missing=code == mode)


def _model(candidate: Candidate, training: Training, fill: list[int], columns: Array, hard: bool) -> VotingRules:
    rules = []
    for *codes, label in sorted(candidate.genome.tolist(), key=lambda rule: rule[-1]):
        genes = zip(training.features, codes, fill, strict=True)
        if conditions := tuple(_condition(f, code, mode) for f, code, mode in genes if code < f.n_codes):
            rules.append(Rule(conditions, label))
    if not rules:
        return _constant_model(training, 0, candidate.loss)
    scores = _scores(candidate.genome, training, columns)
    accuracy = float(training.weights @ (scores.argmax(axis=1) == training.labels) / training.weights.sum())
    sharpness = None if hard else _sharpness(scores, training)
    return VotingRules(training.schema, tuple(rules), accuracy, candidate.loss, sharpness)


def _constant_model(training: Training, label: int, loss: float) -> VotingRules:
    accuracy = float(training.weights[training.labels == label].sum() / training.weights.sum())
    return VotingRules(training.schema, (Rule((), label),), accuracy, loss, base_class=label)


def learn(data: Dataset, settings: VotingSettings, generator: np.random.Generator) -> Front:
    training = prepare(data, settings.discretizer, settings.exclude or (), settings.class_weight)
    objective, by_rules = settings.objective, settings.size_objective == "rules"
    if by_rules and settings.max_rules and settings.max_rules < training.n_classes:
        raise InputError(f"{data.source}: max_rules must be at least the number of classes, {training.n_classes}")
    if not training.features or training.n_classes == 1:
        label = int(training.class_costs.argmax())
        loss = confusion_loss(objective, training.confusion(np.full(len(training.labels), label)))
        return Front([_constant_model(training, label, loss)], 0, {"knee": 0, "penalised": 0, "best": 0})

    fill, hard = modes(training), settings.algorithm != "memetic"
    front, volumes = _search(training, fill, settings, 1.0, generator)
    nats = NATS_PER_RULE_ATTRIBUTE * len(fill) if by_rules else NATS_PER_CONDITION
    picks = cheap_picks(front, training, objective, nats)
    pick = settings.pick if settings.pick != "auto" else "best" if hard else "penalised"
    if pick == "validated":
        picks[pick] = validated(
            front,
            training,
            objective,
            lambda part: _search(part, fill, settings, 1 / FOLDS, generator)[0],
            lambda rule_set, part: _scores(rule_set, part, filled_columns(part, fill)).argmax(axis=1),
            generator,
        )
    columns = filled_columns(training, fill)
    return Front([_model(c, training, fill, columns, hard) for c in front], picks[pick], picks, steps_of(volumes))
