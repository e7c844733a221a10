"""Weka's learners and ours, which are Weka classifiers too."""

import re
import shlex
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.bridge import serve
from pyweka_moea.bridge.classifiers import java_classifier
from pyweka_moea.bridge.folds import scheme_key
from pyweka_moea.bridge.jvm import java
from pyweka_moea.bridge.names import is_ours
from pyweka_moea.bridge.scoring import Predictions
from pyweka_moea.bridge.sizes import additional_measures, model_size
from pyweka_moea.data.dataset import Array
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.learners.registry import warm_up
from pyweka_moea.models.front import Front


def _describe(classifier: Any) -> Description:
    size = int(java("pywekamoea.Tables").serializedSize(classifier))
    return Description(str(classifier.toString()), *model_size(classifier), size, additional_measures(classifier))


@dataclass(frozen=True)
class WekaEntrant(Entrant):
    text: str  # a learner string, in which ours have their seed

    def untrained(self, subject: Subject) -> Any:
        """Ours are told of the group, and keep it out of their rules. The others never see it."""
        told = subject.group is not None and is_ours(self.text)
        return java_classifier(f"{self.text} --group={shlex.quote(str(subject.group))}" if told else self.text)

    def key(self, subject: Subject) -> tuple[str, str, str]:
        return scheme_key(self.untrained(subject))

    def _warm_up(self) -> None:
        """Load the kernels of our learners, inside a wrapper too, so that a fit's time is its own."""
        for text in [self.text] if is_ours(self.text) else filter(is_ours, re.findall(r"[\w.]+", self.text)):
            warm_up(text)

    def fit(self, subject: Subject, rows: Array, single_thread: bool = False) -> Fitted:
        ours, fronts = is_ours(self.text), list[Front]()
        # Copied, as in Weka's own experiments, since that changes a model's serialized size.
        classifier = java("weka.classifiers.AbstractClassifier").makeCopy(self.untrained(subject))
        train = subject.instances(rows, with_group=ours)
        self._warm_up()
        serve.context.single_thread, serve.context.fronts = single_thread, fronts
        started, thread_started, process_started = time.perf_counter(), time.thread_time(), time.process_time()
        try:
            classifier.buildClassifier(train)
        finally:
            serve.context.single_thread, serve.context.fronts = False, None
        # Our searches run on threads of their own. Weka's learners are spared the time of the JVM's compiler.
        cpu_seconds = time.process_time() - process_started if fronts else time.thread_time() - thread_started
        seconds = time.perf_counter() - started

        def predict(test: Array) -> Predictions:
            recorded = java("pywekamoea.Replay").record(classifier, subject.instances(test, with_group=ours))
            return Predictions.likeliest(np.array(recorded).reshape(len(test), -1))

        return Fitted(predict, lambda: _describe(classifier), seconds, cpu_seconds, fronts[0] if ours else None)
