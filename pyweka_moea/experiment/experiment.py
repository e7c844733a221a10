"""Data sets by learners by folds, as in Weka's Experimenter."""

import hashlib
import inspect
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from pyweka_moea import progress
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.design import DEFAULT_ON, designs_of
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.naming import entrants_of, note_tables
from pyweka_moea.experiment.fold import Fold, run_fold
from pyweka_moea.experiment.metrics import as_columns, positive_figures
from pyweka_moea.experiment.notes import kind_of
from pyweka_moea.experiment.partitions import DEFAULT_SEED
from pyweka_moea.experiment.plan_file import read_plan
from pyweka_moea.experiment.record import check_labels, labels_of
from pyweka_moea.experiment.results import Results, with_store
from pyweka_moea.experiment.results_file import keep_earlier_rows, results_frame, results_table
from pyweka_moea.experiment.store import Store, StoredFold, open_store, store_path
from pyweka_moea.experiment.subject import Preparation, Reader, Subject
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.files import PathLike, check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of, save_table
from pyweka_moea.learners.registry import USUAL_LEARNERS
from pyweka_moea.version import __version__

MOST_FOLDS = 1_000_000
Plan = list[tuple[Fold, dict[str, str]]]  # each fold, with the columns that name it in the results


def _require(kind: Any, expected: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kind):
            raise InputError(f"{name} must be {expected}, not {type(value).__name__}")


class Experiment:
    """`datasets` and `learners` are lists, or dictionaries by display name.

    A data set is a path, a Dataset, a DataFrame, (X, y), or a training and a test table. A learner is a string such as
    "J48 -C 0.1", or a classifier of ours, scikit-learn's or python-weka-wrapper3's.
    `on` is "cv:10" or "split:66", repeated `runs` times (3 by default); or "loo", a test table or a splitter.
    `filter` is a Weka filter applied to each whole table first. Rows with the same value in the column `group` stay
    in one fold. `positive` names the class, or classes, to report on in place of the rarest.
    """

    def __init__(
        self,
        datasets: Any,
        learners: Any = USUAL_LEARNERS,
        *,
        on: Any = DEFAULT_ON,
        runs: int | None = None,
        filter: str | None = None,
        class_name: str | None = None,
        group: str | None = None,
        positive: Any = None,
    ) -> None:
        _require(str, "text", filter=filter)
        _require(str, "a column's name", class_name=class_name, group=group)
        self._designs, self._entrants = designs_of(datasets, on, runs), entrants_of(learners, DEFAULT_SEED)
        self._preparation, self._positive = Preparation(class_name, filter, group), labels_of(positive)
        if not self._designs or not self._entrants:
            raise InputError("an experiment needs at least one data set and one learner")
        self._check_size(sum(design.runs * design.protocol.n_folds for design in self._designs))

    @classmethod
    def from_toml(cls, path: PathLike, **overrides: Any) -> Self:
        """A file whose keys are this class's arguments. Its data paths are relative to it."""
        plan = read_plan(path, inspect.signature(cls).parameters)
        try:
            return cls(**plan | overrides)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def _read_with(self, read: Reader) -> None:
        self._preparation = replace(self._preparation, read=read)

    def _paths(self) -> list[PathLike]:
        return [path for design in self._designs for path in design.paths]

    def _check_size(self, n_partitions: int) -> None:
        if n_partitions * len(self._entrants) > MOST_FOLDS:
            raise InputError(f"the experiment passes the limit of {MOST_FOLDS:,} folds")

    def _schemes(self, subject: Subject) -> dict[tuple[str, str, str], Entrant]:
        schemes: dict[tuple[str, str, str], Entrant] = {}
        for entrant in self._entrants:
            # One learner in two spellings would give the Experimenter two results for each fold.
            if (twin := schemes.setdefault(entrant.key(subject), entrant)) is not entrant:
                warn(f"{entrant.name!r} is the same learner as {twin.name!r}, and runs once")
        return schemes

    def _plan(self) -> Iterator[tuple[Fold, dict[str, str]]]:
        subjects = [self._preparation.subject(d.label, d.table, d.test) for d in self._designs]
        check_labels(self._positive, [label for subject in subjects for label in subject.classes])
        partitions = [design.partitions(subject) for design, subject in zip(self._designs, subjects, strict=True)]
        self._check_size(sum(map(len, partitions)))
        note_tables(subjects, self._entrants)
        schemes, relations = self._schemes(subjects[0]), Counter(subject.data.name for subject in subjects)
        has_folds = any(design.protocol.kind not in ("split", "file") for design in self._designs)
        for subject, parts in zip(subjects, partitions, strict=True):
            relation = subject.data.name if relations[subject.data.name] == 1 else subject.label
            positive = next((label for label in self._positive if label in subject.classes), subject.rarest_class)
            for scheme, entrant in schemes.items():
                for part in parts:
                    identity = repr((subject.id, scheme, part.id, __version__))
                    fold = Fold("f" + hashlib.sha256(identity.encode()).hexdigest()[:20], subject, entrant, part)
                    keys = {"Key_Dataset": relation, "Key_Run": str(part.run)}
                    keys |= {"Key_Fold": str(part.number)} if has_folds else {}
                    keys |= zip(("Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID"), scheme, strict=True)
                    keys |= {"Dataset": subject.label, "Learner": entrant.name, "Protocol": str(part.protocol)}
                    keys |= {"Group": subject.group} if subject.group else {}
                    keys |= {"Positive_class": positive, "Package_version": __version__}
                    yield fold, keys | {"Table_id": f"t{subject.id[:12]}", "Fold_id": fold.id}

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
    return keys | fold.measures() | as_columns(positive_figures(fold.figures()["per_class"], keys["Positive_class"]))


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
                store.add_failure(fold.subject.label, fold.entrant.name, outcome.message)
            else:
                store.add(fold.id, outcome)
                for note in outcome.notes:
                    kind = fold.subject.label, kind_of(note)
                    notes.setdefault(kind, f"{fold.entrant.name}, in a fold of {fold.subject.label}: {note}")
            report(done)
    for note in notes.values():
        warn(note)
