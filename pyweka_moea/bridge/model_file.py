"""Weka `.model` files."""

from typing import Any

from pyweka_moea.bridge.classifiers import java_classifier
from pyweka_moea.bridge.instances import to_instances
from pyweka_moea.bridge.jvm import java
from pyweka_moea.bridge.messages import model_reply
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.models.model import Model


def weka_model_bytes(model: Model, settings: Any, data: Dataset) -> bytes:
    """The classifier and its training header, as the Explorer saves them."""
    classifier = java_classifier(settings)
    classifier.install(model_reply(model, data.class_index))
    header = to_instances(data.take(slice(0))).stringFreeStructure()
    stream = java("java.io.ByteArrayOutputStream")()
    java("weka.core.SerializationHelper").writeAll(stream, [classifier, header])
    return bytes(stream.toByteArray())
