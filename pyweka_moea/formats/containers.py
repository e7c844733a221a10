"""Files that have types of their own: Parquet, Feather, JSON, and those of Stata, SPSS and SAS."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import types

from pyweka_moea import limits
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, library_errors, warn
from pyweka_moea.formats import arrow
from pyweka_moea.formats.grids import CELLS_AT_ONCE, Grid
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.recognition import JSON_REMARK
from pyweka_moea.formats.sheets.delimited import Block
from pyweka_moea.formats.sheets.workbook import cell_text
from pyweka_moea.formats.text_files import encoding_of, open_text

_OTHER_TEXTS = (pyarrow.large_string(), pyarrow.string_view())
# Formats that mean a date. pyreadstat knows only the commonest spellings of each.
_DATE_FORMATS = {
    "extra_date_formats": r"%-?t?d|(?:DATE|MONYY|WORDDAT[EX]|[BE]8601DA|(?:YY?MM|DDMMYY|MMDDYY|MMYY|YYQ)[A-Z]*)[\d.]*$",
    "extra_datetime_formats": r"%-?t[cC](?![Hh][Hh]?:MM)|(?:DATETIME|DATEAMPM|[BE]8601DT)[\d.]*$",
}
_STATA_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}  # it counts these periods from 1960


def _grid(schema: pyarrow.Schema, tables: Iterable[Any], declared: dict[str, Attribute] | None = None) -> Grid:
    """A named index of pandas' comes first, as in its CSV, and not last, where it would be the class."""
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]
    kept = [i for i, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    kept.sort(key=lambda position: schema.names[position] not in index)
    coded = [field for field in schema if types.is_dictionary(field.type)]
    declared = {f.name: Attribute(f.name, "nominal", ordered=f.type.ordered) for f in coded} | (declared or {})

    def blocks() -> Iterator[Block]:
        n_rows = 0
        for table in tables:
            columns = [table.column(position) for position in kept]
            columns = [cells.cast(arrow.TEXT) if cells.type in _OTHER_TEXTS else cells for cells in columns]
            yield Block(np.arange(n_rows + 1, n_rows + len(table) + 1), columns)
            n_rows += len(table)

    return Grid([schema.names[position] for position in kept], blocks(), declared)


def _from_table(table: pyarrow.Table, at_once: bool, declared: dict[str, Attribute] | None = None) -> Grid:
    batches = table.to_batches(max(CELLS_AT_ONCE // max(table.num_columns, 1), 1000))
    return _grid(table.schema, [table] if at_once or not batches else batches, declared)


def read_parquet(path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    from pyarrow import parquet

    with library_errors(source, "a Parquet file"):
        schema, metadata = parquet.read_schema(path), parquet.read_metadata(path)

    def tables() -> Iterator[Any]:
        texts = [field.name for field in schema if at_once and field.type in (arrow.TEXT, pyarrow.large_string())]
        with (
            library_errors(source, "a Parquet file"),
            parquet.ParquetFile(path, read_dictionary=texts, pre_buffer=False) as file,
        ):
            if at_once or not metadata.num_rows:
                limits.check_table(source, metadata.num_rows, len(schema))
                yield file.read()
            else:
                yield from file.iter_batches(max(CELLS_AT_ONCE // len(schema), 1000))

    return _grid(schema, tables())


def read_feather(path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    with library_errors(source, "a Feather file"), pyarrow.OSFile(str(path)) as file:
        return _from_table(pyarrow.ipc.open_file(file).read_all(), at_once)


def _json_cells(values: list[Any]) -> arrow.Cells:
    """Numbers stay numbers. A column with anything else among them is read as a sheet's would be."""
    if all(value is None or type(value) is float or (type(value) is int and abs(value) < 2**53) for value in values):
        return pyarrow.array(values)
    nested = (
        json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else value for value in values
    )
    return arrow.from_texts(list(map(cell_text, nested)))


def read_json(path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    """An object on each line, or one list of them."""
    with open_text(path, reading.encoding or encoding_of(path, source)) as stream:
        text = re.sub(JSON_REMARK, "", stream.read())
    records = []
    for line, part in enumerate([text] if text.lstrip().startswith("[") else text.split("\n")):
        try:
            found = json.loads(part) if part.strip() else []
        except (ValueError, RecursionError) as error:
            place, cause = f"{source}, line {line + getattr(error, 'lineno', 1)}", getattr(error, "msg", error)
            raise InputError(f"{place}: JSON must have an object on each line, or one list of them ({cause})") from None
        records += found if isinstance(found, list) else [found]
    is_by_columns = len(records) == 1 and all(isinstance(v, list | dict) for v in getattr(records[0], "values", list)())
    if not records or is_by_columns or not all(isinstance(record, dict) for record in records):
        raise InputError(f'{source}: JSON must have an object for each row, such as {{"age": 54, "bad": "no"}}')
    names = list(dict.fromkeys(itertools.chain.from_iterable(records)))
    limits.check_table(source, len(records), len(names))
    columns = [_json_cells([record.get(name) for record in records]) for name in names]
    return _from_table(pyarrow.table(columns, [name.encode(errors="replace").decode() for name in names]), at_once)


def _labelled(name: str, series: Any, meta: Any, reading: Reading, source: str) -> tuple[arrow.Cells, Attribute]:
    """A column with its declared missing codes taken out, and with its value labels if they cover it."""
    labels = dict(meta.variable_value_labels.get(name, {}))
    spans = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, ())]
    seen = [*series.dropna().unique(), *labels, *(low for low, high in spans if low == high)] if spans else []
    absent = [value for value in seen if any(low <= value <= high for low, high in spans)]
    missing = tuple(dict.fromkeys([*map(label_text, absent), *(labels[v] for v in absent if v in labels)]))
    if series.isin(absent).any():
        message = f"{source}: column {name!r} has codes that the file declares missing, such as {missing[0]!r}"
        warn(message, like=f"{source}: declared missing", column=name, routine=True)
    series = series.mask(series.isin(absent))
    values = sorted(set(series.dropna().unique()) - {""}) if labels else []
    known = reading.attribute_named(name)
    # A code that the user names as missing needs no label, and hides behind none.
    values = [
        value for value in values if label_text(value) not in [*reading.missing, *(known.missing if known else ())]
    ]
    # Where only some values have a label, such as 99 for "refused", the others are amounts.
    is_labelled = any(v in labels for v in values) and (known.is_coded if known else all(v in labels for v in values))
    if known and is_labelled and known.values and not set(labels.values()) & set(known.values):
        is_labelled = False  # the model was fitted on the codes
    if not is_labelled:
        is_narrow = meta.readstat_variable_types.get(name) == "float" and series.dtype.kind == "f"
        cells = pyarrow.array(series.astype(np.float32) if is_narrow else series, from_pandas=True)
        return cells, Attribute(name, "numeric", missing=missing)
    texts = {value: labels.get(value, label_text(value)) for value in values}
    attribute = Attribute(name, "nominal", tuple(dict.fromkeys(texts.values())), missing=missing)
    cells = pyarrow.array(series.map(texts).astype(object), arrow.TEXT, from_pandas=True)
    return cells, replace(attribute, ordered=meta.variable_measure.get(name) == "ordinal")


def _from_1960(months: Any) -> Any:
    starts = np.datetime64("1960-01") + months.fillna(0).to_numpy(np.int64)
    return np.where(months.isna(), np.datetime64("NaT", "ms"), starts.astype("datetime64[ms]"))


def read_statistical(function: str, what: str, path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    """`function` is pyreadstat's for the format."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options: dict[str, Any] = {"user_missing": True} if function == "read_sav" else {}
    options |= {"encoding": reading.encoding} if reading.encoding and function != "read_por" else {}
    with library_errors(source, what):
        meta = read(str(path), metadataonly=True, **options)[1]
        limits.check_table(source, meta.number_rows or 0, meta.number_columns)
        for option, pattern in _DATE_FORMATS.items():
            options[option] = [
                shown for shown in meta.original_variable_types.values() if re.match(pattern, shown or "")
            ]
        frame, meta = read(str(path), **options)
        for name, shown in meta.original_variable_types.items():
            if months := _STATA_MONTHS.get((shown or "").replace("-", "")[:3]):
                frame[name] = _from_1960(frame[name] * months)
        found = {name: _labelled(name, frame[name], meta, reading, source) for name in frame.columns}
    table = pyarrow.table({name: cells for name, (cells, _) in found.items()})
    return _from_table(table, at_once, {name: attribute for name, (_, attribute) in found.items()})
