"""From a table to a front of rule lists."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Dataset
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.objectives.registry import LABEL_OBJECTIVES, OBJECTIVES
from pyweka_moea.learners.lists.finishing import ListDecoder, tidied_front
from pyweka_moea.learners.lists.problem import ListProblem, first_marks
from pyweka_moea.learners.lists.search import RuleListSearch
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.steering import Steering, steered_training
from pyweka_moea.learners.validation import FOLDS, validated
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.tally import Tally
from pyweka_moea.search.archive import Candidate, knee, non_dominated, penalised
from pyweka_moea.search.encoding.training import Training
from pyweka_moea.search.threads import thread_count


def _keeps_to(steering: Steering, training: Training, model: Model) -> bool:
    """The last word on the user's limits, taken from the very probabilities that the model gives."""
    if not all(training.features[position].index in model.used_attributes for position in steering.required):
        return False
    if not steering.by_attribute or model.schema.positive is None:
        return True
    risks = [rule.probabilities[model.schema.positive] for rule in model.rules]
    return all(
        push * (risks[position] - later) >= 0
        for position, rule in enumerate(model.rules)
        for push in steering.pushes(rule.conditions)
        for later in risks[position + 1 :]
    )


def _search(
    training: Training, steering: Steering, settings: RuleListSettings, generator: np.random.Generator, fraction: float
) -> tuple[list[Candidate], ListProblem, Array]:
    """The front, each genome being a model and its unexplained nats; the problem; and the hypervolume by round."""
    problem = ListProblem(training, steering, settings)
    search = RuleListSearch(problem, settings, generator)
    decoder = ListDecoder(problem)
    volumes = search.run(fraction)
    price = problem.pricing.price(search.favourite().loss)
    form = RuleList if settings.objective in LABEL_OBJECTIVES else RiskList
    objective = OBJECTIVES[settings.objective](training.class_weights)
    candidates = []
    front = tidied_front(problem, search.archive.front(), price, thread_count(settings.n_jobs))
    if further := search.mend(front):
        front += tidied_front(problem, further, price, thread_count(settings.n_jobs))
    for _, _, solution in front:
        draft = form(training.schema, decoder.rules(solution.genome))
        model = estimate(draft, Tally(np.arange(len(solution.sums)), solution.sums), objective)
        if _keeps_to(steering, training, model):
            candidates.append(Candidate(model.n_conditions, model.training_loss, (model, solution.unexplained)))
    return non_dominated(candidates), problem, volumes


def _deciding_rules(model: Model, n_written: int, rows: Training) -> Array:
    """Each encoded row's rule. A bin's lower edge stands for the bin, since searched bounds lie on edges."""
    columns = {}
    for position, feature in enumerate(rows.features):
        is_coded = model.schema.attributes[feature.index].is_coded
        values = np.arange(feature.n_codes) if is_coded or feature.edges is None else feature.edges[:-1]
        columns[feature.index] = np.append(values, MISSING if is_coded else np.nan)[rows.codes[:, position]]
    first = first_marks(replace(rows, marks=rows.marks[:n_written]))
    searched = replace(model, rules=model.rules[n_written:]).keys(columns, len(first))
    return np.where(first < n_written, first, n_written + searched)


def learn(data: Dataset, settings: RuleListSettings, generator: np.random.Generator) -> Front:
    training, steering = steered_training(data, settings)
    for rule in steering.start:
        if rule.points is not None:
            raise InputError(f"start, line {rule.line}: the line has points, which only a scorecard can keep")
        if not rule.conditions:
            warn(f"start, line {rule.line}: the ELSE is left out, since the search adds its rules and its own ELSE")
    front, problem, volumes = _search(training, steering, settings, generator, 1.0)
    if not front:
        given = [name for name in ("start", "require", "monotone") if getattr(settings, name)]
        raise InputError(
            f"{data.source}: no list was found that keeps to {' and '.join(given)} within the other limits; "
            "loosen one, or check that the rows agree with your rules"
        )
    models, unexplained = zip(*(candidate.genome for candidate in front), strict=True)
    sizes = [candidate.size for candidate in front]
    pricing = problem.pricing
    picks = {
        "knee": knee(sizes, [candidate.loss for candidate in front]),
        "penalised": penalised(sizes, unexplained, pricing.nats * pricing.discount),
        "best": len(sizes) - 1,
    }

    def trial(part: Training, test: Training) -> list[tuple[int, Array, Array]]:
        inner = [candidate.genome[0] for candidate in _search(part, steering, settings, generator, 1 / FOLDS)[0]]
        keys = [_deciding_rules(model, len(problem.start), test) for model in inner]
        return [(m.n_conditions, test.sums(k, m.n_rules), m.bands().shares) for m, k in zip(inner, keys, strict=True)]

    pick = "penalised" if settings.pick == "auto" else settings.pick
    if pick == "validated":
        picks[pick] = validated(sizes, training, pricing.objective, trial, generator)
    return Front(list(models), picks[pick], picks, steps_of(volumes))
