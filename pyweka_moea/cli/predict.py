import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.tables import reading_of
from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.errors import InputError, merged_notes
from pyweka_moea.files import check_writable
from pyweka_moea.formats.loading import Opened, opened
from pyweka_moea.formats.originals import Column, Stack
from pyweka_moea.formats.saving import SEPARATORS, format_of, save_stack
from pyweka_moea.formats.sheets.writer import first_formula
from pyweka_moea.models.model import Model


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


def _check_nothing_is_lost(file: Opened, stack: Stack, output: str) -> None:
    loss = file.lost()
    if (file.separator is None) != (format_of(output) not in SEPARATORS):
        loss = loss or "its format"
    elif file.separator and any(first_formula(c) for columns, _ in stack.blocks() for c in columns[: stack.n_given]):
        loss = loss or "its formulas"
    if loss:
        raise InputError(f"{output}: writing over the input would lose {loss}; name another file")


def run(arguments: Namespace) -> None:
    output, paths = arguments.output or "-", arguments.data
    with_kinds = format_of(output) not in SEPARATORS
    check_writable(output, [arguments.model, *(paths if len(paths) > 1 else ())])
    model = read_front(arguments).model_
    schema = model.schema
    needed = {schema.attributes[index].name for index in model.used_attributes}
    reading = reading_of(arguments, [*schema.attributes, schema.target], needed)
    with merged_notes() as notes, closing(Stack()) as stack:
        for path in paths:
            with opened(path, reading) as file:
                for data, given in file.parts(with_kinds):
                    notes.n_rows += len(data)
                    added = list(_new_columns(arguments, model, data))
                    if len(paths) > 1:
                        added.insert(0, (Attribute("table", "nominal", (data.source,)), np.zeros(len(data), np.int32)))
                    stack.add(data, given, [Column.of(*pair) for pair in added])
        if _is_written_over(paths[0], output):
            _check_nothing_is_lost(file, stack, output)
            save_stack(stack, output, file.separator, file.has_byte_order_mark)
        else:
            save_stack(stack, output)
