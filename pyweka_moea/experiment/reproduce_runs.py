"""Runs the experiments of a reproduction, and keeps what has finished so that a stopped one resumes."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pyweka_moea import progress
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.entrants.naming import entrants_of
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.explorer import evaluate
from pyweka_moea.experiment.partitions import explorer_partitions
from pyweka_moea.experiment.preparation import Preparation
from pyweka_moea.experiment.results import Results
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.files import write_text
from pyweka_moea.formats.loading import example_folder, load
from pyweka_moea.version import __version__
from pyweka_moea.weka.protocol import Protocol


class ExplorerRun(NamedTuple):
    data: str
    learner: str
    on: str


@cache
def papers_table(name: str) -> Dataset:
    """One of the first paper's tables, as that paper had it."""
    from pyweka_moea.weka.instances import filtered

    data = load(example_folder() / f"{name}.arff")
    if name == "breast-cancer":
        return filtered("ReplaceMissingValues", data)[0]
    if name == "monk2":  # JRip's rules depend on the columns' order, and with the class first it finds the paper's
        *attributes, target = data.attributes
        *columns, labels = data.columns
        return replace(data, attributes=(target, *attributes), columns=(labels, *columns), class_index=0)
    return data


def _explorer_figures(run: ExplorerRun) -> dict[str, Any]:
    protocol = Protocol.parse(run.on)
    entrants = entrants_of(run.learner, seed=1)
    task = Preparation().for_learners(entrants).task(run.data, papers_table(run.data), protocol)
    return evaluate(entrants[0], task, explorer_partitions(task, protocol, seed=1)).figures


@dataclass(frozen=True)
class Runner:
    generations: int | None  # None for each paper's own
    n_jobs: int
    folder: Path  # of the finished runs

    def with_budget(self, learner: str) -> str:
        return learner if self.generations is None else f"{learner} --generations {self.generations}"

    def _kept(self, label: str, request: object, suffix: str) -> Path:
        """Each request has a file of its own, so a run with another budget neither reads nor replaces it."""
        digest = hashlib.sha256(repr((request, __version__)).encode()).hexdigest()[:12]
        return self.folder / f"{label}-{digest}{suffix}"

    def experiment(
        self, label: str, tables: Mapping[str, Dataset | Path], learners: Mapping[str, str], on: str, runs: int
    ) -> Results:
        """As Weka's Experimenter runs it. Each fold is kept in a result store, as `compare` keeps it."""
        output = self._kept(label, (list(tables), learners), ".arff")
        experiment = Experiment(tables, learners, on=on, runs=runs)
        return experiment.run(output, n_jobs=self.n_jobs, verbose=progress.is_shown())

    def explore(self, label: str, runs: Sequence[ExplorerRun]) -> dict[ExplorerRun, dict[str, Any]]:
        """The figures of Weka's Explorer, which pools the folds. Each run is kept whole, as a JSON file."""
        files = {run: self._kept(run.data, run, ".json") for run in runs}
        figures = {}
        for run, path in files.items():
            with suppress(OSError, ValueError):  # one that is absent or damaged runs again
                figures[run] = json.loads(path.read_text(encoding="utf-8"))
        pending = [run for run in runs if run not in figures]
        with progress.bar(label, len(pending)) as report:
            for done, (run, outcome) in enumerate(run_tasks(_explorer_figures, pending, self.n_jobs), 1):
                if isinstance(outcome, Failure):
                    raise InputError(f"{run.learner} failed on {run.data}: {outcome.message}")
                write_text(files[run], json.dumps(outcome))
                figures[run] = outcome
                report(done)
        return figures
