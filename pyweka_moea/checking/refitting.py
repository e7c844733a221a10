"""`refit`: rule text, or a model file that was edited by hand, counted on a table."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.checking.inputs import front_of
from pyweka_moea.checking.rows import require_one_table, scored_rows, table_of
from pyweka_moea.data.dataset import MISSING, Attribute, Dataset, checked_weights
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.files import PathLike
from pyweka_moea.formats.text_files import encoding_of, open_text
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import operating_point
from pyweka_moea.models.storage import loads
from pyweka_moea.models.tally import Tally
from pyweka_moea.search.encoding.classes import class_weights, seen_classes, with_positive
from pyweka_moea.search.encoding.training import usable_rows
from pyweka_moea.structure.schema import Schema
from pyweka_moea.text.drafts import Drafting
from pyweka_moea.text.reader import read_text

LEARNER = "refit"


def _counting_rows(data: Dataset) -> Dataset:
    """As in a fit, weights count rows, so those that are shares are scaled up."""
    return replace(data, weights=data.weights / min(1.0, data.weights.mean()))


def _alone(model: Model, data: Dataset) -> Front:
    weights = dict(zip(model.schema.class_names, model.class_weights, strict=False))
    source = "" if data.source == Dataset.source else Path(data.source).name
    picks = dict.fromkeys(("knee", "penalised", "best"), 0)
    return Front(
        [model], 0, picks, learner=LEARNER, options={"class_weight": weights} if weights else {}, source=source
    )


def _without_labels(attribute: Attribute) -> Attribute:
    """The labels of an unused column may be people's names: they stay out of the model."""
    return Attribute(attribute.name, "nominal") if attribute.is_coded else attribute


def from_text(text: str, source: str, data: Dataset, positive: Any = None, labels: list[Any] | None = None) -> Front:
    if unlabelled := np.count_nonzero(data.columns[data.class_index] == MISSING):
        warn(f"{data.source}: rows with no class were left out: {unlabelled}")
    data = _counting_rows(usable_rows(checked_weights(data)))
    (seen, classes), target = seen_classes(data), data.class_attribute
    inputs = [a for index, a in enumerate(data.attributes) if index != data.class_index]
    typed = None if labels is None or isinstance(labels[0], str) else tuple(labels[code] for code in seen)
    schema = Schema(
        tuple(replace(a, kind="nominal") if a.is_coded else a for a in inputs), target, tuple(seen.tolist()), typed
    )

    written, notes = read_text(text, schema, source)
    if not written:
        raise InputError(f"{source}: there are no rules, such as `IF age < 26 THEN bad` or `+2 age < 26`")
    used, totals = {c.attribute for rule in written for c in rule.conditions}, np.bincount(classes, data.weights)
    attributes = tuple(a if index in used else _without_labels(a) for index, a in enumerate(schema.attributes))
    if positive is None and notes.positive is not None:
        positive = schema.class_names[notes.positive]
    schema = with_positive(replace(schema, attributes=attributes), positive, totals, data.source)

    choice: Any = dict(zip(schema.class_names, notes.class_weights, strict=False)) or None
    if choice and np.allclose((costs := totals * notes.class_weights) / costs[0], 1, rtol=2e-5):
        choice = "balanced"  # printed to six digits, which would break its ties the other way
    weights = class_weights(choice, target, seen, totals)
    model = Drafting(source, schema, written, notes.threshold, data, classes, weights).model()
    if notes.verdict and notes.verdict[1] not in str(model):
        warn(
            f"{source}, line {notes.verdict[0]}: the card now predicts from another total; to set the total, write a "
            "line such as `Threshold: CLASS from a total of 8`"
        )
    return _alone(model, data)


def recounted(model: Model, data: Dataset) -> Front:
    """The same rules, objective, class weights and aim of the threshold, on these rows."""
    schema, rows = model.schema, scored_rows(front_of(model), data)
    for position in np.flatnonzero(rows.counts() == 0):
        raise InputError(f"{data.source}: no row has the model's class {schema.class_names[position]!r}")
    keys, weights = model.keys(rows.columns, len(rows.labels)), _counting_rows(rows.table).weights
    tally = Tally.of(keys, rows.labels, weights, rows.n_classes)
    # Stored weights already include the leaning of an objective such as MCC.
    name = model.objective if model.objective == "log_loss" or not model.class_weights else "accuracy"
    counted = estimate(model, tally, OBJECTIVES[name](np.array(model.class_weights or [1.0] * len(schema.seen))))
    if old := model.threshold:
        point = operating_point(counted.bands(), counted.class_weights, old.positive, old.aim, old.asked)
        if point.falls_short:
            warn(f"{data.source}: no threshold gives a precision of {old.asked} now; the most precise is used")
        counted = replace(counted, threshold=point)
    return _alone(counted, data)


def is_model_file(text: str) -> bool:
    return text.lstrip().startswith("{")


def edited_model(text: str, source: str) -> Model:
    """The model of a file that was changed by hand, or else the chosen one. A rule needs only `if` and `then`."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError):  # `loads` says why
        document = json.loads(text)
        names = document["class"]["seen"]
        for rule in (rule for model in document["front"] for rule in model["rules"]):
            rule.setdefault("counts", [0] * len(names))
            if names[int(np.argmax(rule.get("probabilities", 0)))] != rule["then"] or "probabilities" not in rule:
                rule["probabilities"] = [float(name == rule["then"]) for name in names]
        text = json.dumps(document)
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


def refit(rules: Any, X: Any, y: Any = None, *, sample_weight: Any = None, positive: Any = None) -> Front:
    """Count written rules on a table. The result behaves like `load_model`'s.

    `rules` is the text of a list or scorecard, as printed, edited or typed; a file of such text, or a model file;
    or a model. `X` and `y` are as in `fit`, or `X` is a Dataset. Typed classes and points stay.
    """
    source = "the rules"
    if isinstance(rules, os.PathLike) or (isinstance(rules, str) and "\n" not in rules and os.path.isfile(rules)):
        source, rules = str(rules), file_text(rules)
    if not isinstance(rules, str) or is_model_file(rules):
        if positive is not None:
            raise InputError("a model keeps its positive class; to change it, refit the model's text")
        front = front_of(edited_model(rules, source) if isinstance(rules, str) else rules)
        return recounted(front.model_, table_of(front, X, y, sample_weight))
    require_one_table(X, y, sample_weight)
    if y is None:
        return from_text(rules, source, X, positive)
    from pyweka_moea.formats.frames import from_xy

    data, labels = from_xy(X, y, sample_weight)
    return from_text(rules, source, data, positive, labels)
