"""What the settings leave to the table, decided once, so that every fold answers the same question."""

from dataclasses import fields, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.evidence import independent_rows
from pyweka_moea.data.identifiers import Identifiers, find_identifiers
from pyweka_moea.encoding.attributes import special_codes
from pyweka_moea.encoding.outliers import without_impossible
from pyweka_moea.encoding.roles import Question, Roles, question_of
from pyweka_moea.errors import InputError
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.schema.schema import affirmative_class

S = TypeVar("S", bound=Settings | Roles)  # an experiment settles the roles alone

NEAR_EVEN = (0.05, 0.1)  # from a half: the rarer class's share is always too near, and never too near


class ResolvedFit(NamedTuple, Generic[S]):
    """The settings with nothing left to guess, and what the guesses found."""

    settings: S
    question: Question
    identifiers: Identifiers
    found_codes: dict[str, list[float]]  # the special codes that the user did not name
    impossible: list[float]  # values of the target whose rows are left out


def _require_plain_positive(question: Question, weights: Array) -> None:
    """Between near-even classes, another sample might well make the other one the rarer, and reverse `monotone`."""
    names = question.schema.class_names
    if len(names) != 2 or affirmative_class(names) is not None:
        return
    share = np.average(question.outcomes.values, weights=weights)
    if abs(share - 0.5) < np.clip(1 / np.sqrt(weights.sum()), *NEAR_EVEN):
        raise InputError(
            f"{question.data.source}: monotone is about the risk of one class, and {names[0]!r} and {names[1]!r} are "
            "about equally common; name the one that you mean with positive"
        )


def _found_codes(data: Dataset, spoken_for: set[str], weights: Array) -> dict[str, list[float]]:
    columns = zip(data.attributes, data.columns, strict=True)
    found = {a.name: special_codes(a, column, weights) for a, column in columns if a.name not in spoken_for}
    return {name: codes for name, codes in found.items() if codes}


def settle(data: Dataset, settings: S) -> ResolvedFit[S]:
    """`settings` must be checked. Those that it lacks are left to each fit."""
    roles = Roles.of(settings)
    data, impossible = without_impossible(data, roles)
    question = question_of(data, roles)
    data, schema, _, _ = question
    known = {field.name for field in fields(settings)}
    identifiers = find_identifiers(
        data, [*roles.left_out, *(getattr(settings, "require", None) or ())], roles.weighting
    )
    group = roles.group or identifiers.subject
    weights, _, weighting, _ = independent_rows(data, roles.weighting, group)
    directions = getattr(settings, "monotone", None) or {}
    if roles.positive is None and any(directions.get(a.name) for a in schema.attributes if a.ordered or not a.is_coded):
        _require_plain_positive(question, weights)
    found_codes = {}
    if "special" in known and roles.special != {}:
        spoken_for = {*roles.left_out, *identifiers.names, *(roles.special or ()), schema.target.name}
        found_codes = _found_codes(data, spoken_for, weights)
    named = roles.special or {}
    numeric_target = None if schema.has_classes or schema.horizons else schema.target.name
    decided = {
        "exclude": [*(roles.exclude or ()), *(name for name in identifiers.names if name != group)] or None,
        "group": group,
        "weighting": weighting,
        "positive": schema.event if schema.positive is None else schema.class_names[schema.positive],
        "family": schema.family,
        "horizons": list(schema.horizons) or None,
        "special": found_codes | {name: codes for name, codes in named.items() if name != numeric_target},
    }
    settings = replace(settings, **{name: value for name, value in decided.items() if name in known})  # type: ignore[misc]
    return ResolvedFit(settings, question, identifiers, found_codes, impossible)
