"""From a table to a front of rule lists."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.encoding.roles import Roles, question_of
from pyweka_moea.encoding.training import Training
from pyweka_moea.errors import InputError, warn
from pyweka_moea.learners.archive import Candidate, knee, non_dominated, penalised
from pyweka_moea.learners.lists.bands import BandProblem
from pyweka_moea.learners.lists.classes import class_problem
from pyweka_moea.learners.lists.finishing import ListDecoder, tidied_front
from pyweka_moea.learners.lists.screening import telling_labels, with_many_labels
from pyweka_moea.learners.lists.search import RuleListSearch
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.steering import Steering, steered_training
from pyweka_moea.learners.threads import limited_to, thread_count
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model


def _keeps_to(steering: Steering, training: Training, model: Model) -> bool:
    """The last word on the user's limits, taken from the very predictions that the model gives."""
    if not all(training.features[position].index in model.used_attributes for position in steering.required):
        return False
    if not steering.by_attribute:
        return True
    rules = np.arange(model.n_rules)
    risks = model.scores(rules) if model.schema.is_scalar else model.predictions(rules)[:, model.schema.positive or 0]
    return all(
        (push * (risks[position] - risks[position + 1 :]) >= 0).all()
        for position, rule in enumerate(model.rules)
        for push in steering.pushes(rule.conditions)
    )


def _front(
    source: str, training: Training, steering: Steering, settings: RuleListSettings, generator: np.random.Generator
) -> Front:
    problem = (BandProblem if training.schema.is_scalar else class_problem)(training, steering, settings)
    search = RuleListSearch(problem, settings, generator)
    volumes = search.run()
    n_threads = thread_count(settings.n_jobs)
    found = tidied_front(problem, search.archive.front(), search.favourite(), n_threads)
    if further := search.mend(found):
        found += tidied_front(problem, further, search.favourite(), n_threads)

    decoder = ListDecoder(problem)
    finished = []
    for candidate in found:
        model = problem.model(candidate.genome, decoder.premises(candidate.genome.genome))
        if _keeps_to(steering, training, model):
            finished.append(Candidate(model.n_conditions, model.training_loss, (model, candidate.genome.unexplained)))
    front = non_dominated(finished)
    if not front:
        given = [name for name in ("start", "require", "monotone") if getattr(settings, name)]
        raise InputError(
            f"{source}: no list was found that keeps to {' and '.join(given)} within the other limits; "
            "loosen one, or check that the rows agree with your rules"
        )
    models, unexplained = zip(*(candidate.genome for candidate in front), strict=True)
    sizes = [candidate.size for candidate in front]
    picks = {
        "knee": knee(sizes, [candidate.loss for candidate in front]),
        "penalised": penalised(sizes, unexplained, problem.nats * problem.discount),
        "best": len(sizes) - 1,
    }
    return Front(list(models), picks.get(settings.pick, picks["penalised"]), picks, steps_of(volumes))


def learn(data: Dataset, settings: RuleListSettings, generator: np.random.Generator) -> Front:
    training, steering = steered_training(data, settings)
    for rule in steering.start:
        if rule.points is not None:
            raise InputError(f"start, line {rule.line}: the line has points, which only a scorecard can keep")
        if not rule.conditions:
            warn(f"start, line {rule.line}: the ELSE is left out, since the search adds its rules and its own ELSE")
    many_labelled = with_many_labels(training, steering)
    if not many_labelled:
        return _front(data.source, training, steering, settings, generator)

    def front_without(attributes: set[int]) -> Front:
        names = [training.schema.attributes[index].name for index in sorted(attributes)]
        narrowed = replace(settings, exclude=[*(settings.exclude or ()), *names])
        return _front(data.source, *steered_training(data, narrowed), settings, generator)

    # Among many labels some look good by chance. They would raise every condition's price, and draw the search away.
    with limited_to(settings.time_limit and settings.time_limit / 2):
        front = front_without(many_labelled)
    models = [front.front_[0], front.front_[front.picks["penalised"]]]
    telling = telling_labels(question_of(data, Roles.of(settings)), training, many_labelled, models)
    return front_without(many_labelled - telling) if telling else front
