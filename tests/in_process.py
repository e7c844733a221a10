"""Runs an experiment's folds in the test's own process, which already has a JVM."""

from contextlib import contextmanager

import pytest

from pyweka_moea.errors import InputError
from pyweka_moea.experiment import experiment
from pyweka_moea.experiment.workers import Failure


@contextmanager
def folds_in_process():
    """Yields the folds that were run."""
    folds = []

    def run_tasks(work, tasks, *_):
        for task in tasks:
            folds.append(task)
            try:
                yield task, work(task)
            except InputError as error:
                yield task, Failure(str(error))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "run_tasks", run_tasks)
        yield folds


@pytest.fixture
def in_process():
    with folds_in_process() as folds:
        yield folds
