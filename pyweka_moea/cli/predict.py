import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.tables import read_wording, reading_of
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, Typed
from pyweka_moea.data.matching import find_columns
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, merged_notes, warn
from pyweka_moea.files import check_writable
from pyweka_moea.formats.loading import Opened, opened
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.originals import Column, Stack
from pyweka_moea.formats.saving import SEPARATORS, format_of, save_stack
from pyweka_moea.formats.sheets.writer import first_formula
from pyweka_moea.models.model import Model


def _texts(name: str, texts: Iterable[str | None]) -> Typed:
    codes: dict[str, int] = {}
    column = np.array([MISSING if text is None else codes.setdefault(text, len(codes)) for text in texts], np.int32)
    return Attribute(name, "string", tuple(codes)), column


def _numbers(model: Model, rows: Dataset, arguments: Namespace) -> Iterator[tuple[str, Array]]:
    """What a model of a number, a count or a time to an event gives."""
    schema, family = model.schema, model.scalar_family
    if arguments.probabilities and not schema.horizons:
        raise InputError(f"--probabilities needs a model of classes, and this one gives a {family.NOUN}")
    if schema.span and not schema.horizons and find_columns(rows, [schema.span]) == [MISSING]:
        warn(f"{rows.source}: there is no column {schema.span.name!r}, so only the rate is given, and no count")
    elif "predicted" not in family.output_names and not schema.horizons:
        yield "predicted", model.predict(rows)
    yield from zip(family.output_names, model.distribution(rows).T, strict=False)  # Weka names no range


def _new_columns(model: Model, rows: Dataset, arguments: Namespace, wording: dict[str, str]) -> Iterator[Typed]:
    schema = model.schema
    if schema.has_classes:
        probabilities = model.distribution(rows)
        classes = np.array(schema.seen, np.int32)[model.decide(probabilities)]
        yield Attribute("predicted", "nominal", schema.target.values), classes
        names = [f"probability_{name}" for name in schema.class_names]
        numbers = dict(zip(names, probabilities.T, strict=True)) if arguments.probabilities else {}
    else:
        numbers = dict(_numbers(model, rows, arguments))
    numbers |= {f"risk_{number_text(time)}": model.predict_risk(rows, time) for time in arguments.horizons}
    numbers |= model.explaining_numbers(rows) if arguments.explain else {}
    for name, column in numbers.items():
        yield Attribute(name, "numeric"), column.astype(float)
    if arguments.explain:
        yield _texts("explanation", model.explain(rows))
    if arguments.reasons is not None:
        for name, reasons in model.reasons(rows, arguments.reasons, wording).items():
            yield _texts(name, reasons.tolist())


def _reading(arguments: Namespace, model: Model) -> Reading:
    """Where training left no typical value, the rules' bounds show the scale, and so whether 15% is 15 or 0.15."""
    schema, known = model.schema, list(model.schema.attributes)
    for rule in model.rules:
        bounds = [(condition.attribute, bound) for condition in rule.conditions for bound in condition.bounds]
        for index, bound in bounds + ([(rule.slope.attribute, rule.slope.high)] if rule.slope else []):
            if known[index].typical is None and known[index].kind == "numeric":
                known[index] = replace(known[index], typical=bound)
    needed = {known[index].name for index in [*model.used_attributes, schema.exposure] if index is not None}
    return reading_of(arguments, [*known, schema.target], needed)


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
    check_writable(output, [arguments.model, arguments.wording or "", *(paths if len(paths) > 1 else ())])
    if arguments.wording and arguments.reasons is None:
        raise InputError("--wording gives the texts of reasons; ask for them with --reasons")
    model = read_front(arguments).model_
    reading, wording = _reading(arguments, model), read_wording(arguments.wording)
    with merged_notes() as notes, closing(Stack()) as stack:
        for path in paths:
            with opened(path, reading) as file:
                for data, given in file.parts(with_kinds):
                    notes.n_rows += len(data)
                    added = list(_new_columns(model, data, arguments, wording))
                    if len(paths) > 1:
                        added.insert(0, (Attribute("table", "nominal", (data.source,)), np.zeros(len(data), np.int32)))
                    stack.add(data, given, [Column.of(*pair) for pair in added])
        if _is_written_over(paths[0], output):
            _check_nothing_is_lost(file, stack, output)
            save_stack(stack, output, file.separator, file.has_byte_order_mark)
        else:
            save_stack(stack, output)
