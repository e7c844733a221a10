"""Weka `.model` files: a classifier, then its training header."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import name_key
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.normal import Normal
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.schema.schema import Schema
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import from_instances, to_instances
from pyweka_moea.weka.jvm import java, java_errors
from pyweka_moea.weka.messages import model_reply
from pyweka_moea.weka.sizes import model_size


def model_bytes(classifier: Any, data: Dataset) -> bytes:
    """As the Explorer saves a model."""
    header = to_instances(data.take(slice(0))).stringFreeStructure()
    stream = java("java.io.ByteArrayOutputStream")()
    java("weka.core.SerializationHelper").writeAll(stream, [classifier, header])
    return bytes(stream.toByteArray())


def weka_model_bytes(model: Model, settings: Settings, data: Dataset) -> bytes:
    classifier = java_classifier(settings)
    classifier.install(model_reply(model, data.class_index))
    # A count and its exposure may have been read as labels, and are numbers to the model.
    numbers = {one.name: one for one in (model.schema.target, model.schema.span) if one and not one.is_coded}
    attributes = tuple(numbers.get(attribute.name, attribute) for attribute in data.attributes)
    return model_bytes(classifier, replace(data, attributes=attributes))


class _Number(Normal):
    """Weka predicts a number with no range, whose ends are then unknown and go unnamed."""

    @property
    def output_names(self) -> tuple[str, ...]:
        return super().output_names[:1]


@dataclass(frozen=True, repr=False, kw_only=True)
class WekaModel(Model):
    """A trained Weka classifier. It prints and predicts; its rules and training figures are closed to us."""

    FORM = "Weka models"

    classifier: Any = field(compare=False)
    class_index: int
    source: str
    is_stale: bool = True
    _texts: dict[str, None] = field(default_factory=dict, compare=False)

    @property
    def n_rules(self) -> Any:
        return model_size(self.classifier)[0]

    @cached_property
    def n_conditions(self) -> Any:
        return model_size(self.classifier)[1]

    @cached_property
    def used_attributes(self) -> list[int]:
        if not isinstance(self.classifier, java("pywekamoea.PythonTrainedClassifier")):
            return list(range(len(self.schema.attributes)))
        return sorted(int(column) - (column > self.class_index) for column in self.classifier.usedAttributes())

    def _attributes(self) -> list[Attribute]:
        return [replace(a, values=tuple(self._texts)) if a.kind == "string" else a for a in self.schema.attributes]

    def columns(self, X: Any) -> tuple[dict[int, Array], int]:
        """A saved header knows no texts, so each new one gets a code when it is met, and keeps it."""
        if getattr(X, "attributes", None) is self.schema.attributes:  # made of what this method gave
            return {index: X.columns[index] for index in self.used_attributes}, len(X)
        textual = {name_key(attribute.name) for attribute in self.schema.attributes if attribute.kind == "string"}
        for attribute in getattr(X, "attributes", ()):
            self._texts.update(dict.fromkeys(attribute.values if name_key(attribute.name) in textual else ()))
        return replace(self.schema, attributes=tuple(self._attributes())).columns(X, self.used_attributes)

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        attributes = self._attributes()
        cells = [columns.get(i, np.full(n_rows, MISSING if a.is_coded else np.nan)) for i, a in enumerate(attributes)]
        attributes.insert(self.class_index, self.schema.target)
        cells.insert(self.class_index, np.full(n_rows, MISSING))
        table = Dataset("table", tuple(attributes), tuple(cells), np.ones(n_rows), self.class_index)
        with java_errors(self.source):
            recorded = java("pywekamoea.Replay").record(self.classifier, to_instances(table))
        if self.fitted_family:
            return self.fitted_family.outputs(np.array(recorded)[None])
        shares = np.array(recorded).reshape(n_rows, len(self.schema.seen))
        if unclassified := int((shares.sum(axis=1) == 0).sum()):
            warn(f"{self.source}: rows that the model leaves unclassified get its first class: {unclassified}")
        return shares

    def predictions(self, keys: Array) -> Array:
        return keys

    def scores(self, keys: Array) -> Array:
        return keys[:, 0]

    def bands(self) -> None:
        return None

    def _lines(self, every_total: bool) -> list[str]:
        return [str(self.classifier.toString()).strip()]

    def _role_lines(self) -> list[str]:
        return []

    def _notes(self) -> list[str]:
        return [self.threshold.text(self.class_text(self.threshold.positive))] if self.threshold else []

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"{self.source}: a Weka model file can only be printed, checked and used to predict; "
            "anything else needs the JSON file that `fit` saves for our learners"
        )

    def require_counted(self) -> None:
        """It predicts, though its training figures are unknown."""

    with_outcomes = check = _arithmetic = scoring = explain = to_frame = to_sql = to_pmml = refuse
    bins = reasons = rescaled = refuse


class WekaFront(Front):
    """A front of one, so that commands need not ask which kind of file they opened."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        model: Any = self.model_
        model.refuse()

    choose = json_text = _refuse
    measure = property(_refuse)  # type: ignore[assignment]

    def text(self, whole: bool = False, every_total: bool = False) -> str:
        return str(self.model_)


def read_weka_model(content: bytes, source: str) -> Front:
    with java_errors(f"{source}: cannot open it as a Weka model"):
        stream = java("weka.core.SerializationHelper").getObjectInputStream(
            java("java.io.ByteArrayInputStream")(content)
        )
        classifier = stream.readObject()
    if not isinstance(classifier, java("weka.classifiers.Classifier")):
        raise InputError(f"{source}: this Java file holds no Weka classifier")
    with java_errors(f"{source}: no training header follows the model, as it does when the Explorer saves one"):
        header = stream.readObject()
    if not isinstance(header, java("weka.core.Instances")) or header.classIndex() < 0:
        raise InputError(f"{source}: what follows the model is not a training header with a class")
    table = from_instances(header, source)
    target = table.class_attribute
    if target.kind not in ("nominal", "numeric"):
        raise InputError(
            f"{source}: the model's class {target.name!r} is {target.kind}, and must be nominal or numeric"
        )
    inputs = tuple(attribute for attribute in table.attributes if attribute is not target)
    family = None if target.is_coded else _Number()
    schema = Schema(inputs, target, tuple(range(len(target.values))), family=family.NAME if family else Classes.NAME)
    model = WekaModel(
        schema, (), fitted_family=family, classifier=classifier, class_index=table.class_index, source=source
    )
    return WekaFront([model], 0, {}, learner=str(classifier.getClass().getSimpleName()))
