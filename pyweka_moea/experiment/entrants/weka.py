"""Weka's learners and ours, which are Weka classifiers too."""

import re
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.learners.registry import learn, parse_learner, warm_up
from pyweka_moea.models.front import Front
from pyweka_moea.weka import serve
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.folds import scheme_key
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.messages import model_reply
from pyweka_moea.weka.names import is_ours
from pyweka_moea.weka.scoring import Predictions
from pyweka_moea.weka.sizes import additional_measures, model_size


class _Training(NamedTuple):
    seconds: float
    cpu_seconds: float
    front: Front | None = None


def _describe(classifier: Any) -> Description:
    size = int(java("pywekamoea.Tables").serializedSize(classifier))
    return Description(str(classifier.toString()), *model_size(classifier), size, additional_measures(classifier))


@dataclass(frozen=True)
class WekaEntrant(Entrant):
    text: str  # a learner string, in which ours have their seed

    def _settings(self, subject: Subject) -> Any:
        """Ours are told of the group, and keep it out of their rules. The others never see it."""
        settings: Any = parse_learner(self.text, group=subject.group)
        if subject.group not in (None, settings.group):
            raise InputError(f"the group is {subject.group!r}, and that of {self.name} is {settings.group!r}")
        return settings

    def _untrained(self, subject: Subject) -> Any:
        return java_classifier(self._settings(subject) if is_ours(self.text) else self.text)

    def key(self, subject: Subject) -> tuple[str, str, str]:
        return scheme_key(self._untrained(subject))

    def _train_ours(self, classifier: Any, subject: Subject, rows: Array, single_thread: bool) -> _Training:
        """Straight from the table, so that the whole front is at hand."""
        settings, train = self._settings(subject), subject.data.take(rows)
        settings.n_jobs = 1 if single_thread else settings.n_jobs
        warm_up(self.text)
        started, cpu_started = time.perf_counter(), time.process_time()
        front = learn(train, settings)
        classifier.install(model_reply(front.model_, train.class_index))
        return _Training(time.perf_counter() - started, time.process_time() - cpu_started, front)

    def _train_wekas(self, classifier: Any, subject: Subject, rows: Array, single_thread: bool) -> _Training:
        wrapped, train = list(filter(is_ours, re.findall(r"[\w.]+", self.text))), subject.instances(rows)
        for name in wrapped:
            warm_up(name)
        # Our searches run on threads of their own. Weka's learners are spared the time of the JVM's compiler.
        cpu_time = time.process_time if wrapped else time.thread_time
        started, cpu_started = time.perf_counter(), cpu_time()
        serve.context.single_thread = single_thread
        try:
            classifier.buildClassifier(train)
        finally:
            serve.context.single_thread = False
        return _Training(time.perf_counter() - started, cpu_time() - cpu_started)

    def fit(self, subject: Subject, rows: Array, single_thread: bool = False) -> Fitted:
        # Copied, as in Weka's own experiments, since that changes a model's serialized size.
        classifier = java("weka.classifiers.AbstractClassifier").makeCopy(self._untrained(subject))
        ours = is_ours(self.text)
        training = (self._train_ours if ours else self._train_wekas)(classifier, subject, rows, single_thread)

        def predict(test: Array) -> Predictions:
            recorded = java("pywekamoea.Replay").record(classifier, subject.instances(test, with_group=ours))
            return Predictions.likeliest(np.array(recorded).reshape(len(test), -1))

        return Fitted(predict, lambda: _describe(classifier), *training)
