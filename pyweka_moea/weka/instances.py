"""Datasets to and from Weka's Instances, and Weka's filters."""

import json
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, REMEMBERED, Attribute, Dataset
from pyweka_moea.formats.arff.writer import header_text
from pyweka_moea.weka.classifiers import weka_object
from pyweka_moea.weka.jvm import java, java_errors

ROWS_AT_ONCE = 50_000  # fewer calls to Java, against a larger copy in memory


def _reading(attribute: Attribute) -> str:
    """How the column was spelt, so that a `.model` file reads new tables as its training table was read."""
    reading = {key: value for key in REMEMBERED if (value := getattr(attribute, key))}
    return json.dumps(reading) if reading and attribute.kind != "string" else ""


def to_instances(data: Dataset) -> Any:
    # Weka parses the header itself, since a model's serialized size includes the very objects that its loader makes.
    instances = java("weka.core.Instances")(java("java.io.StringReader")(header_text(data)))
    for index, attribute in enumerate(data.attributes):
        reading = _reading(attribute)
        if attribute.unit or attribute.ordered or attribute.kind == "date" or reading:
            java("pywekamoea.Columns").describe(instances, index, attribute.unit, attribute.ordered, reading)
        for text in attribute.values if attribute.kind == "string" else ():
            instances.attribute(index).addStringValue(text)
    coded = np.array([attribute.is_coded for attribute in data.attributes])
    for start in range(0, len(data), ROWS_AT_ONCE):
        part = data.take(slice(start, start + ROWS_AT_ONCE))
        cells = np.column_stack(part.columns).astype(np.float64)
        cells[coded & (cells == MISSING)] = np.nan
        java("pywekamoea.Tables").addRows(instances, cells.ravel(), np.ascontiguousarray(part.weights))
    instances.setClassIndex(data.class_index)
    return instances


def from_instances(instances: Any, source: str) -> Dataset:
    attributes, columns = [], []
    for index in range(instances.numAttributes()):
        declared = instances.attribute(index)
        values = tuple(str(declared.value(code)) for code in range(declared.numValues()))
        kind, described = java("weka.core.Attribute").typeToString(declared), java("pywekamoea.Columns")
        ordered, unit = bool(described.isOrdered(declared)), str(described.unit(declared))
        reading = json.loads(str(described.reading(declared)))
        reading["missing"] = tuple(reading.get("missing", ()))
        attributes.append(Attribute(str(declared.name()), kind, values, ordered, unit, **reading))
        column = np.array(instances.attributeToDoubleArray(index), dtype=np.float64)
        columns.append(np.nan_to_num(column, nan=MISSING).astype(np.int32) if attributes[-1].is_coded else column)
    weights = np.array([row.weight() for row in instances], dtype=np.float64)
    name = str(instances.relationName())
    return Dataset(name, tuple(attributes), tuple(columns), weights, int(instances.classIndex()), source)


def filtered(text: str, *tables: Dataset) -> list[Dataset]:
    """Apply a Weka filter that is set up on the first table, as the Explorer's Preprocess tab does."""
    weka_filter = weka_object("filter", text)
    with java_errors(f"{tables[0].source}: the filter {text}"):
        batches = [to_instances(table) for table in tables]
        weka_filter.setInputFormat(batches[0])
        outputs = [java("weka.filters.Filter").useFilter(batch, weka_filter) for batch in batches]
    return [from_instances(output, table.source) for output, table in zip(outputs, tables, strict=True)]
