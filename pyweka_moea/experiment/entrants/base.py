"""What an experiment asks of a learner."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, option
from pyweka_moea.experiment.task import Task
from pyweka_moea.formats.given import OutcomeKind
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.weka.scoring import Predictions

LONGEST_NAME = 60  # letters: a longer one would show more options, and crowd the tables


@dataclass(frozen=True)
class Description:
    text: str
    rules: int | None
    conditions: int | None
    serialized_size: int | None
    measures: dict[str, float] = field(default_factory=dict)  # what Weka calls additional measures


class Elapsed(NamedTuple):
    seconds: float
    cpu_seconds: float


def stopwatch(cpu_time: Callable[[], float] = time.process_time) -> Callable[[], Elapsed]:
    """Start it by this call, and read it by calling the result."""
    started = Elapsed(time.perf_counter(), cpu_time())
    return lambda: Elapsed(time.perf_counter() - started.seconds, cpu_time() - started.cpu_seconds)


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[], Predictions]  # for the test rows
    describe: Callable[[], Description]
    times: Elapsed
    front: Front | None = None
    test_rows: Any = None  # as the models of the front take them


@dataclass(frozen=True)
class Entrant(ABC):
    """An untrained learner under its display name. It can be sent to a worker."""

    name: str
    predicts: OutcomeKind | None = field(default=None, kw_only=True)  # if it is a classifier or a regressor
    shuffled: ClassVar[bool] = True  # whether it trains on Weka's folds in Weka's order, rather than the table's

    @abstractmethod
    def key(self, task: Task) -> tuple[str, str, str]:
        """The class, its resolved options and its version: all that decides what it learns from given rows."""

    @abstractmethod
    def reseeded(self, step: int) -> Self:
        """With its seed so much higher."""

    @abstractmethod
    def warm_up(self) -> None:
        """Load or compile what a fit on classes needs."""

    @abstractmethod
    def fit(self, task: Task, train: Array, test: Array, single_thread: bool = False) -> Fitted:
        """Train on some of the task's rows, to predict others."""


def default_name(with_options: str, class_name: str) -> str:
    return with_options if len(with_options) <= LONGEST_NAME else class_name


def require_kind(task: Task, predicts: OutcomeKind | None) -> None:
    """A learner of classes cannot predict a number, nor the reverse."""
    target = repr(task.schema.target.name)
    if predicts == "labels" and not task.schema.has_classes:
        raise InputError(f"it predicts only classes, and {target} is not taken for classes; see {option('family')}")
    if predicts == "numbers" and task.schema.has_classes:
        raise InputError(f"it is not a classifier, and {target} is taken for classes; see {option('family')}")


def class_codes(task: Task, labels: Iterable[Any]) -> Array:
    """The declared position of each of a learner's labels."""
    codes = {label: code for code, label in enumerate(task.classes)}
    try:
        return np.array([codes[label_text(label)] for label in labels], np.int32)
    except KeyError as error:
        raise InputError(f"it predicts {error}, which is not a class") from None


def declared_order(task: Task, labels: Iterable[Any], columns: Array) -> Array:
    """Columns for a learner's labels as columns for the declared classes, with zeros for those it never saw."""
    spread = np.zeros((len(columns), len(task.classes)))
    spread[:, class_codes(task, labels)] = columns
    return spread


def of_numbers(task: Task, outputs: Array) -> Predictions:
    """From the first of the task's outputs, and any further ones that the learner gives."""
    outputs = np.asarray(outputs, float).reshape(len(outputs), -1)[:, : len(task.outputs)]
    outputs = np.pad(outputs, [(0, 0), (0, len(task.outputs) - outputs.shape[1])], constant_values=np.nan)
    return Predictions(outputs[:, 0], outputs)


def of_model(task: Task, model: Model, X: Any) -> Predictions:
    """The predictions of one of our models."""
    require_kind(task, "labels" if model.schema.has_classes else "numbers")
    if not task.schema.has_classes:
        return of_numbers(task, model.distribution(X))
    return Predictions.likeliest(declared_order(task, model.schema.class_names, model.distribution(X)))
