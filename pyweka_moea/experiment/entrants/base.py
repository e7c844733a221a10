"""What an experiment asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.models.front import Front
from pyweka_moea.weka.scoring import Predictions

LONGEST_NAME = 60


@dataclass(frozen=True)
class Description:
    text: str
    rules: int | None
    conditions: int | None
    serialized_size: int | None
    measures: dict[str, float] = field(default_factory=dict)  # what Weka calls additional measures


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[Array], Predictions]  # for some of the subject's rows
    describe: Callable[[], Description]
    seconds: float
    cpu_seconds: float
    front: Front | None = None


@dataclass(frozen=True)
class Entrant(ABC):
    """An untrained learner under its display name. It can be sent to a worker."""

    name: str
    shuffled: ClassVar[bool] = True  # whether it trains on Weka's folds in Weka's order, rather than the table's

    @abstractmethod
    def key(self, subject: Subject) -> tuple[str, str, str]:
        """The class, its resolved options and its version: all that decides what it learns from these rows."""

    @abstractmethod
    def fit(self, subject: Subject, rows: Array, single_thread: bool = False) -> Fitted:
        """Train on some of the subject's rows."""


def default_name(with_options: str, class_name: str) -> str:
    return with_options if len(with_options) <= LONGEST_NAME else class_name


def class_codes(subject: Subject, labels: Iterable[Any]) -> Array:
    """The declared position of each of a learner's labels."""
    codes = {label: code for code, label in enumerate(subject.classes)}
    try:
        return np.array([codes[label_text(label)] for label in labels], np.int32)
    except KeyError as error:
        raise InputError(f"it predicts {error}, which is not a class") from None


def declared_order(subject: Subject, labels: Iterable[Any], columns: Array) -> Array:
    """Columns for a learner's labels as columns for the declared classes, with zeros for those it never saw."""
    spread = np.zeros((len(columns), len(subject.classes)))
    spread[:, class_codes(subject, labels)] = columns
    return spread
