"""Data sets by learners by folds, as in Weka's Experimenter."""

import hashlib
import inspect
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from pyweka_moea import progress
from pyweka_moea.errors import InputError, option, warn
from pyweka_moea.experiment.columns import as_columns, positive_figures
from pyweka_moea.experiment.design import DEFAULT_ON, designs_of, read_plan
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.naming import entrants_of, usual_entrants
from pyweka_moea.experiment.entrants.own import OwnEntrant
from pyweka_moea.experiment.fold import FoldJob, kind_of, run_fold
from pyweka_moea.experiment.given_tables import Reader
from pyweka_moea.experiment.partitions import DEFAULT_SEED, Partition
from pyweka_moea.experiment.preparation import OUTCOME_PARAMETERS, Preparation, checked_roles
from pyweka_moea.experiment.record import check_labels, labels_of
from pyweka_moea.experiment.results import Results, with_store
from pyweka_moea.experiment.results_file import keep_earlier_rows, results_frame, results_table
from pyweka_moea.experiment.store import Store, StoredFold, open_store, store_path
from pyweka_moea.experiment.task import Task
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.files import PathLike, check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of, save_table
from pyweka_moea.version import __version__

MOST_FOLDS = 1_000_000  # the plan and the results are held in memory
Scheme = tuple[str, str, str]
Plan = list[tuple[FoldJob, dict[str, str]]]  # each fold, with the columns that name it in the results


def _require(kind: Any, expected: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kind):
            raise InputError(f"{name} must be {expected}, not {type(value).__name__}")


def _kind(task: Task) -> tuple[bool, ...]:
    """Tables of one kind share their main figures, though one may be learnt as a number and another as an amount."""
    return bool(task.classes), task.is_scored_by_weka, bool(task.roles.time)


def _fold_id(task: Task, entrant: Entrant, scheme: Scheme, partition: Partition) -> str:
    """Only our learners are told the positive class and the meaning of weights, so only their folds depend on them."""
    told = isinstance(entrant, OwnEntrant) and (task.roles.positive, task.roles.weighting)
    return "f" + hashlib.sha256(repr((task.id, scheme, told, partition.id, __version__)).encode()).hexdigest()[:20]


