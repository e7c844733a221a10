"""What a user should know about a table that is learnt from, and about the result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Dataset
from pyweka_moea.data.evidence import independent_rows
from pyweka_moea.data.groups import coarse_groups
from pyweka_moea.data.identifiers import IDENTIFIER_MIN_VALUES, Identifiers
from pyweka_moea.data.values import number_text
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import listed, no_notes, option
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.learners.leakage import giveaways
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.settling import ResolvedFit
from pyweka_moea.models.front import Front
from pyweka_moea.models.reversals import cancelling_notes, reversal_notes

MOST_NAMES = 5
IGNORED_RECALL = 0.1
FEWEST_ROWS = 10  # a class with fewer is too small for any learner to find
MOST_ROWS_READ = 100_000


def guessed_family_notes(data: Dataset) -> Iterator[str]:
    """Whole numbers may be classes, a count or a measurement."""
    target = data.class_attribute
    if len(target.values) > 2 and all(label.lstrip("-").isdecimal() for label in target.values):
        yield (
            f"the {len(target.values)} whole numbers of {target.name!r} are taken for classes; for a count, give "
            f"{option('family', 'poisson')}, and for a number, {option('family', 'normal')}"
        )
    elif target.kind == "numeric":
        values = data.columns[data.class_index]
        if np.nanmin(values, initial=1) == 0 and not np.any(np.floor(values) < values):
            yield f"{target.name!r} is taken for a number; if it counts events, give {option('family', 'poisson')}"


def _target_notes(data: Dataset, question: Question, impossible: list[float]) -> Iterator[str]:
    schema = question.schema
    lacking = np.count_nonzero(data.weights) - len(question.data)
    if impossible:
        values = ", ".join(map(number_text, impossible))
        yield (
            f"{values} cannot be a real value of {schema.target.name!r}, so rows with that or with no outcome were "
            f"left out: {lacking}. If it is real, give {option('special', 'none', python='special={}')}"
        )
    elif lacking:
        yield f"rows with no {'class' if schema.has_classes else 'outcome'} were left out: {lacking}"
    if len(schema.seen) == 1:
        yield f"every row has the class {schema.class_names[0]!r}; is that right? See {option('target')}"
    if len(schema.seen) > max(IDENTIFIER_MIN_VALUES, len(question.data) / 2):
        yield f"{schema.target.name!r} has {len(schema.seen)} values; is it the class? See {option('target')}"


def _identifier_notes(identifiers: Identifiers) -> Iterator[str]:
    if identifiers.names:
        yield f"left out as identifiers: {listed(identifiers.names, MOST_NAMES)}; to use one, name it in require"


def many_valued_notes(identifiers: Identifiers, front: Front) -> Iterator[str]:
    model = front.model_
    used = {model.schema.attributes[index].name for index in model.used_attributes}
    if names := [name for name in identifiers.many_valued if name in used]:
        yield (
            f"{listed(names, MOST_NAMES)} has many values with few rows each, which rules may just "
            f"list; {_how_to_exclude()}"
        )


def _evidence_notes(data: Dataset, roles: Roles, subject: str | None) -> Iterator[str]:
    """Of what was decided for the user."""
    is_guessed = roles.weighting == "auto" and np.any(data.weights != 1)
    is_grouped = subject is not None and roles.group is None
    if not (is_guessed or is_grouped):
        return
    evidence = independent_rows(data, roles.weighting, roles.group or subject)
    size = f"{evidence.weights.sum():,.0f} independent rows"
    if is_grouped:
        yield f"rows with the same {subject!r} are one subject's, and stay together; the table counts as {size}"
    if is_guessed and evidence.weighting == "counts":
        yield f"the weights are taken as counts, of {size}; if only their ratios matter, set weighting to sampling"
    elif is_guessed:
        yield f"the weights are taken as sampling weights, worth {size}; if they count rows, set weighting to counts"


def _code_notes(found: dict[str, list[float]]) -> Iterator[str]:
    texts = [f"{', '.join(map(number_text, codes))} in {name!r}" for name, codes in found.items()]
    if texts:
        more = f"; and those of {len(texts) - MOST_NAMES} more columns" if len(texts) > MOST_NAMES else ""
        yield (
            f"taken for special codes, and not for amounts: {'; '.join(texts[:MOST_NAMES])}{more}. "
            "If they are amounts, set special to none"
        )


def _family_notes(question: Question, roles: Roles) -> Iterator[str]:
    schema = question.schema
    if roles.family == "auto" and roles.power is None and question.family.WHY_CHOSEN:
        usual = "classes" if schema.has_classes else "poisson" if roles.exposure else "normal"
        why = f"{schema.target.name!r} {question.family.WHY_CHOSEN} (family {schema.family})"
        yield f"{why}; otherwise give {option('family', usual)}"


def table_notes(data: Dataset, roles: Roles, resolved: ResolvedFit) -> Iterator[str]:
    """`data` and `roles` are as the user gave them."""
    yield from _target_notes(data, resolved.question, resolved.impossible)
    yield from _family_notes(resolved.question, roles)
    yield from _identifier_notes(resolved.identifiers)
    yield from _evidence_notes(resolved.question.data, roles, resolved.identifiers.subject)
    yield from _code_notes(resolved.found_codes)


def _how_to_exclude() -> str:
    return f"leave it out with the learner's {option('exclude')}"


def giveaway_notes(question: Question, front: Front) -> Iterator[str]:
    """A column that was filled in after the outcome was known makes a perfect model, which is of no use."""
    schema = front.model_.schema
    used = {index for model in (*front.front_[:2], front.model_) for index in model.used_attributes}
    for name, outcome in giveaways(question, [schema.attributes[index].name for index in sorted(used)]):
        yield f"{name!r} alone gives {outcome!r} away; if it is known only after the outcome, {_how_to_exclude()}"


def reversing_notes(resolved: ResolvedFit, front: Front) -> list[str]:
    question, roles, model = resolved.question, Roles.of(resolved.settings), front.model_
    if model.schema.timing is None:
        return []
    weights = independent_rows(question.data, roles.weighting, roles.group).weights
    columns, _ = model.schema.columns(question.data, model.used_attributes)
    outcomes = replace(question.outcomes, weights=weights)
    groupings = {name: rows for name, rows in coarse_groups(question.data, 4).items() if name not in roles.left_out}
    return [*reversal_notes(model, columns, outcomes), *cancelling_notes(model, columns, outcomes, groupings)]


def held_out_notes(front: Front) -> Iterator[str]:
    """What validation found amiss, for a user who never prints the model."""
    model = front.model_
    if model.held_out and model.is_read_for_risks:
        uneven = [model.held_out.uneven.text()] if model.held_out.uneven else []
        for sentence in model.held_out.miscalibrations() + uneven:
            yield sentence[0].lower() + sentence[1:-1]


def ignored_class_notes(data: Dataset, front: Front) -> Iterator[str]:
    """Fewest mistakes often means never naming a rare class, which is seldom what its user wants."""
    model = front.model_
    if not model.schema.has_classes or model.objective != "accuracy" or front.options.get("class_weight"):
        return
    sample = data.take(slice(None, None, 1 + len(data) // MOST_ROWS_READ))
    predicted = model.decide(model.distribution(sample))
    actual = sample.columns[sample.class_index]
    ignored = []
    for label, code in enumerate(model.schema.seen):
        weights = sample.weights[actual == code]
        recall = weights @ (predicted[actual == code] == label) / max(weights.sum(), 1e-300)
        if np.count_nonzero(weights) >= FEWEST_ROWS and recall < IGNORED_RECALL:
            ignored.append((recall, model.schema.class_names[label]))
    if ignored:
        recall, name = min(ignored)
        yield (
            f"the model finds {100 * recall:.0f} % of the training rows of class {name!r}; "
            "to rank rows by their risk instead, use the learner risklist or scorecard"
        )


def misfit_notes(question: Question, settings: Settings, front: Front) -> Iterator[str]:
    """Evidence is counted in independent rows, and over the attributes that a rule may use."""
    model, roles = front.model_, Roles.of(settings)
    if model.fitted_family is None or type(model.fitted_family).misfits is ScalarFamily.misfits:
        return
    groupings = {name: rows for name, rows in coarse_groups(question.data, 4).items() if name not in roles.left_out}
    weights = independent_rows(question.data, roles.weighting, roles.group).weights
    with no_notes():
        scores = model.scores(model.keys(*model.columns(question.data)))
    yield from model.fitted_family.misfits(replace(question.outcomes, weights=weights), scores, groupings)


def lost_tick_notes(data: Dataset, front: Front) -> Iterator[str]:
    """For a learner that fills every missing value with the mode, which leaves a ticked-or-blank column constant."""
    columns = zip(data.attributes, data.columns, strict=True)
    ticks = [a.name for a, column in columns if len(a.values) == 1 and a != data.class_attribute and MISSING in column]
    if ticks:
        yield (
            f"{front.learner} fills gaps with the mode, so it cannot use columns that are ticked or "
            f"blank, such as {ticks[0]!r}; our other learners can"
        )
