"""What KEEL's .dat files add to ARFF: lines that name the inputs and the output."""

from dataclasses import replace

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import option, warn
from pyweka_moea.formats.arff.header import KeelRoles
from pyweka_moea.formats.kinds import as_labels, looks_like_labels
from pyweka_moea.formats.options import Reading


def with_roles(data: Dataset, roles: KeelRoles, reading: Reading) -> Dataset:
    """The inputs, and the output as the class."""
    if not roles.inputs and not roles.outputs:
        return data
    names = [attribute.name for attribute in data.attributes]
    outputs = roles.outputs or [name for name in names if name not in roles.inputs] or names[-1:]
    target = reading.class_name if reading.class_name in names else outputs[-1]
    if len(outputs) > 1 and reading.class_name is None:
        remedy = f"name another with {option('target')}"
        warn(f"{data.source}: there are several outputs, and {target!r} is the class; {remedy}")
    inputs = set(roles.inputs or set(names) - set(outputs))
    if unused := [name for name in names if name not in inputs and name != target]:
        warn(f"{data.source}: left out, as they are not among the inputs: {', '.join(map(repr, unused))}")
    kept = {name: (a, c) for name, a, c in zip(names, data.attributes, data.columns, strict=True) if name not in unused}
    attribute, column = kept[target]
    if attribute.kind == "numeric" and target not in reading.numeric and looks_like_labels(column, named=True):
        kept[target] = as_labels(attribute, column)
    attributes, columns = zip(*kept.values(), strict=True)
    return replace(data, attributes=attributes, columns=columns, class_index=list(kept).index(target))
