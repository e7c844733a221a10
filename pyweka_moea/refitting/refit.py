"""`refit`: rule text, or a model file that was edited by hand, counted on a table."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, checked_weights
from pyweka_moea.data.evidence import independent_rows
from pyweka_moea.encoding.attributes import with_typical
from pyweka_moea.encoding.classes import class_weights, with_positive
from pyweka_moea.encoding.outliers import without_impossible
from pyweka_moea.encoding.roles import Roles, question_of
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.objectives.labels import Accuracy
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.families.objectives.registry import CUSTOM, OBJECTIVES
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.files import PathLike
from pyweka_moea.formats.given import has_times, labelled, whole_table
from pyweka_moea.formats.text_files import encoding_of, open_text
from pyweka_moea.models.estimate import estimate, with_profiles
from pyweka_moea.models.front import Front
from pyweka_moea.models.given import front_of, table_of
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import operating_point
from pyweka_moea.models.reversals import reversal_notes
from pyweka_moea.models.storage import loads
from pyweka_moea.parsing.drafts import Drafting, tally_of
from pyweka_moea.parsing.reader import WrittenRule, names_classes, read_roles, read_text, with_written_codes
from pyweka_moea.schema.schema import Schema

LEARNER = "refit"
# Release 0.3 gave a horizon no unit, and knew only proportional hazards.
_EARLIER_RISKS = re.compile(r"H is[#\s]+[\d.e-]+[#\s]+by[#\s]+[\d.e+-]+[,.](?!\d)")


def _independent(data: Dataset, schema: Schema, outcomes: Outcomes, roles: Roles) -> tuple[Schema, Outcomes]:
    """As in a fit, weights count independent rows."""
    evidence = independent_rows(data, roles.weighting, roles.group)
    weighting = evidence.weighting if np.any(data.weights != 1) else ""
    return replace(schema, weighting="subjects" if roles.group else weighting), replace(
        outcomes, weights=evidence.weights
    )


def _alone(model: Model, data: Dataset, outcomes: Outcomes, roles: Roles) -> Front:
    weights = dict(zip(model.schema.class_names, model.class_weights, strict=False))
    options = {name: value for name, value in (("class_weight", weights), ("group", roles.group)) if value}
    source = "" if data.source == Dataset.source else Path(data.source).name
    for note in reversal_notes(model, model.schema.columns(data, model.used_attributes)[0], outcomes):
        warn(f"{data.source}: {note}")
    picks = dict.fromkeys(("knee", "penalised", "best"), 0)
    return Front(with_profiles([model], data, outcomes), 0, picks, learner=LEARNER, options=options, source=source)


def _remembered(schema: Schema, written: list[WrittenRule], data: Dataset) -> tuple[Attribute, ...]:
    """The attributes as the model keeps them. The labels of an unused one may be people's names, and stay out."""
    conditions = [condition for rule in written for condition in rule.conditions]
    used = {part.attribute for part in (*conditions, *(rule.slope for rule in written)) if part}
    columns, _ = schema.columns(data, sorted(used))
    attributes = [Attribute(a.name, "nominal") if a.is_coded else a for a in schema.attributes]
    for index in used:
        attributes[index] = schema.attributes[index]
        if any(condition.attribute == index and condition.speaks_of_missing for condition in conditions):
            attributes[index] = replace(attributes[index], typical=None)
        elif attributes[index].typical is None:  # unless the text gives it
            attributes[index] = with_typical(attributes[index], columns[index], data.weights)
    return tuple(attributes)


def from_text(text: str, source: str, data: Dataset, roles: Roles, labels: list[Any] | None = None) -> Front:
    n_rows = np.count_nonzero(checked_weights(data).weights)
    by_name = dict(zip(data.class_attribute.values, labels or (), strict=False))
    data, _ = without_impossible(data, roles)
    data, schema, outcomes, _ = question_of(data, roles)
    if n_rows > len(data):
        outcome = "class" if schema.has_classes else "outcome"
        warn(f"{data.source}: rows with no {outcome} were left out: {n_rows - len(data)}")
    typed = None if labels is None or isinstance(labels[0], str) else tuple(map(by_name.get, schema.class_names))
    attributes = tuple(replace(a, kind="nominal") if a.is_coded else a for a in schema.attributes)
    schema = with_written_codes(text, replace(schema, attributes=attributes, labels=typed), source)
    schema, outcomes = _independent(data, schema, outcomes, roles)

    written, notes = read_text(text, schema, source, data)
    if not written:
        raise InputError(f"{source}: there are no rules, such as `IF age < 26 THEN bad` or `+2 age < 26`")
    schema = replace(schema, attributes=_remembered(schema, written, data))
    weights = np.ones(0)
    if not schema.is_scalar:
        totals = np.bincount(outcomes.values, outcomes.weights)
        if roles.positive is None and notes.positive is not None:
            schema = with_positive(schema, schema.class_names[notes.positive], totals, data.source)
        choice: Any = dict(zip(schema.class_names, notes.class_weights, strict=False)) or None
        if choice and np.allclose((costs := totals * notes.class_weights) / costs[0], 1, rtol=2e-5):
            choice = "balanced"  # printed to six digits, which would break its ties the other way
        weights = class_weights(choice, schema.target, np.array(schema.seen), totals)
    return _alone(Drafting(source, schema, written, notes, data, outcomes, weights).model(), data, outcomes, roles)


def _objective(model: Model) -> Objective:
    """Stored class weights already include those that an objective such as MCC leads to."""
    weights = np.array(model.class_weights or [1.0] * len(model.schema.seen))
    if model.objective.startswith(CUSTOM):
        warn(f"the model does not hold the function {model.measure.title}, so its training figure is now the accuracy")
    if model.objective == LogLoss.NAME or not model.class_weights:
        return OBJECTIVES.get(model.objective, Accuracy)(weights, model.schema.positive)
    return Accuracy(weights)


