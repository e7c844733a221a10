"""python-weka-wrapper3's Instances as a Dataset. Whoever holds some has imported the wrapper, so we need not."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, Typed
from pyweka_moea.errors import InputError
from pyweka_moea.formats.arff.java_dates import DateFormat
from pyweka_moea.formats.kinds import relabelled, with_declared_target
from pyweka_moea.formats.options import Reading


def is_instances(table: object) -> bool:
    wrapper = sys.modules.get("weka.core.dataset")
    return wrapper is not None and isinstance(table, wrapper.Instances)


def _dates(declared: Any, instants: Array, source: str) -> Typed:
    """As they are written. Weka holds a date that names no zone in the machine's, and our readers hold it in UTC."""
    distinct, codes = np.unique(instants, return_inverse=True)
    try:
        pattern = DateFormat(declared.date_format)
        written = [pattern.milliseconds(str(declared.jobject.formatDate(n))) if n == n else n for n in distinct]
    except ValueError as error:
        raise InputError(f"{source}: attribute {declared.name!r}: {error}") from None
    return Attribute(declared.name, "date", unit=pattern.zone), np.array(written)[codes]


def _column(instances: Any, declared: Any, source: str) -> Typed:
    # The wrapper's own `values` makes a Python object of every row, for every column.
    values = np.array(instances.jobject.attributeToDoubleArray(declared.index), np.float64)
    if declared.is_date:
        return _dates(declared, values, source)
    if declared.is_numeric:
        return Attribute(declared.name, "numeric"), values
    codes = np.nan_to_num(values, nan=MISSING).astype(np.int32)
    if declared.is_relation_valued:  # it is text, as in a file
        texts = ["\n".join(map(str, declared.jobject.relation(code))) for code in range(declared.num_values)]
    else:
        texts = [str(declared.value(code)) for code in range(declared.num_values)]
    attribute = Attribute(declared.name, "nominal" if declared.is_nominal else "string", tuple(texts))
    return relabelled(attribute, codes, list(dict.fromkeys(texts)))


def read_instances(instances: Any, reading: Reading) -> Dataset:
    """Where no class is set, it is found as in an ARFF file."""
    name = str(instances.relationname)
    limits.check_table(name, len(instances), instances.num_attributes)
    attributes, columns = zip(*(_column(instances, a, name) for a in instances.attributes()), strict=True)
    weights = np.array([row.weight() for row in instances.jobject], np.float64)
    data = Dataset(name, attributes, columns, weights, source=name)
    if instances.has_class():
        return replace(data, class_index=instances.class_index)
    return with_declared_target(data, reading)
