"""Writes ARFF that Weka reads back unchanged."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import BinaryIO

import numpy as np

import arff
from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.units import has_zone, offset_name, zone_offset
from pyweka_moea.data.values import number_text
from pyweka_moea.formats import arrow
from pyweka_moea.formats.originals import MILLISECOND, Column, Stack, label_of


def quoted(text: str) -> str:
    """liac-arff escapes well, but leaves bare some text that Weka would misread; a leading space makes it quote."""
    if text in ("", "?") or any(c in "{}" or c < " " or c == "\ufeff" for c in text):
        return "'" + arff.encode_string(" " + text)[2:]
    return arff.encode_string(text)


def _has_milliseconds(column: Array) -> bool:
    return bool(np.any(column[~np.isnan(column)] % 1000))


def _declaration(attribute: Attribute, is_fine: bool) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(quoted, attribute.values)) + "}"
    if attribute.kind == "date":
        # With no zone Weka would read the machine's, and refuse the hour that daylight saving skips there.
        return f"date \"yyyy-MM-dd'T'HH:mm:ss{'.SSS' if is_fine else ''}XXX\""
    return attribute.kind


def _header(name: str, attributes: Sequence[Attribute], are_fine: Sequence[bool]) -> str:
    """A date that is fine has milliseconds."""
    lines = [f"@attribute {quoted(a.name)} {_declaration(a, f)}" for a, f in zip(attributes, are_fine, strict=True)]
    return "\n".join([f"@relation {quoted(name)}", "", *lines, "", "@data", ""])


def header_text(data: Dataset) -> str:
    pairs = zip(data.attributes, data.columns, strict=True)
    return _header(data.name, data.attributes, [a.kind == "date" and _has_milliseconds(c) for a, c in pairs])


def _date_cells(attribute: Attribute, instants: Array, unit: str) -> list[str]:
    filled, zones = np.nan_to_num(instants), np.array("Z")
    if has_zone(attribute):
        minutes = [int(zone_offset(attribute, instant) / 60_000) for instant in filled.tolist()]
        filled = filled + 60_000 * np.array(minutes)
        zones = np.array([offset_name(timedelta(minutes=offset)) if offset else "Z" for offset in minutes])
    stamps = filled.astype("datetime64[ms]").astype(f"datetime64[{unit}]").astype(str)
    return np.where(np.isnan(instants), "?", np.strings.add(stamps, zones)).tolist()


def _label_cell(text: str) -> str:
    label = label_of(text)
    return "?" if label is None else quoted(label)


def _cells(column: Column, declared: Attribute, is_fine: bool, source: str) -> arrow.Cells:
    if declared.is_coded or column.numbers is None:
        return arrow.mapped(column.texts(), _label_cell)
    if declared.kind == "date":
        instants, codes = np.unique(column.numbers, return_inverse=True)
        return arrow.spread(_date_cells(declared, instants, "ms" if is_fine else "s"), codes)
    if declared.unit:
        column = Column.of(replace(declared, unit=""), column.numbers)
    return column.number_texts("?", source)


def _surveyed(stack: Stack) -> tuple[list[Attribute], list[bool]]:
    """What the header must declare. Times of day, microseconds and labels past counting are strings, as typed."""
    first = next(stack.blocks())[0]
    attributes = [column.attribute for column in first]
    are_fine = [False] * len(attributes)
    found: list[set[str]] = [set() for _ in attributes]
    for columns, _ in stack.blocks():
        for index, column in enumerate(columns):
            if column.attribute.kind == "nominal" and len(found[index]) <= limits.MAX_VALUES:
                found[index].update(column.texts().unique().to_pylist())
            elif column.attribute.kind == "date" and column.numbers is not None:
                are_fine[index] |= _has_milliseconds(column.numbers)
    for index, attribute in enumerate(attributes):
        labels = dict.fromkeys([*attribute.values, *map(label_of, sorted(found[index]))])
        is_typed_time = attribute.kind == "numeric" and attribute.unit and index < stack.n_given
        is_too_fine = first[index].tick < MILLISECOND
        if is_typed_time or is_too_fine or len(found[index]) > max(limits.MAX_VALUES, len(attribute.values) + 1):
            attributes[index] = Attribute(attribute.name, "string")
        else:
            attributes[index] = replace(attribute, values=tuple(label for label in labels if label is not None))
    return attributes, are_fine


def write_arff(stack: Stack, stream: BinaryIO) -> None:
    attributes, are_fine = _surveyed(stack)
    stream.write(_header(stack.name, attributes, are_fine).encode(errors="backslashreplace"))
    for columns, weights in stack.blocks():
        block = [_cells(*found, stack.source) for found in zip(columns, attributes, are_fine, strict=True)]
        if np.any(weights != 1):
            values, codes = np.unique(weights, return_inverse=True)
            endings = arrow.spread(["" if w == 1 else f",{{{number_text(w)}}}" for w in values.tolist()], codes)
            block[-1] = arrow.compute.binary_join_element_wise(block[-1], endings, arrow.text(""))
        stream.write(arrow.lines(block, ",", "\n"))
