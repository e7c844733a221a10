"""Writes ARFF that Weka reads back unchanged."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

import numpy as np

import arff
from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.units import has_zone, offset_name, zone_offset
from pyweka_moea.data.values import number_text

ROWS_AT_ONCE = 10_000


def quoted(text: str) -> str:
    """liac-arff escapes well, but leaves bare some text that Weka would misread; a leading space makes it quote."""
    if text in ("", "?") or any(c in "{}" or c < " " or c == "\ufeff" for c in text):
        return "'" + arff.encode_string(" " + text)[2:]
    return arff.encode_string(text)


def _has_milliseconds(column: Array) -> bool:
    return bool(np.any(column[~np.isnan(column)] % 1000))


def _declaration(attribute: Attribute, column: Array) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(quoted, attribute.values)) + "}"
    if attribute.kind == "date":
        # With no zone Weka would read the machine's, and refuse the hour that daylight saving skips there.
        return f"date \"yyyy-MM-dd'T'HH:mm:ss{'.SSS' if _has_milliseconds(column) else ''}XXX\""
    return attribute.kind


def header_text(data: Dataset) -> str:
    lines = [
        f"@attribute {quoted(a.name)} {_declaration(a, c)}" for a, c in zip(data.attributes, data.columns, strict=True)
    ]
    return "\n".join([f"@relation {quoted(data.name)}", "", *lines, "", "@data", ""])


def _date_cells(attribute: Attribute, instants: Array, unit: str) -> list[str]:
    filled, zones = np.nan_to_num(instants), np.array("Z")
    if has_zone(attribute):
        minutes = [int(zone_offset(attribute, instant) / 60_000) for instant in filled.tolist()]
        filled = filled + 60_000 * np.array(minutes)
        zones = np.array([offset_name(timedelta(minutes=offset)) if offset else "Z" for offset in minutes])
    stamps = filled.astype("datetime64[ms]").astype(f"datetime64[{unit}]").astype(str)
    return np.where(np.isnan(instants), "?", np.strings.add(stamps, zones)).tolist()


def _cells(attribute: Attribute, column: Array, spelt: Array | None) -> Iterator[list[str]]:
    labels = np.array([*map(quoted, attribute.values), "?"], dtype=object)
    unit = "ms" if attribute.kind == "date" and _has_milliseconds(column) else "s"
    for start in range(0, len(column), ROWS_AT_ONCE):
        part = column[start : start + ROWS_AT_ONCE]
        if spelt is not None:
            yield spelt[start : start + ROWS_AT_ONCE].tolist()
        elif attribute.is_coded:
            yield labels[part].tolist()
        elif attribute.kind == "date":
            yield _date_cells(attribute, part, unit)
        else:
            yield ["?" if value != value else number_text(value) for value in part.tolist()]


def arff_lines(data: Dataset, spelt: Mapping[int, Array] | None = None) -> Iterator[str]:
    """`spelt` has the very text to write for some columns."""
    yield header_text(data)
    weights, texts = iter(data.weights.tolist()), map((spelt or {}).get, range(len(data.columns)))
    for block in zip(*map(_cells, data.attributes, data.columns, texts), strict=True):
        for cells, weight in zip(zip(*block, strict=True), weights, strict=False):
            yield ",".join(cells) + ("\n" if weight == 1 else f",{{{number_text(weight)}}}\n")
