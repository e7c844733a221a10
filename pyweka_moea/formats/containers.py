"""Files that have types of their own: Parquet, Feather and JSON."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import types

from pyweka_moea import limits
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.errors import InputError, library_errors
from pyweka_moea.formats import arrow
from pyweka_moea.formats.grids import CELLS_AT_ONCE, Grid
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.recognition import JSON_REMARK
from pyweka_moea.formats.sheets.delimited import RowBlock
from pyweka_moea.formats.sheets.workbook import cell_text
from pyweka_moea.formats.text_files import encoding_of, open_text

JSON_GROWTH = 6  # roughly the bytes that each character takes once it is parsed
_OTHER_TEXTS = (pyarrow.large_string(), pyarrow.string_view())


def _grid(schema: pyarrow.Schema, tables: Iterable[Any], declared: dict[str, Attribute] | None = None) -> Grid:
    """A named index of pandas' comes first, as in its CSV, and not last, where it would be the class."""
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]
    kept = [i for i, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    kept.sort(key=lambda position: schema.names[position] not in index)
    coded = [field for field in schema if types.is_dictionary(field.type)]
    declared = {f.name: Attribute(f.name, "nominal", ordered=f.type.ordered) for f in coded} | (declared or {})

    def blocks() -> Iterator[RowBlock]:
        n_rows = 0
        for table in tables:
            columns = [table.column(position) for position in kept]
            columns = [cells.cast(arrow.TEXT) if cells.type in _OTHER_TEXTS else cells for cells in columns]
            yield RowBlock(np.arange(n_rows + 1, n_rows + len(table) + 1), columns)
            n_rows += len(table)

    return Grid([schema.names[position] for position in kept], blocks(), declared)


def grid_of_table(table: pyarrow.Table, at_once: bool, declared: dict[str, Attribute] | None = None) -> Grid:
    batches = table.to_batches(max(CELLS_AT_ONCE // max(table.num_columns, 1), 1000))
    return _grid(table.schema, [table] if at_once or not batches else batches, declared)


def _parquet_file(path: Path | str, **options: Any) -> Any:
    from pyarrow import parquet

    # In nanoseconds, Spark's INT96 dates would wrap round after the year 2262.
    return parquet.ParquetFile(path, coerce_int96_timestamp_unit="us", pre_buffer=False, **options)


def _partitions(folder: Path, source: str) -> dict[Path, dict[str, Any]]:
    """Each file of a folder, and the columns that its path gives, as year=2024/part-0.parquet does."""
    from pyarrow import dataset

    if (folder / "_delta_log").exists():  # its folder keeps the files of deleted rows too
        raise InputError(f"{source}: this is a Delta table, which we do not read; export it as Parquet")
    found = dataset.dataset(folder, partitioning="hive")
    if not found.files:
        raise InputError(f"{source}: the folder holds no Parquet files; name a table's file")
    padded = {key for name in found.files for key in re.findall(r"([^/]+)=0\d", name)}  # 007 is no number
    kinds = [field.with_type(arrow.TEXT) if field.name in padded else field for field in found.partitioning.schema]
    found = dataset.dataset(folder, partitioning=dataset.partitioning(pyarrow.schema(kinds), flavor="hive"))
    no_keys = dict.fromkeys(field.name for field in kinds)
    return {Path(f.path): no_keys | dataset.get_partition_keys(f.partition_expression) for f in found.get_fragments()}


def read_parquet(path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    """A file or a folder. A folder's keys come first, and not last, where one would be the class."""
    what = "a folder of Parquet files" if path.is_dir() else "a Parquet file"
    with library_errors(source, what):
        parts = _partitions(path, source) if path.is_dir() else {path: {}}
        schemas, n_rows = [], 0
        for part in parts:
            with _parquet_file(part) as file:
                schemas.append(file.schema_arrow)
                n_rows += file.metadata.num_rows
        schema = schemas[0]
        if path.is_dir():
            of_keys = [pyarrow.RecordBatch.from_pylist([keys]).schema for keys in parts.values()]
            schema = pyarrow.unify_schemas(of_keys + schemas, promote_options="permissive")
            schema = schema.with_metadata(schemas[0].metadata or {})
    limits.check_table(source, n_rows if at_once else 0, len(schema))

    def completed(table: Any, keys: dict[str, Any]) -> Any:
        for field in schema:
            if field.name not in table.schema.names:
                cells = pyarrow.repeat(pyarrow.scalar(keys.get(field.name), field.type), len(table))
                table = table.append_column(field, cells)
        return table.select(schema.names).cast(schema)

    def tables() -> Iterator[Any]:
        with library_errors(source, what):
            if not n_rows:
                yield schema.empty_table()
            elif at_once and not path.is_dir():
                texts = [field.name for field in schema if field.type in (arrow.TEXT, pyarrow.large_string())]
                with _parquet_file(path, read_dictionary=texts) as file:
                    yield file.read()
            else:
                for part, keys in parts.items():
                    with _parquet_file(part) as file:
                        for batch in file.iter_batches(max(CELLS_AT_ONCE // len(schema), 1000)):
                            yield completed(batch, keys) if path.is_dir() else batch

    return _grid(schema, tables())


def read_feather(path: Path, source: str, reading: Reading, at_once: bool) -> Grid:
    with library_errors(source, "a Feather file"), pyarrow.OSFile(str(path)) as file:
        return grid_of_table(pyarrow.ipc.open_file(file).read_all(), at_once)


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
    pieces, size = [], 0
    with open_text(path, reading.encoding or encoding_of(path, source)) as stream:
        while piece := stream.read(limits.HARMLESS_BYTES):
            pieces.append(piece)
            size += len(piece)
            limits.check_memory(JSON_GROWTH * size, f"{source}: the JSON so far", "save it as CSV or Parquet")
    text = re.sub(JSON_REMARK, "", "".join(pieces))
    pieces.clear()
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
    return grid_of_table(pyarrow.table(columns, [name.encode(errors="replace").decode() for name in names]), at_once)
