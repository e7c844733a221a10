"""The Python half of the training protocol: big-endian numbers and UTF-16 text, as Java's data streams have them."""

import io
import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.models.model import Model
from pyweka_moea.models.voting_rules import VotingRules, tie_offsets

VERSION = 1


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
        name, kind, values, column = message.text(), message.text(), message.texts(), message.numbers(n_rows)
        attribute = Attribute(name, kind, values)  # type: ignore[arg-type]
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


def model_reply(model: Model, class_index: int) -> bytes:
    schema, one_hot = model.schema, np.eye(len(model.schema.seen))

    def declared(by_seen_class: Any, unseen: float) -> Array:
        spread = np.full(len(schema.target.values), unseen)
        spread[list(schema.seen)] = by_seen_class
        return spread

    start, sharpness = np.zeros(0), 0.0
    if isinstance(model, VotingRules):
        head_start = 0 if model.base_class is None else one_hot[model.base_class]
        start, sharpness = declared(tie_offsets(len(schema.seen)) + head_start, -math.inf), model.sharpness or 0.0
    parts = [_text(""), _text(str(model)), struct.pack(">i", model.n_conditions), _numbers(start)]
    parts.append(struct.pack(">di", sharpness, model.n_rules))
    for rule in model.rules:
        parts += [_numbers(declared(rule.probabilities or one_hot[rule.label], 0.0))]
        parts += [struct.pack(">i", len(rule.conditions))]
        for condition in rule.conditions:
            values, allowed = schema.attributes[condition.attribute].values, set(condition.values or ())
            labels = [label for code, label in enumerate(values) if (code in allowed) != condition.if_missing]
            bounds = [math.nan if bound is None else bound for bound in (condition.low, condition.high)]
            column = condition.attribute + (condition.attribute >= class_index)
            parts += [struct.pack(">iiddi", column, condition.if_missing, *bounds, len(labels)), *map(_text, labels)]
    return b"".join(parts)
