"""The Python half of the training protocol: big-endian numbers and UTF-16 text, as Java's data streams have them."""

import io
import math
import struct
from collections.abc import Sequence

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.units import missing_values
from pyweka_moea.errors import InputError
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.ordinal import Ordinal
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.models.model import Model
from pyweka_moea.structure.condition import Condition

VERSION = 4
MOST_LISTED = 8  # a condition on more labels than this may be held as the others


class _Request(io.BytesIO):
    def whole(self) -> int:
        return int.from_bytes(self.read(4), "big", signed=True)

    def text(self) -> str:
        return self.read(2 * self.whole()).decode("utf-16-be", "surrogatepass")

    def texts(self) -> tuple[str, ...]:
        return tuple(self.text() for _ in range(self.whole()))

    def numbers(self, count: int) -> Array:
        return np.frombuffer(self.read(8 * count), ">f8").astype(np.float64)


def read_request(request: bytes) -> tuple[str, tuple[str, ...], Dataset]:
    """The learner's Java class, its options, and the training data."""
    message = _Request(request)
    if message.whole() != VERSION:
        raise InputError("the jar and the Python package are from different releases; build the Weka package again")
    learner, options, relation = message.text(), message.texts(), message.text()
    class_index, n_rows = message.whole(), message.whole()
    attributes, columns = [], []
    for _ in range(message.whole()):
        name, kind, unit, ordered = message.text(), message.text(), message.text(), bool(message.whole())
        values, column = message.texts(), message.numbers(n_rows)
        attribute = Attribute(name, kind, values, ordered, unit)  # type: ignore[arg-type]
        attributes.append(attribute)
        columns.append(np.nan_to_num(column, nan=MISSING).astype(np.int32) if attribute.is_coded else column)
    weights = message.numbers(n_rows)
    return learner, options, Dataset(relation, tuple(attributes), tuple(columns), weights, class_index, relation)


def _text(text: str) -> bytes:
    encoded = text.encode("utf-16-be", "surrogatepass")
    return struct.pack(">i", len(encoded) // 2) + encoded


def _numbers(numbers: Sequence[float] | Array) -> bytes:
    return struct.pack(f">i{len(numbers)}d", len(numbers), *numbers)


def failure_reply(message: str) -> bytes:
    return _text(message)


def _texts(texts: Sequence[str]) -> bytes:
    return struct.pack(">i", len(texts)) + b"".join(map(_text, texts))


def _labels(condition: Condition, attribute: Attribute) -> bytes:
    """Those that do not go as a missing value does; or, if they are most, the others and then all."""
    allowed = set(condition.codes(attribute)) if attribute.is_coded else set()
    differing = [label for code, label in enumerate(attribute.values) if (code in allowed) != condition.if_missing]
    alike = [label for code, label in enumerate(attribute.values) if (code in allowed) == condition.if_missing]
    if len(differing) > max(MOST_LISTED, len(alike)):
        return _texts(alike) + _texts(attribute.values)
    return _texts(differing) + _texts(())


def _condition(condition: Condition, attribute: Attribute, class_index: int) -> bytes:
    """As Condition.java holds it: a nominal test by its labels, and a numeric one by its bounds and codes."""
    bounds = [math.nan, -math.inf if condition.allows_no_value else math.nan]
    if not attribute.is_coded and not condition.allows_no_value:
        bounds = [math.nan if bound is None else bound for bound in (condition.low, condition.high)]
    column = condition.attribute + (condition.attribute >= class_index)
    codes = map(_numbers, (condition.special, condition.excluded, missing_values(attribute)))
    return b"".join(
        [struct.pack(">iidd", column, condition.if_missing, *bounds), *codes, _labels(condition, attribute)]
    )


def require_weka_family(family: str, target: Attribute) -> None:
    """Weka takes a prediction for what the class attribute is: one of its labels, or a number."""
    if family == Cox.NAME:
        raise InputError("Weka has no class for the time to an event; keep such a model as JSON, SQL or PMML")
    if target.is_coded and not FAMILIES[family].GIVES_LABELS:
        raise InputError(f"the family {family} needs a numeric class, and {target.name!r} is {target.kind}")


def model_reply(model: Model, class_index: int, front_table: str = "") -> bytes:
    """The model's scoring, over the declared classes or of one number. `front_table` prints below it."""
    schema = model.schema
    scoring = model.scoring()
    require_weka_family(schema.family, schema.target)

    def declared(by_seen_class: Array, unseen: float) -> bytes:
        if not schema.has_classes:
            return _numbers(by_seen_class[:1])
        if len(by_seen_class) < len(schema.seen):  # ordered classes share one total
            return _numbers(np.repeat(by_seen_class, len(schema.target.values)))
        spread = np.full(len(schema.target.values), unseen)
        spread[list(schema.seen)] = by_seen_class
        return _numbers(spread)

    def conditions(listed: Sequence[Condition]) -> bytes:
        tests = [_condition(one, schema.attributes[one.attribute], class_index) for one in listed]
        return struct.pack(">i", len(tests)) + b"".join(tests)

    parts = [_text(""), _text(front_table)]  # no failure
    parts += [_text(scoring.combination), _text(scoring.family.LINK_NAME.upper()), _text(str(model))]
    start = declared(scoring.start, -math.inf) if schema.has_classes else _numbers([0.0])  # a number has its offset
    if isinstance(scoring.family, Ordinal) and not scoring.is_list:
        # A class that training lacked starts where the next does, and so gets nothing.
        below = np.searchsorted(schema.seen, np.arange(len(schema.target.values)))
        start = _numbers(-np.array([-math.inf, *scoring.family.cuts, math.inf])[below] / scoring.sharpness)
    parts += [struct.pack(">i", model.n_conditions), start]
    parts.append(struct.pack(">ddi", scoring.sharpness, scoring.offset, len(scoring.terms)))
    for position, (premise, slope) in scoring.terms.items():
        steps = [schema.resolved(step) for step in slope.conditions()] if slope else []
        parts += [declared(scoring.outcomes[position], 0.0), conditions(premise), conditions(steps)]
    parts.append(conditions([] if schema.exposure is None else [Condition.not_missing(schema.exposure)]))
    return b"".join([*parts, _numbers(scoring.family.mean_bounds)])
