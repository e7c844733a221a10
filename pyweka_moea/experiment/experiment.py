"""Data sets by learners by folds, as in Weka's Experimenter."""

import hashlib
import inspect
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import numpy as np

from pyweka_moea import progress
from pyweka_moea.bridge.splits import Protocol
from pyweka_moea.data.dataset import Dataset, require_nominal_class, unused_name
from pyweka_moea.errors import InputError, suggestion, warn
from pyweka_moea.experiment.fold import Fold, run_fold
from pyweka_moea.experiment.results import Results, collect, write_rows
from pyweka_moea.experiment.store import Store, open_store, store_path
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.files import PathLike, check_writable
from pyweka_moea.formats.loading import load
from pyweka_moea.formats.saving import format_of
from pyweka_moea.learners.registry import USUAL_LEARNERS, learner_text
from pyweka_moea.version import __version__

MOST_FOLDS = 1_000_000


def _table_id(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.name, data.attributes, data.class_index)).encode())
    for column in (*data.columns, data.weights):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


class Experiment:
    """`datasets` are paths or Datasets; `learners` are estimators or learner strings such as "J48 -C 0.1".

    `on` is "cv:10" or "split:66", repeated `runs` times. `filter` is a Weka filter applied to each whole table first.
    """

    def __init__(
        self,
        datasets: Sequence[PathLike | Dataset],
        learners: Sequence[Any] = USUAL_LEARNERS,
        *,
        on: str = "cv:10",
        runs: int = 3,
        filter: str | None = None,
        class_name: str | None = None,
    ) -> None:
        self._datasets, self._filter, self._class_name = _listed(datasets), filter, class_name
        self._learners = [item if isinstance(item, str) else learner_text(item) for item in _listed(learners)]
        self._protocol, self._runs = Protocol.parse(on), runs
        if self._protocol.kind not in ("cv", "split"):
            raise InputError(f"an experiment runs on cv:FOLDS or split:PERCENT, not on {on!r}")
        if not isinstance(runs, int) or runs < 1:
            raise InputError(f"runs must be a whole number, at least 1, not {runs!r}")
        if not self._datasets or not self._learners:
            raise InputError("an experiment needs at least one data set and one learner")
        if len(self._datasets) * len(self._learners) * runs * self._protocol.n_folds > MOST_FOLDS:
            raise InputError(f"the experiment passes the limit of {MOST_FOLDS:,} folds")

    @classmethod
    def from_toml(cls, path: PathLike, **overrides: Any) -> Self:
        """A file whose keys are this class's arguments. Its data paths are relative to it."""
        try:
            plan = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
        known = inspect.signature(cls).parameters
        for key, value in plan.items():
            if key not in known:
                raise InputError(f"{path}: there is no key {key!r}; {suggestion(key, known)}")
            items = _listed(value) if key in ("datasets", "learners") else [value]
            if key != "runs" and not all(isinstance(item, str) for item in items):
                raise InputError(f"{path}: {key} must be given as text in quotes")
        plan["datasets"] = [Path(path).parent / name for name in _listed(plan.get("datasets", []))]
        try:
            return cls(**plan | overrides)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def _tables(self) -> dict[str, Dataset]:
        from pyweka_moea.bridge.instances import filtered

        tables: dict[str, Dataset] = {}
        for item in self._datasets:
            if isinstance(item, Dataset):
                data = item.with_class(self._class_name) if self._class_name else item
            else:
                data = load(item, self._class_name)
            label = Path(data.source.removesuffix(".gz")).stem if data.source != Dataset.source else data.name
            (data,) = filtered(self._filter, data) if self._filter else (data,)
            require_nominal_class(data)
            self._protocol.check_rows(data.source, len(data))
            tables[unused_name(label, tables)] = data
        return tables

    def _plan(self) -> Iterator[tuple[Fold, dict[str, str]]]:
        """Each fold, with the columns that name it in the results."""
        from pyweka_moea.bridge.classifiers import java_classifier
        from pyweka_moea.bridge.folds import scheme_key

        tables, protocol = self._tables(), self._protocol
        schemes: dict[tuple[str, str, str], str] = {}
        for learner in self._learners:
            # One learner in two spellings would give the Experimenter two results for each fold.
            if (twin := schemes.setdefault(scheme_key(java_classifier(learner)), learner)) != learner:
                warn(f"{learner!r} is the same learner as {twin!r}, and runs once")
        relations = Counter(data.name for data in tables.values())
        for label, data in tables.items():
            table_id = _table_id(data)
            for scheme, learner in schemes.items():
                for run, number in np.ndindex(self._runs, protocol.n_folds):
                    identity = repr((table_id, scheme, str(protocol), run, number, __version__))
                    fold_id = hashlib.sha256(identity.encode()).hexdigest()[:20]
                    keys = {"Key_Dataset": data.name if relations[data.name] == 1 else label, "Key_Run": str(run + 1)}
                    keys |= {"Key_Fold": str(number + 1)} if protocol.kind == "cv" else {}
                    keys |= zip(("Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID"), scheme, strict=True)
                    keys |= {"Dataset": label, "Learner": learner, "Protocol": str(protocol)}
                    keys |= {"Package_version": __version__, "Fold_id": f"f{fold_id}"}
                    yield Fold(keys["Fold_id"], table_id, data, learner, protocol, run + 1, number + 1), keys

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
        if output is not None:
            format_of(output)
            check_writable(output, [getattr(item, "source", item) for item in self._datasets])
        plan = list(self._plan())
        with open_store(":memory:" if output is None else store_path(output)) as store:
            with progress.shown(verbose):
                _fill(store, plan, n_jobs, scheduler)
            finished, failures = store.finished(), store.failures()
            rows = [keys | store.measures(fold.id) for fold, keys in plan if fold.id in finished]
            messages = [f"{learner} failed on {label}: {message}" for label, learner, message in failures]
            if not rows:
                raise InputError(messages[0])
            for message in messages:
                warn(message)
            return collect(write_rows(rows, output), store)


def _fill(store: Store, plan: list[tuple[Fold, dict[str, str]]], n_jobs: int | None, scheduler: str | None) -> None:
    finished, labels = store.finished(), {fold.id: keys["Dataset"] for fold, keys in plan}
    pending = list({fold.id: fold for fold, _ in plan if fold.id not in finished}.values())
    store.forget_failures()
    outcomes: Any = run_tasks(run_fold, pending, n_jobs, scheduler if pending else None)
    with progress.bar(f"{len(pending)} folds", len(pending)) as report, closing(outcomes):
        for done, (fold, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, Failure):
                store.add_failure(labels[fold.id], fold.learner, outcome.message)
            else:
                store.add(fold.id, outcome)
            report(done)
