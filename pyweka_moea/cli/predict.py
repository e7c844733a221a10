import itertools
import os
import sys
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.tables import reading_of
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import check_writable
from pyweka_moea.formats.loading import opened
from pyweka_moea.formats.originals import Original, original_of, stacked
from pyweka_moea.formats.saving import SEPARATORS, format_of, save_lines
from pyweka_moea.formats.sheets.writer import is_live
from pyweka_moea.models.model import Model


def _read(arguments: Namespace, model: Model) -> tuple[list[Original], Dataset]:
    """Each table as it was typed, and the rows of all in the model's terms."""
    schema, used = model.schema, model.used_attributes
    reading = reading_of(arguments, [*schema.attributes, schema.target], {schema.attributes[i].name for i in used})
    originals, parts = [], []
    for path in arguments.data:
        with opened(path, reading) as table:
            parts.append(model.columns(table.data)[0])
            originals.append(original_of(table))
    weights = np.concatenate([original.weights for original in originals])
    columns = [
        np.concatenate([part[index] for part in parts])
        if index in parts[0]
        else np.broadcast_to(attribute.dtype(MISSING if attribute.is_coded else np.nan), len(weights))
        for index, attribute in enumerate(schema.attributes)
    ]
    return originals, Dataset("table", schema.attributes, tuple(columns), weights, source=originals[0].source)


def _new_columns(arguments: Namespace, model: Model, rows: Dataset) -> Iterator[tuple[Attribute, Array]]:
    schema, shares = model.schema, model.distribution(rows)
    yield Attribute("predicted", "nominal", schema.target.values), np.array(schema.seen, np.int32)[model.decide(shares)]
    if arguments.probabilities:
        for name, column in zip(schema.class_names, shares.T, strict=True):
            yield Attribute(f"probability_{name}", "numeric"), column
    if arguments.explain:
        for name, column in model.explaining_numbers(rows).items():
            yield Attribute(name, "numeric"), column.astype(float)
        codes: dict[str, int] = {}
        column = np.array([codes.setdefault(line, len(codes)) for line in model.explain(rows)], np.int32)
        yield Attribute("explanation", "string", tuple(codes)), column


def _is_written_over(path: str, output: str) -> bool:
    return (
        "-" not in (path, output) and os.path.isfile(output) and os.path.exists(path) and os.path.samefile(path, output)
    )


def _check_nothing_is_lost(table: Original, output: str) -> None:
    loss = table.loss
    if (table.separator is None) != (format_of(output) not in SEPARATORS):
        loss = loss or "its format"
    elif table.separator and any(is_live(cell) for c in table.columns for cell in (c.heading, *c.texts.tolist())):
        loss = loss or "its formulas"
    if loss:
        raise InputError(f"{output}: writing over the input would lose {loss}; name another file")


def run(arguments: Namespace) -> None:
    output = arguments.output or "-"
    separator = SEPARATORS.get(format_of(output))
    check_writable(output, [arguments.model, *(arguments.data if len(arguments.data) > 1 else ())])
    model = read_front(arguments).model_
    originals, rows = _read(arguments, model)
    table, opening = stacked(originals), ""
    if _is_written_over(arguments.data[0], output):
        _check_nothing_is_lost(table, output)
        separator, opening = table.separator, "\ufeff" * table.has_byte_order_mark
    if separator and np.any(table.weights != 1):
        warn(f"{output}: the rows' weights were left out, since only ARFF has a place for them")
    for attribute, column in _new_columns(arguments, model, rows):
        table = table.with_column(attribute, column)
    lines = itertools.chain([opening], table.csv_lines(separator) if separator else table.arff_lines())
    if output == "-":
        sys.stdout.writelines(lines)
    else:
        save_lines(lines, output)
