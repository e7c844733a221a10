"""Which tables an experiment uses, and how each is divided: its `datasets`, `on` and `runs`, checked."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import unused_name
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.partitions import (
    Partition,
    by_splitter,
    experimenter_partitions,
    is_splitter,
    splitter_protocol,
)
from pyweka_moea.experiment.subject import Subject, is_table, is_xy, label_of
from pyweka_moea.weka.splits import Protocol

DEFAULT_ON, DEFAULT_RUNS = "cv:10", 3


@dataclass(frozen=True)
class Design:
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

    def partitions(self, subject: Subject) -> list[Partition]:
        if self.splitter is not None:
            return by_splitter(subject, self.splitter)
        return experimenter_partitions(subject, self.protocol, self.runs)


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
    if protocol.kind == "training" or is_mistyped or not is_table(on):
        raise InputError(
            "an experiment runs on cv:FOLDS, split:PERCENT, loo, a test table or a scikit-learn splitter, "
            f"not on {repr(on) if isinstance(on, str | int) else type(on).__name__}"
        )
    return _test_protocol(on) if protocol.kind == "file" else protocol


def designs_of(datasets: Any, on: Any, runs: Any) -> list[Design]:
    items, protocol, designs = _labelled(datasets), _protocol(on), []
    if runs is not None and (isinstance(runs, bool) or not isinstance(runs, int | np.integer) or runs < 1):
        raise InputError(f"runs must be a whole number, at least 1, not {runs!r}")
    if protocol.kind == "file" and len(items) > 1:
        raise InputError("a test table belongs to one data set; give each data set as a pair, training then test")
    for label, item in items.items():
        if _is_pair(item):
            if str(protocol) != DEFAULT_ON:
                raise InputError(f"{label} comes with its test table, so it cannot run on {protocol}")
            designs.append(Design(label, item[0], _test_protocol(item[1]), 1, item[1]))
        elif is_table(item):
            test, splitter = (on if protocol.kind == kind else None for kind in ("file", "splitter"))
            designs.append(Design(label, item, protocol, int(runs or DEFAULT_RUNS), test, splitter))
        else:
            raise InputError(
                "a data set must be a path, a Dataset, a DataFrame, (X, y), or a training and a test table, "
                f"not {type(item).__name__}"
            )
    if runs not in (None, 1) and designs and not any(design.protocol.amount for design in designs):
        raise InputError(f"{designs[0].protocol} has the same folds in every run, so runs must be 1, not {runs}")
    return designs
