"""The result store: an SQLite file that holds each finished fold. docs/reference/stored-formats.md describes it."""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.predictions import FoldPredictions
from pyweka_moea.files import PathLike

APPLICATION_ID = 0x4D4F4541
# Each script brings a store from the version before it.
_MIGRATIONS = (
    f"""
    CREATE TABLE folds (id TEXT PRIMARY KEY, measures TEXT NOT NULL, model TEXT NOT NULL, front BLOB);
    CREATE TABLE failures (dataset TEXT NOT NULL, learner TEXT NOT NULL, message TEXT NOT NULL);
    PRAGMA application_id = {APPLICATION_ID};
    """,
    """
    CREATE TABLE held_out (
        id TEXT PRIMARY KEY, checksum INTEGER NOT NULL, figures BLOB NOT NULL, predictions BLOB NOT NULL
    );
    """,
    "",  # the same tables, but a fold may now hold numbers in place of classes
)
VERSION = len(_MIGRATIONS)
_ARRAYS = {"rows": "rows", "actual": "actual", "predicted": "predicted", "probabilities": "outputs"}  # and their fields
_MODEL = "SELECT CAST(model AS TEXT), CAST(front AS BLOB) FROM folds WHERE id = ?"
_FOLD = "SELECT id, checksum, CAST(measures AS BLOB), figures, predictions FROM folds JOIN held_out USING (id)"


def store_path(results: PathLike) -> Path:
    return Path(f"{results}.store")


def _checksum(*parts: Any) -> int | None:
    return zlib.crc32(b"".join(parts)) if all(isinstance(part, bytes) for part in parts) else None


@dataclass(frozen=True)
class FoldResult:
    measures: dict[str, Any]
    model: str
    front: str | None  # a model file's text, for a learner that has a front
    held_out: FoldPredictions
    figures: dict[str, Any]  # `per_class` rates, each model's held-out figures under `front`, and the `search`
    notes: list[str]


@dataclass(frozen=True)
class StoredFold:
    """Packed until it is asked for, since predictions can be large."""

    _measures: bytes
    _figures: bytes
    _predictions: bytes

    def measures(self) -> dict[str, Any]:
        return json.loads(self._measures)

    def figures(self) -> dict[str, Any]:
        return json.loads(zlib.decompress(self._figures))

    def held_out(self) -> FoldPredictions:
        figures = self.figures()
        classes = list(figures["per_class"])
        names = figures.get("outputs", [f"probability_{label}" for label in classes])
        with np.load(io.BytesIO(self._predictions), allow_pickle=False) as arrays:
            return FoldPredictions(classes, names, *(arrays[name] for name in _ARRAYS))


class Store:
    def __init__(self, connection: sqlite3.Connection, version: int) -> None:
        self._connection, self._version = connection, version

    def _write(self, statement: str, *values: Any) -> None:
        with self._connection:
            self._connection.execute(statement, values)

    def add(self, fold_id: str, result: FoldResult) -> None:
        front = result.front and zlib.compress(result.front.encode())
        measures = json.dumps(result.measures)
        figures = zlib.compress(json.dumps(result.figures | {"outputs": result.held_out.output_names}).encode())
        arrays: Any = {name: getattr(result.held_out, field) for name, field in _ARRAYS.items()}
        np.savez_compressed(packed := io.BytesIO(), **arrays)
        checksum = _checksum(measures.encode(), figures, packed.getvalue())
        with self._connection:
            for table, values in (
                ("folds", (measures, result.model, front)),
                ("held_out", (checksum, figures, packed.getvalue())),
            ):
                self._connection.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", (fold_id, *values))

    def folds(self, wanted: set[str]) -> tuple[dict[str, StoredFold], int]:
        """Those of the wanted folds that are here whole, and the number that are damaged. Version 1 has none."""
        rows = [row for row in self._connection.execute(_FOLD) if row[0] in wanted] if self._version > 1 else []
        whole = {fold_id: StoredFold(*parts) for fold_id, checksum, *parts in rows if checksum == _checksum(*parts)}
        return whole, len(rows) - len(whole)

    def model(self, fold_id: str) -> tuple[str, str | None] | None:
        """The model as it prints and, for our learners, the text of its model file."""
        row = self._connection.execute(_MODEL, [fold_id]).fetchone()
        return row and (row[0], row[1] and zlib.decompress(row[1]).decode())

    def add_failure(self, dataset: str, learner: str, message: str) -> None:
        self._write("INSERT INTO failures VALUES (?, ?, ?)", dataset, learner, message)

    def forget_failures(self) -> None:
        self._write("DELETE FROM failures")

    def failures(self) -> list[tuple[str, str, str]]:
        """One message for each learner that failed on a data set."""
        return self._connection.execute("SELECT dataset, learner, MIN(message) FROM failures GROUP BY 1, 2").fetchall()


@contextmanager
def open_store(path: PathLike, *, to_write: bool) -> Iterator[Store]:
    """Open a store, or make one. Each write is a transaction, so a kill or a full disk spoils nothing.

    An older store is brought up to date only `to_write`.
    """
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            owner, version, n_tables = (
                connection.execute(query).fetchone()[0]
                for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT COUNT(*) FROM sqlite_master")
            )
            if owner != APPLICATION_ID and (owner or n_tables):
                raise InputError(f"{path}: not a pyweka-moea result store")
            if version > VERSION:
                raise InputError(
                    f"{path}: store format {version} is newer than this release reads ({VERSION}); upgrade"
                )
            if to_write and version < VERSION:
                scripts = "".join(_MIGRATIONS[version:])
                connection.executescript(f"BEGIN; {scripts} PRAGMA user_version = {VERSION}; COMMIT;")
            connection.text_factory = bytes.decode  # or a damaged byte would pass for a passing fault
            yield Store(connection, VERSION if to_write else version)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}; finished folds are kept, and the same command will resume") from None
    except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{path}: the result store is damaged ({error}); move it away to start afresh") from None
