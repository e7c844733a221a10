"""The result store: an SQLite file that holds each finished fold. docs/formats.md describes it."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.fold import Outcome
from pyweka_moea.files import PathLike

APPLICATION_ID = 0x4D4F4541
VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE folds (id TEXT PRIMARY KEY, measures TEXT NOT NULL, model TEXT NOT NULL, front BLOB);
CREATE TABLE failures (dataset TEXT NOT NULL, learner TEXT NOT NULL, message TEXT NOT NULL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def store_path(results: PathLike) -> Path:
    return Path(f"{results}.store")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def _write(self, statement: str, *values: Any) -> None:
        with self._connection:
            self._connection.execute(statement, values)

    def add(self, fold_id: str, outcome: Outcome) -> None:
        front = outcome.front and zlib.compress(outcome.front.encode())
        measures = json.dumps(outcome.measures)
        self._write("INSERT OR REPLACE INTO folds VALUES (?, ?, ?, ?)", fold_id, measures, outcome.model, front)

    def finished(self) -> set[str]:
        return {fold_id for (fold_id,) in self._connection.execute("SELECT id FROM folds")}

    def measures(self, fold_id: str) -> dict[str, Any]:
        return json.loads(self._connection.execute("SELECT measures FROM folds WHERE id = ?", [fold_id]).fetchone()[0])

    def model(self, fold_id: str) -> tuple[str, str | None] | None:
        """The model as it prints and, for our learners, the text of its model file."""
        row = self._connection.execute("SELECT model, front FROM folds WHERE id = ?", [fold_id]).fetchone()
        return row and (row[0], row[1] and zlib.decompress(row[1]).decode())

    def add_failure(self, dataset: str, learner: str, message: str) -> None:
        self._write("INSERT INTO failures VALUES (?, ?, ?)", dataset, learner, message)

    def forget_failures(self) -> None:
        self._write("DELETE FROM failures")

    def failures(self) -> list[tuple[str, str, str]]:
        """One message for each learner that failed on a data set."""
        return self._connection.execute("SELECT dataset, learner, MIN(message) FROM failures GROUP BY 1, 2").fetchall()


@contextmanager
def open_store(path: PathLike) -> Iterator[Store]:
    """Open a store, or make one. Each write is a transaction, so a kill or a full disk spoils nothing."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            owner, version, n_tables = (
                connection.execute(query).fetchone()[0]
                for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT COUNT(*) FROM sqlite_master")
            )
            if owner == 0 and n_tables == 0:
                connection.executescript(_SCHEMA)
            elif owner != APPLICATION_ID:
                raise InputError(f"{path}: not a pyweka-moea result store")
            elif version > VERSION:
                raise InputError(
                    f"{path}: store format {version} is newer than this release reads ({VERSION}); upgrade"
                )
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}; finished folds are kept, and the same command will resume") from None
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise InputError(f"{path}: the result store is damaged ({error}); move it away to start afresh") from None
