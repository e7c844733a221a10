"""Which rows train and which test, in each fold."""

import copy
import hashlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.time_order import TimeSplit
from pyweka_moea.errors import InputError, option, warn
from pyweka_moea.experiment.task import Task
from pyweka_moea.metrics.folds import fold_numbers
from pyweka_moea.weka.protocol import Protocol

DEFAULT_SEED = 1  # for whatever was given none, so that a run can be recorded, repeated and resumed


@dataclass(frozen=True, eq=False)
class Partition:
    """With no `test`, the Experimenter deals the rows when they are needed. With no `train`, the rest train."""

    protocol: Protocol
    run: int
    number: int
    train: Array | None = None
    test: Array | None = None
    seed_step: int = 0  # added to the learners' seeds, where every run has the same rows

    @property
    def id(self) -> str:
        digest = hashlib.sha256(repr((self.protocol.kind, self.protocol.amount, self.run, self.number)).encode())
        for rows in (self.train, self.test):
            digest.update(b"none" if rows is None else rows.astype("<i4").tobytes() + b"rows")
        return digest.hexdigest()

    def rows(self, task: Task) -> tuple[Array, Array]:
        from pyweka_moea.weka.folds import experimenter_rows

        if self.test is None:
            return experimenter_rows(_to_deal(task), self.protocol, self.run, self.number)
        return np.delete(np.arange(len(task.data)), self.test) if self.train is None else self.train, self.test


def _to_deal(task: Task) -> Dataset:
    """Weka deals by the class. Counts and events get one, so that no fold is left without any."""
    if task.is_scored_by_weka:
        return task.data
    strata = task.strata
    stratum = Attribute("stratum", "nominal", tuple(map(str, range(strata.max() + 1))))
    return Dataset("strata", (stratum,), (strata,), task.data.weights)


def is_splitter(on: Any) -> bool:
    return hasattr(on, "split") and hasattr(on, "get_n_splits")


def splitter_protocol(splitter: Any) -> Protocol:
    text = " ".join(repr(splitter).split())
    return Protocol("splitter", path=text if len(text) <= 100 and " at 0x" not in text else type(splitter).__name__)


def _checked(task: Task, protocol: Protocol, run: int, pairs: Iterable[Any]) -> Iterator[Partition]:
    everything, source = np.arange(len(task.data), dtype=np.int32), task.data.source
    groups = task.subjects() if protocol.kind != "time" else None
    for number, pair in enumerate(pairs, 1):
        train, test = (everything[rows] for rows in pair)
        if not len(train) or not len(test):
            unit = "rows" if groups is None else f"groups of {task.roles.group!r}"
            raise InputError(f"{source}: {protocol} leaves no {unit} to train on, or none to test")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(
                f"{source}: {protocol} trains and tests on rows of one {task.roles.group!r}; "
                "use a splitter that keeps groups together, such as GroupKFold"
            )
        is_rest = np.array_equal(train, np.delete(everything, test))
        yield Partition(protocol, run, number, None if is_rest else train, test)


def _split_by(splitter: Any, task: Task, protocol: Protocol, run: int) -> list[Partition]:
    groups = {"groups": task.subjects()} if task.roles.group else {}
    X = task.given[0] if task.given else np.zeros((len(task.data), 1))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The groups parameter is ignored")
            return list(_checked(task, protocol, run, splitter.split(X, task.strata, **groups)))
    except InputError:
        raise
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"{task.data.source}: {protocol}: {' '.join(str(error).split())}") from None


def _seeded(partitions: list[Partition], runs: int) -> list[Partition]:
    return [replace(part, run=step + 1, seed_step=step) for step in range(runs) for part in partitions]