class Experiment:
    """`datasets` and `learners` are lists, or dictionaries by display name.

    A data set is a path, a Dataset, a DataFrame, (X, y), Instances, or a training and a test table. A learner is a
    string such as "J48 -C 0.1", or an estimator of ours, scikit-learn's or python-weka-wrapper3's. By default they are
    ours and some of Weka's that suit the target.

    `on` is "cv:10" or "split:66", with new folds in each of `runs` (3 by default). Or it is "loo", "time:COLUMN",
    "training", a test table or a splitter, and then each of `runs` (1 by default) gives the learners a new seed.

    `filter` is a Weka filter, which is fitted on each fold's training rows. Rows with the same value in the column
    `group` stay in one fold. No learner sees the columns in `exclude`. `weight` names a column of row weights.
    `positive` names the positive class, or one for each data set.

    `outcome` is what our learners take to say what is predicted, such as `family`, `exposure`, `time` and `entry`.
    """

    def __init__(
        self,
        datasets: Any,
        learners: Any = None,
        *,
        on: Any = DEFAULT_ON,
        runs: int | None = None,
        filter: str | None = None,
        class_name: str | None = None,
        group: str | None = None,
        positive: Any = None,
        exclude: Sequence[str] | str | None = None,
        weight: str | None = None,
        weighting: str = "auto",
        **outcome: Any,
    ) -> None:
        _require(str, "text", filter=filter)
        _require(str, "a column's name", class_name=class_name, weight=weight, group=group)
        self._designs = designs_of(datasets, on, runs)
        self._entrants = [] if learners is None else entrants_of(learners, DEFAULT_SEED)
        if not self._designs or not (self._entrants or learners is None):
            raise InputError("an experiment needs at least one data set and one learner")
        roles = checked_roles(exclude, group, weighting, outcome)
        preparation = Preparation(class_name, roles, labels_of(positive), weight, filter)
        self._preparation = preparation.for_learners(self._entrants)
        self._check_size(sum(design.runs * design.protocol.n_folds for design in self._designs))

    @classmethod
    def from_toml(cls, path: PathLike, **overrides: Any) -> Self:
        """A file whose keys are this class's arguments. Its data paths are relative to it."""
        plan = read_plan(path, [*inspect.signature(cls).parameters, *OUTCOME_PARAMETERS])
        try:
            return cls(**plan | overrides)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def _read_with(self, read: Reader) -> None:
        self._preparation = replace(self._preparation, read=read)

    def _paths(self) -> list[PathLike]:
        return [path for design in self._designs for path in design.paths]

    def _check_size(self, n_partitions: int) -> None:
        if n_partitions * max(len(self._entrants), 1) > MOST_FOLDS:
            raise InputError(f"the experiment passes the limit of {MOST_FOLDS:,} folds")

    def _tasks(self) -> list[Task]:
        tasks = [self._preparation.task(d.label, d.table, d.protocol, d.test) for d in self._designs]
        for task in tasks:
            if _kind(task) != _kind(tasks[0]):
                raise InputError(
                    f"one experiment predicts one kind of target, and {tasks[0].label} has the family "
                    f"{tasks[0].schema.family} where {task.label} has {task.schema.family}; see {option('family')}"
                )
        if not tasks[0].roles.time:
            check_labels(self._preparation.positives, [label for task in tasks for label in task.classes])
        return tasks

    def _schemes(self, task: Task) -> dict[Scheme, Entrant]:
        schemes: dict[Scheme, Entrant] = {}
        for entrant in self._entrants or usual_entrants(task, DEFAULT_SEED):
            # One learner in two spellings would give the Experimenter two results for each fold.
            if (twin := schemes.setdefault(entrant.key(task), entrant)) is not entrant:
                warn(f"{entrant.name!r} is the same learner as {twin.name!r}, and runs once")
        return schemes

    def _plan(self) -> Iterator[tuple[FoldJob, dict[str, str]]]:
        tasks = self._tasks()
        partitions = [design.partitions(task) for design, task in zip(self._designs, tasks, strict=True)]
        self._check_size(sum(map(len, partitions)))
        schemes = self._schemes(tasks[0])
        relations = Counter(task.data.name for task in tasks)
        has_folds = any(design.protocol.kind in ("cv", "loo", "splitter") for design in self._designs)
        for task, parts in zip(tasks, partitions, strict=True):
            relation = task.data.name if relations[task.data.name] == 1 else task.label
            labels = {"Repeats": "seeds" if parts[-1].seed_step else "", "Group": task.roles.group}
            labels |= {"Filter": task.filter, "Positive_class": task.positive}
            for scheme, entrant in schemes.items():
                for part in parts:
                    fold = FoldJob(_fold_id(task, entrant, scheme, part), task, entrant, part)
                    keys = {"Key_Dataset": relation, "Key_Run": str(part.run)}
                    keys |= {"Key_Fold": str(part.number)} if has_folds else {}
                    keys |= zip(("Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID"), scheme, strict=True)
                    keys |= {"Dataset": task.label, "Learner": entrant.name, "Protocol": str(part.protocol)}
                    keys |= {name: label for name, label in labels.items() if label}
                    keys |= {"Package_version": __version__, "Table_id": f"t{task.id[:12]}", "Fold_id": fold.id}
                    yield fold, keys

    def run(
        self,
        output: PathLike | None = None,
        *,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
        verbose: bool = False,
    ) -> Results:
        """Run the folds that are not yet in the store beside `output`, then write `output` as ARFF or CSV.

        `scheduler` is the address of a Dask scheduler. With no `output`, nothing is kept on disk.
        """
        _require(str | os.PathLike, "a path", output=output)
        _require(str, "an address", scheduler=scheduler)
        if n_jobs is not None and (not hasattr(n_jobs, "__index__") or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of workers, or -1 for every core, not {n_jobs!r}")
        if output is not None:
            format_of(output)
            check_writable(output, self._paths())
        plan = list(self._plan())
        place = ":memory:" if output is None or is_standard_stream(output) else store_path(output)
        with open_store(place, to_write=True) as store:
            with progress.shown(verbose):
                _fill(store, place, plan, n_jobs, scheduler)
            finished, _ = store.folds({fold.id for fold, _ in plan})
            messages = [f"{learner} failed on {label}: {message}" for label, learner, message in store.failures()]
            if not finished:
                raise InputError(messages[0])
            for message in messages:
                warn(message)
            table = results_table([_row(keys, finished[fold.id]) for fold, keys in plan if fold.id in finished])
            if output is not None:
                if place != ":memory:":
                    keep_earlier_rows(output, set(finished))
                save_table(table, output)
            return with_store(results_frame(table), store, place)


def _row(keys: dict[str, str], fold: StoredFold) -> dict[str, Any]:
    positive = positive_figures(fold.figures()["per_class"], keys.get("Positive_class", ""))
    return keys | fold.measures() | as_columns(positive)


def _fill(store: Store, place: PathLike, plan: Plan, n_jobs: int | None, scheduler: str | None) -> None:
    finished, n_damaged = store.folds({fold.id for fold, _ in plan})
    if n_damaged:
        warn(f"{place}: damaged folds, which run again: {n_damaged}")
    pending = list({fold.id: fold for fold, _ in plan if fold.id not in finished}.values())
    firsts = {fold.entrant.name: fold.id for fold in reversed(pending)}
    pending.sort(key=lambda fold: fold.id != firsts[fold.entrant.name])  # so that workers compile different learners
    store.forget_failures()
    notes: dict[tuple[str, str], str] = {}
    outcomes: Any = run_tasks(run_fold, pending, n_jobs, scheduler if pending else None)
    with progress.bar(f"{len(pending)} folds", len(pending)) as report, closing(outcomes):
        for done, (fold, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, Failure):
                store.add_failure(fold.task.label, fold.entrant.name, outcome.message)
            else:
                store.add(fold.id, outcome)
                for note in outcome.notes:
                    kind = fold.task.label, kind_of(note)
                    notes.setdefault(kind, f"{fold.entrant.name}, in a fold of {fold.task.label}: {note}")
            report(done)
    for note in notes.values():
        warn(note)