def recounted(model: Model, data: Dataset, roles: Roles) -> Front:
    """The same rules, objective, class weights, shrinkage and aim of the threshold, on these rows."""
    data = checked_weights(data)
    outcomes, is_usable = model.schema.outcomes(data)
    if n_left_out := np.count_nonzero(~is_usable & (data.weights > 0)):
        warn(f"{data.source}: rows with no outcome, or of a class that the model lacks, were left out: {n_left_out}")
    data, outcomes = data.take(is_usable), outcomes.take(is_usable)
    for label in sorted(set(range(len(model.schema.seen))) - set(outcomes.values.tolist())):
        raise InputError(f"{data.source}: no row has the model's class {model.schema.class_names[label]!r}")
    if not len(data):
        raise InputError(f"{data.source}: no row has a value for {model.schema.target.name!r}")
    if any(attribute.name == model.schema.target.name for attribute in data.attributes):
        data = data.with_class(model.schema.target.name)
    schema, outcomes = _independent(data, model.schema, outcomes, roles)
    draft = replace(model, schema=schema, is_stale=False)
    counted = estimate(draft, tally_of(draft, data, outcomes), _objective(model))
    counted = counted.shrunk(model.shrinkage).widened(model.widening)
    if old := model.threshold:
        point = operating_point(counted.bands(), counted.class_weights, old.positive, old.aim, old.asked)
        if point.falls_short:
            warn(f"{data.source}: no threshold gives a precision of {old.asked} now; the most precise is used")
        counted = replace(counted, threshold=point)
    return _alone(counted, data, outcomes, roles)


def is_model_file(text: str) -> bool:
    return text.lstrip().startswith("{")


def edited_model(text: str, source: str) -> Model:
    """The model of a file that was changed by hand, or else the chosen one. A rule needs only `if` and `then`."""
    front = loads(text, source)
    edited = [index for index, model in enumerate(front.front_) if model.is_stale]
    if edited and front.chosen not in edited:
        warn(f"{source}: counting model {edited[0]}, which was edited, rather than the chosen model {front.chosen}")
        return front.front_[edited[0]]
    return front.model_


def file_text(path: PathLike) -> str:
    try:
        if Path(path).is_fifo():  # it can be read only once
            return Path(path).read_text(encoding="utf-8-sig")
        with open_text(Path(path), encoding_of(Path(path), str(path))) as stream:
            return stream.read()
    except (OSError, EOFError, UnicodeError) as error:
        raise InputError(f"{path}: cannot read: {getattr(error, 'strerror', None) or error}") from None


def roles_of(text: str, source: str, **given: Any) -> tuple[str | None, Roles]:
    """The name of the target, if the text has it, and the roles. What the caller gives goes before the text."""
    said = read_roles(text, source)
    said.setdefault("is_proportional", bool(_EARLIER_RISKS.search(text)))
    target = said.pop("target", None)
    return target, Roles(**said | {name: value for name, value in given.items() if value is not None})


def _table(text: str, X: Any, y: Any, sample_weight: Any, roles: Roles) -> tuple[Dataset, Roles, list[Any] | None]:
    """A `y` of two fields is survival. One of several numbers is a number, unless the text names classes."""
    if has_times(y) or roles.time:
        data, _ = labelled(X, y, sample_weight, "times")
        return data, replace(roles, time=data.attributes[-2].name), None
    values = np.asarray(y)
    if roles.family in FAMILIES:
        is_number = not FAMILIES[roles.family].GIVES_LABELS
    else:
        are_several = values.dtype.kind in "iuf" and len(np.unique(values[values == values])) > 2
        is_number = bool(roles.exposure or roles.power) or (
            are_several and not names_classes(text) and not hasattr(y, "cat")
        )
    data, labels = labelled(X, y, sample_weight, "numbers" if is_number else "labels")
    return data, roles, labels


def refit(
    rules: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    positive: Any = None,
    weighting: str = "auto",
    group: str | None = None,
    family: str | None = None,
    power: float | None = None,
    exposure: str | None = None,
    horizons: Sequence[float] | None = None,
    competing: Sequence[str] | None = None,
    entry: str | None = None,
    origin: str | None = None,
) -> Front:
    """Count written rules on a table. The result behaves like `load_model`'s.

    `rules` is the text of a list or scorecard, as printed, edited or typed; a file of such text, or a model file;
    or a model. `X`, `y` and the keywords are as for the estimators, or `X` is a Dataset. Typed classes and points stay.
    """
    source = "the rules"
    if isinstance(rules, os.PathLike) or (isinstance(rules, str) and "\n" not in rules and os.path.isfile(rules)):
        source, rules = str(rules), file_text(rules)
    outcome = {"positive": positive, "family": family, "power": power, "exposure": exposure, "horizons": horizons}
    outcome |= {"competing": competing, "entry": entry, "origin": origin}
    if not isinstance(rules, str) or is_model_file(rules):
        for name in (name for name, value in outcome.items() if value is not None):
            raise InputError(f"a model keeps what it predicts; to change its {name}, refit the model's text")
        front = front_of(edited_model(rules, source) if isinstance(rules, str) else rules)
        return recounted(front.model_, table_of(front, X, y, sample_weight), Roles(weighting=weighting, group=group))
    target, roles = roles_of(rules, source, weighting=weighting, group=group, **outcome)
    if (data := whole_table(X, y, sample_weight)) is not None:
        return from_text(rules, source, data.with_class(target) if target else data, roles)
    if y is None:
        raise InputError("expected X and y, or a Dataset alone, as `load` gives")
    return from_text(rules, source, *_table(rules, X, y, sample_weight, roles))