def by_splitter(task: Task, splitter: Any, runs: int) -> list[Partition]:
    """A splitter that repeats itself gives its own runs."""
    protocol, splitter = splitter_protocol(splitter), copy.deepcopy(splitter)
    if getattr(splitter, "random_state", DEFAULT_SEED) is None:
        splitter.random_state = DEFAULT_SEED
    found = _split_by(splitter, task, protocol, 1)
    if not found:
        raise InputError(f"{task.data.source}: {protocol} gives no folds")
    in_run = len(found) // getattr(splitter, "n_repeats", 1)
    if in_run == len(found):
        return _seeded(found, runs)
    if runs > 1:
        raise InputError(f"{protocol} repeats itself, so runs must be 1, not {runs}")
    return [Partition(protocol, 1 + i // in_run, 1 + i % in_run, p.train, p.test) for i, p in enumerate(found)]


def _by_subject(task: Task, subjects: Array, protocol: Protocol, run: int, seed: int) -> list[Partition]:
    n_subjects = int(subjects.max()) + 1
    if n_subjects < max(protocol.n_folds, 2):
        raise InputError(
            f"{task.data.source}: {protocol} needs at least {max(protocol.n_folds, 2)} groups, "
            f"and {task.roles.group!r} has {n_subjects}; see {option('on')}"
        )
    # Whole strata, since subjects that all differed in theirs would be dealt alike in every run.
    strata = np.ceil(np.bincount(subjects, task.strata) / np.bincount(subjects))
    generator = np.random.default_rng(seed % 2**32)
    if protocol.kind == "cv":
        folds = fold_numbers(strata, protocol.n_folds, generator)[subjects]
        tests = [folds == fold for fold in range(protocol.n_folds)]
    else:
        places = fold_numbers(strata, n_subjects, generator)[subjects]
        share = protocol.amount / 100
        tests = [np.rint((places + 1) * share) == np.rint(places * share)]
    return list(_checked(task, protocol, run, ((~is_test, is_test) for is_test in tests)))


def _by_time(task: Task, protocol: Protocol) -> list[Partition]:
    sides = TimeSplit(protocol.column, protocol.amount, protocol.start).sides(task.data)
    return list(_checked(task, protocol, 1, [sides]))


def _leaving_one_out(task: Task, protocol: Protocol) -> list[Partition]:
    subjects = task.subjects()
    groups = np.arange(len(task.data)) if subjects is None else subjects
    order = np.argsort(groups, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    tests = [test for test in tests if task.outcomes.weights[test].any()]
    if len(tests) < 2:
        unit = "rows" if subjects is None else "groups"
        raise InputError(f"{task.data.source}: leaving one out needs at least 2 {unit}")
    return [Partition(protocol, 1, number, None, test) for number, test in enumerate(tests, 1)]


def _fixed(task: Task, protocol: Protocol) -> list[Partition]:
    """The folds of the protocols that leave nothing to chance."""
    rows = np.arange(len(task.data))
    if protocol.kind == "training":
        return [Partition(protocol, 1, 1, rows, rows)]
    if protocol.kind == "loo":
        return _leaving_one_out(task, protocol)
    (part,) = (
        _by_time(task, protocol) if protocol.column else [Partition(protocol, 1, 1, None, rows[task.n_training :])]
    )
    if (subjects := task.subjects()) is not None:
        train, test = part.rows(task)
        if shared := int(np.isin(subjects[test], subjects[train]).sum()):
            warn(f"{task.data.source}: test rows whose {task.roles.group!r} is also among the training rows: {shared}")
    return [part]


def experimenter_partitions(task: Task, protocol: Protocol, runs: int) -> list[Partition]:
    if not protocol.is_random:
        return _seeded(_fixed(task, protocol), runs)
    protocol.check_rows(task.data.source, len(task.data))
    if (subjects := task.subjects()) is not None:
        return [fold for run in range(1, runs + 1) for fold in _by_subject(task, subjects, protocol, run, run)]
    return [Partition(protocol, run + 1, number + 1) for run, number in np.ndindex(runs, protocol.n_folds)]


def explorer_partitions(task: Task, protocol: Protocol, seed: int) -> list[Partition]:
    from pyweka_moea.weka.folds import explorer_rows

    if not protocol.is_random:
        return _fixed(task, protocol)
    protocol.check_rows(task.data.source, len(task.data))
    if (subjects := task.subjects()) is not None:
        return _by_subject(task, subjects, protocol, 1, seed)
    return list(_checked(task, protocol, 1, explorer_rows(_to_deal(task), protocol, seed)))
