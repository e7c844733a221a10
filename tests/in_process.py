"""A fixture that runs an experiment's folds in the test's own process, which already has a JVM."""

import pytest

from pyweka_moea.errors import InputError
from pyweka_moea.experiment import experiment
from pyweka_moea.experiment.workers import Failure


@pytest.fixture
def in_process(monkeypatch):
    """The folds that were run."""
    folds = []

    def run_tasks(work, tasks, *_):
        for task in tasks:
            folds.append(task)
            try:
                yield task, work(task)
            except InputError as error:
                yield task, Failure(str(error))

    monkeypatch.setattr(experiment, "run_tasks", run_tasks)
    return folds
