import sys
from argparse import Namespace
from dataclasses import replace

import numpy as np

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, unused_name
from pyweka_moea.data.matching import convert, find_columns
from pyweka_moea.errors import warn
from pyweka_moea.files import check_writable
from pyweka_moea.formats.arff.writer import arff_lines
from pyweka_moea.formats.saving import format_of, save_table
from pyweka_moea.models.model import Model


def _with_column(data: Dataset, attribute: Attribute, column: Array) -> Dataset:
    attribute = replace(attribute, name=unused_name(attribute.name, [other.name for other in data.attributes]))
    return replace(data, attributes=(*data.attributes, attribute), columns=(*data.columns, column))


def _note_unknown_values(model: Model, data: Dataset) -> None:
    used = {condition.attribute for rule in model.rules for condition in rule.conditions}
    found = find_columns(data, model.schema.attributes)
    for index in sorted(used):
        attribute, theirs, column = (
            model.schema.attributes[index],
            data.attributes[found[index]],
            data.columns[found[index]],
        )
        if attribute.is_coded and theirs.is_coded:
            unknown = column[(convert(data, found[index], attribute) == MISSING) & (column != MISSING)]
            if len(unknown):
                warn(
                    f"{data.source}: {attribute.name!r} has values that training lacked, such as "
                    f"{theirs.values[unknown[0]]!r}; they count as missing ({len(unknown)} of {len(data)} rows)"
                )


def run(arguments: Namespace) -> None:
    if arguments.output:
        format_of(arguments.output)
        check_writable(arguments.output, [arguments.model])
    model = read_front(arguments).model_
    schema = model.schema
    data = read_table(arguments, arguments.data, [*schema.attributes, schema.target])
    shares = model.distribution(data)
    _note_unknown_values(model, data)
    winners = np.array(schema.seen, np.int32)[model.decide(shares)]
    output = _with_column(data, Attribute("predicted", "nominal", schema.target.values), winners)
    if arguments.probabilities:
        for name, column in zip(schema.class_names, shares.T, strict=True):
            output = _with_column(output, Attribute(f"probability_{name}", "numeric"), column)
    if arguments.explain:
        for name, column in model.explaining_numbers(data).items():
            output = _with_column(output, Attribute(name, "numeric"), column.astype(float))
        codes: dict[str, int] = {}
        column = np.array([codes.setdefault(line, len(codes)) for line in model.explain(data)], np.int32)
        output = _with_column(output, Attribute("explanation", "string", tuple(codes)), column)
    if arguments.output:
        save_table(output, arguments.output)
    else:
        sys.stdout.writelines(arff_lines(output))
