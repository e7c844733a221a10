"""CSV, TSV and xlsx files, which declare no types, to Datasets."""

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats.kinds import as_labels, looks_like_labels
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.sheets.columns import Marks, TextColumn, Typed
from pyweka_moea.formats.sheets.layout import Sheet


def _typed(column: TextColumn, marks: Marks, is_class: bool) -> Typed:
    reading = column.reading
    try:
        attribute, values = column.typed(marks)
    except InputError:
        if reading.matters(column.known):
            raise
        attribute, values = column.labels()
    is_open = is_class and column.known is None and not attribute.is_coded
    if is_open and looks_like_labels(values, named=reading.class_name is not None):
        if attribute.unit:
            attribute, values = column.labels()
        elif attribute.kind == "numeric":
            attribute, values = as_labels(attribute, values)
    for note in column.notes if reading.matters(column.known) else ():
        warn(note)
    return attribute, values


def read_sheet(sheet: Sheet, name: str, source: str, reading: Reading, native_mark: str | None) -> Dataset:
    columns = [
        TextColumn(n, raw, sheet.lines, source, reading) for n, raw in zip(sheet.names, sheet.columns, strict=True)
    ]
    evident = {column.evident_mark() for column in columns} - {None}
    marks = Marks(native_mark, evident.pop() if len(evident) == 1 else None)
    target = reading.class_name if reading.class_name in sheet.names else sheet.names[-1]
    attributes, values = zip(*(_typed(column, marks, column.name == target) for column in columns), strict=True)
    return Dataset(name, attributes, values, np.ones(len(sheet.lines)), source=source)
