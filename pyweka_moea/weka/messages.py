"""The Python half of the training protocol: big-endian numbers and UTF-16 text, as Java's data streams have them."""

import io
import math
import struct
from collections.abc import Sequence

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.models.model import Model
from pyweka_moea.structure.condition import Condition

VERSION = 2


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


def _condition(condition: Condition, attribute: Attribute, class_index: int) -> bytes:
    """As Condition.java holds it: a nominal test by its labels, and a numeric one by its bounds."""
    labels, bounds = [], [math.nan, -math.inf if condition.allows_no_value else math.nan]
    if attribute.is_coded:
        allowed = set(condition.codes(attribute))
        labels = [label for code, label in enumerate(attribute.values) if (code in allowed) != condition.if_missing]
    elif not condition.allows_no_value:
        bounds = [math.nan if bound is None else bound for bound in (condition.low, condition.high)]
    column = condition.attribute + (condition.attribute >= class_index)
    return b"".join([struct.pack(">iiddi", column, condition.if_missing, *bounds, len(labels)), *map(_text, labels)])


def model_reply(model: Model, class_index: int, front_table: str = "") -> bytes:
    """The model's arithmetic over the declared classes. `front_table` prints below it."""
    schema, arithmetic = model.schema, model.scoring()

    def declared(by_seen_class: Array, unseen: float) -> bytes:
        spread = np.full(len(schema.target.values), unseen)
        spread[list(schema.seen)] = by_seen_class
        return _numbers(spread)

    printed = f"{model}\n\n{front_table}" if front_table else str(model)
    parts = [_text(""), _text(arithmetic.combination), _text(printed), struct.pack(">i", model.n_conditions)]
    parts += [declared(arithmetic.start, -math.inf), struct.pack(">di", arithmetic.sharpness, len(arithmetic.premises))]
    for premise, outcome in zip(arithmetic.premises, arithmetic.outcomes, strict=True):
        parts += [declared(outcome, 0.0), struct.pack(">i", len(premise))]
        parts += [_condition(c, schema.attributes[c.attribute], class_index) for c in premise]
    return b"".join(parts)
