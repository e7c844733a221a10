"""Weka's learners, among them those that wrap one of ours."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted, of_numbers, stopwatch
from pyweka_moea.experiment.entrants.filtering import behind_filter, within_filter
from pyweka_moea.experiment.task import Task
from pyweka_moea.learners.registry import warm_up
from pyweka_moea.weka import serve
from pyweka_moea.weka.classifiers import java_classifier, weka_words
from pyweka_moea.weka.folds import scheme_key
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.names import is_ours
from pyweka_moea.weka.scoring import Predictions
from pyweka_moea.weka.sizes import additional_measures, model_size


def describe(classifier: Any) -> Description:
    size = int(java("pywekamoea.Tables").serializedSize(classifier))
    return Description(str(classifier.toString()), *model_size(classifier), size, additional_measures(classifier))


@dataclass(frozen=True)
class WekaEntrant(Entrant):
    text: str
    seed_step: int = 0

    @property
    def _wrapped(self) -> list[str]:
        return list(filter(is_ours, re.findall(r"[\w.]+", self.text)))

    def key(self, task: Task) -> tuple[str, str, str]:
        return scheme_key(java_classifier(self.text))

    def reseeded(self, step: int) -> Self:
        return replace(self, seed_step=step)

    def warm_up(self) -> None:
        for name in self._wrapped:
            warm_up(name)

    def _untrained(self, task: Task) -> Any:
        classifier = java_classifier(self.text)
        has_seed = hasattr(classifier, "setSeed")
        if self.seed_step and has_seed:
            classifier.setSeed(classifier.getSeed() + self.seed_step)
        if task.filter:
            # A FilteredClassifier draws its learner's seed from its own.
            is_seeded = has_seed and "-S" in weka_words(self.text)
            seed = int(classifier.getSeed()) if is_seeded else 1 + self.seed_step
            classifier = behind_filter(classifier, task.filter, task.roles.left_out, seed)
        # Copied, as in Weka's own experiments, since that changes a model's serialized size.
        return java("weka.classifiers.AbstractClassifier").makeCopy(classifier)

    def fit(self, task: Task, train: Array, test: Array, single_thread: bool = False) -> Fitted:
        if task.roles.time:
            raise InputError("Weka's learners cannot learn a time to an event; scikit-survival's can, by import path")
        classifier = self._untrained(task)
        learner = within_filter(classifier, task.roles.left_out) if task.filter else classifier
        blanked = task.roles.left_out if task.filter else ()
        training_rows = task.instances(train, blanked)
        # Our searches run on threads of their own. Weka's learners are spared the time of the JVM's compiler.
        watch = stopwatch(time.process_time if self._wrapped else time.thread_time)
        serve.context.single_thread = single_thread
        try:
            classifier.buildClassifier(training_rows)
        finally:
            serve.context.single_thread = False

        def predict() -> Predictions:
            recorded = java("pywekamoea.Replay").record(classifier, task.instances(test, blanked))
            outputs = np.array(recorded).reshape(len(test), -1)
            return Predictions.likeliest(outputs) if task.schema.has_classes else of_numbers(task, outputs)

        return Fitted(predict, lambda: describe(learner), watch())
