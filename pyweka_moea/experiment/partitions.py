"""Which rows train and which test, in each fold."""

import copy
import hashlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.weka.splits import Protocol

DEFAULT_SEED = 1  # for whatever was given none, so that a run can be recorded, repeated and resumed


@dataclass(frozen=True, eq=False)
class Partition:
    """With no `test`, the Experimenter deals the rows when they are needed. With no `train`, the rest train."""

    protocol: Protocol
    run: int
    number: int
    train: Array | None = None
    test: Array | None = None

    @property
    def id(self) -> str:
        digest = hashlib.sha256(repr((self.protocol.kind, self.protocol.amount, self.run, self.number)).encode())
        for rows in (self.train, self.test):
            digest.update(b"none" if rows is None else rows.astype("<i4").tobytes() + b"rows")
        return digest.hexdigest()

    def rows(self, subject: Subject) -> tuple[Array, Array]:
        from pyweka_moea.weka.folds import experimenter_rows

        if self.test is None:
            return experimenter_rows(subject.data, self.protocol, self.run, self.number)
        return np.delete(np.arange(len(subject.data)), self.test) if self.train is None else self.train, self.test


def is_splitter(on: Any) -> bool:
    return hasattr(on, "split") and hasattr(on, "get_n_splits")


def splitter_protocol(splitter: Any) -> Protocol:
    text = " ".join(repr(splitter).split())
    return Protocol("splitter", path=text if len(text) <= 100 and " at 0x" not in text else type(splitter).__name__)


def _checked(subject: Subject, protocol: Protocol, run: int, pairs: Iterable[Any]) -> Iterator[Partition]:
    everything, source = np.arange(len(subject.data), dtype=np.int32), subject.data.source
    groups = subject.groups() if subject.group else None
    for number, pair in enumerate(pairs, 1):
        train, test = (everything[rows] for rows in pair)
        if not len(train) or not len(test):
            unit = "rows" if groups is None else f"groups of {subject.group!r}"
            raise InputError(f"{source}: {protocol} leaves no {unit} to train on, or none to test")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(
                f"{source}: {protocol} trains and tests on rows of one {subject.group!r}; "
                "use a splitter that keeps groups together, such as GroupKFold"
            )
        is_rest = np.array_equal(train, np.delete(everything, test))
        yield Partition(protocol, run, number, None if is_rest else train, test)


def _split_by(splitter: Any, subject: Subject, protocol: Protocol, run: int) -> list[Partition]:
    groups = {"groups": subject.groups()} if subject.group else {}
    X = subject.given[0] if subject.given else np.zeros((len(subject.data), 1))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The groups parameter is ignored")
            return list(_checked(subject, protocol, run, splitter.split(X, subject.actual, **groups)))
    except InputError:
        raise
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"{subject.data.source}: {protocol}: {' '.join(str(error).split())}") from None


def by_splitter(subject: Subject, splitter: Any) -> list[Partition]:
    """A splitter that repeats itself gives several runs."""
    protocol, splitter = splitter_protocol(splitter), copy.deepcopy(splitter)
    if getattr(splitter, "random_state", DEFAULT_SEED) is None:
        splitter.random_state = DEFAULT_SEED
    found = _split_by(splitter, subject, protocol, 1)
    if not found:
        raise InputError(f"{subject.data.source}: {protocol} gives no folds")
    in_run = len(found) // getattr(splitter, "n_repeats", 1)
    return [Partition(protocol, 1 + i // in_run, 1 + i % in_run, p.train, p.test) for i, p in enumerate(found)]


def _by_group(subject: Subject, protocol: Protocol, run: int, seed: int) -> list[Partition]:
    from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold

    if (n_groups := len(np.unique(subject.groups()))) < max(protocol.n_folds, 2):
        raise InputError(
            f"{subject.data.source}: {protocol} needs at least {max(protocol.n_folds, 2)} groups, "
            f"and {subject.group!r} has {n_groups}; see --on"
        )
    if protocol.kind == "cv":
        splitter = StratifiedGroupKFold(protocol.n_folds, shuffle=True, random_state=seed % 2**32)
    else:
        splitter = GroupShuffleSplit(1, train_size=protocol.amount / 100, random_state=seed % 2**32)
    return _split_by(splitter, subject, protocol, run)


def _unshuffled(subject: Subject, protocol: Protocol) -> list[Partition]:
    """The folds of the protocols that leave nothing to chance."""
    rows, source = np.arange(len(subject.data)), subject.data.source
    groups = subject.groups() if subject.group else rows
    if protocol.kind == "training":
        return [Partition(protocol, 1, 1, rows, rows)]
    if protocol.kind == "file":
        train, test = rows[: subject.n_training], rows[subject.n_training :]
        if shared := int(np.isin(groups[test], groups[train]).sum()):
            warn(f"{source}: test rows whose {subject.group!r} is also among the training rows: {shared}")
        return [Partition(protocol, 1, 1, None, test)]
    order = np.argsort(groups, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    tests = [test for test in tests if (subject.actual[test] != MISSING).any()]
    if len(tests) < 2:
        raise InputError(f"{source}: leaving one out needs at least 2 {'groups' if subject.group else 'rows'}")
    return [Partition(protocol, 1, number, None, test) for number, test in enumerate(tests, 1)]


def experimenter_partitions(subject: Subject, protocol: Protocol, runs: int) -> list[Partition]:
    if not protocol.amount:
        return _unshuffled(subject, protocol)
    protocol.check_rows(subject.data.source, len(subject.data))
    if subject.group:
        return [fold for run in range(1, runs + 1) for fold in _by_group(subject, protocol, run, run)]
    return [Partition(protocol, run + 1, number + 1) for run, number in np.ndindex(runs, protocol.n_folds)]


def explorer_partitions(subject: Subject, protocol: Protocol, seed: int) -> list[Partition]:
    from pyweka_moea.weka.folds import explorer_rows

    if not protocol.amount:
        return _unshuffled(subject, protocol)
    protocol.check_rows(subject.data.source, len(subject.data))
    if subject.group:
        return _by_group(subject, protocol, 1, seed)
    return list(_checked(subject, protocol, 1, explorer_rows(subject.data, protocol, seed)))
