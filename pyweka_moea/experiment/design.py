"""Which tables an experiment uses, and how each is divided: from its arguments, or from a TOML file."""

import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import unused_name
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.experiment.given_tables import is_table, is_xy, label_of
from pyweka_moea.experiment.partitions import (
    Partition,
    by_splitter,
    experimenter_partitions,
    is_splitter,
    splitter_protocol,
)
from pyweka_moea.experiment.preparation import OUTCOME_PARAMETERS
from pyweka_moea.experiment.task import Task
from pyweka_moea.files import PathLike
from pyweka_moea.weka.protocol import Protocol

DEFAULT_ON, DEFAULT_RUNS = "cv:10", 3
_TEXTS_WITHIN = {"datasets": 2, "learners": 1, "positive": 1, "exclude": 1}  # how deep in lists and tables they may lie
_CHECKED_LATER = ("runs", *OUTCOME_PARAMETERS)


@dataclass(frozen=True)
class TableDesign:
    """One data set's part in an experiment."""

    label: str
    table: Any
    protocol: Protocol
    runs: int
    test: Any = None
    splitter: Any = None

    @property
    def paths(self) -> list[Any]:
        sources = [getattr(item, "source", item) for item in (self.table, self.test)]
        return [source for source in sources if isinstance(source, str | os.PathLike)]

    def partitions(self, task: Task) -> list[Partition]:
        if self.splitter is not None:
            return by_splitter(task, self.splitter, self.runs)
        return experimenter_partitions(task, self.protocol, self.runs)


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and all(map(is_table, item)) and not is_xy(item)


def _labelled(datasets: Any) -> dict[str, Any]:
    if isinstance(datasets, Mapping):
        return {str(name): item for name, item in datasets.items()}
    items: dict[str, Any] = {}
    for item in datasets if isinstance(datasets, list | tuple | Iterator) and not is_table(datasets) else [datasets]:
        items[unused_name(label_of(item[0] if _is_pair(item) else item), items)] = item
    return items


def _test_protocol(test: Any) -> Protocol:
    return Protocol("file", path=Path(test).name if isinstance(test, str | os.PathLike) else "a test table")


def _protocol(on: Any) -> Protocol:
    if is_splitter(on):
        return splitter_protocol(on)
    protocol = Protocol.parse(on) if isinstance(on, str) else Protocol("file")
    is_mistyped = isinstance(on, str) and protocol.kind == "file" and not (Path(on).suffix or os.path.exists(on))
    if is_mistyped or not is_table(on):
        raise InputError(
            "an experiment runs on cv:FOLDS, split:PERCENT, loo, time:COLUMN, training, a test table or a scikit-learn "
            f"splitter, not on {repr(on) if isinstance(on, str | int) else type(on).__name__}"
        )
    return _test_protocol(on) if protocol.kind == "file" else protocol


def designs_of(datasets: Any, on: Any, runs: Any) -> list[TableDesign]:
    items, protocol, designs = _labelled(datasets), _protocol(on), []
    if runs is not None and (isinstance(runs, bool) or not isinstance(runs, int | np.integer) or runs < 1):
        raise InputError(f"runs must be a whole number, at least 1, not {runs!r}")
    if protocol.kind == "file" and len(items) > 1:
        raise InputError("a test table belongs to one data set; give each data set as a pair, training then test")
    for label, item in items.items():
        if _is_pair(item):
            if str(protocol) != DEFAULT_ON:
                raise InputError(f"{label} comes with its test table, so it cannot run on {protocol}")
            designs.append(TableDesign(label, item[0], _test_protocol(item[1]), int(runs or 1), item[1]))
        elif is_table(item):
            test, splitter = (on if protocol.kind == kind else None for kind in ("file", "splitter"))
            usual_runs = DEFAULT_RUNS if protocol.is_random else 1
            designs.append(TableDesign(label, item, protocol, int(runs or usual_runs), test, splitter))
        else:
            raise InputError(
                "a data set must be a path, a Dataset, a DataFrame, (X, y), Weka's Instances, or a training and a test "
                f"table, not {type(item).__name__}"
            )
    return designs


def _is_text(value: Any, depth: int) -> bool:
    if depth and isinstance(value, list | dict):
        return all(_is_text(item, depth - 1) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _within(folder: Path, paths: Any) -> Any:
    if isinstance(paths, dict):
        return {name: _within(folder, item) for name, item in paths.items()}
    return [_within(folder, item) for item in paths] if isinstance(paths, list) else folder / paths


def read_plan(path: PathLike, keys: Collection[str]) -> dict[str, Any]:
    """Data paths are relative to the file."""
    try:
        plan = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except RecursionError:
        raise InputError(f"{path}: its lists or tables are nested too deeply") from None
    for key, value in plan.items():
        if key not in keys:
            raise InputError(f"{path}: there is no key {key!r}; {suggestion(key, keys)}")
        if key not in _CHECKED_LATER and not _is_text(value, _TEXTS_WITHIN.get(key, 0)):
            raise InputError(f"{path}: {key} must be given as text in quotes")
    plan["datasets"] = _within(Path(path).parent, plan.get("datasets", []))
    if "on" in plan and Protocol.parse(plan["on"]).kind == "file":
        plan["on"] = Path(path).parent / plan["on"]
    return plan
