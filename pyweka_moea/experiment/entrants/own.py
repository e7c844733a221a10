"""Our own learners, which train and predict in Python."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted, of_model, require_kind, stopwatch
from pyweka_moea.experiment.entrants.filtering import filtered_fold
from pyweka_moea.experiment.entrants.weka import describe
from pyweka_moea.experiment.task import Task
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.parameters.outcome import OutcomeSettings
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.registry import learn, learner_of, name_of, settled, warm_up
from pyweka_moea.models.model import Model
from pyweka_moea.version import __version__
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.folds import scheme_key
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.messages import model_reply

# The parameters that name a table's columns and statuses. A learner may repeat them, but not differ.
OF_THE_TABLE = ("group", *(one.name for one in parameters_of(OutcomeSettings) if one.kind in ("name", "names")))


@dataclass(frozen=True)
class OwnEntrant(Entrant):
    settings: Settings  # checked, and with a seed

    @property
    def _has_function(self) -> bool:
        """Such as a user's own objective, which Java cannot hold."""
        return any(map(callable, vars(self.settings).values()))

    def key(self, task: Task) -> tuple[str, str, str]:
        if not self._has_function:
            return scheme_key(java_classifier(self.settings))
        from pyweka_moea.experiment.entrants.scikit_options import resolved_text

        return learner_of(self.settings).java_class, resolved_text(vars(self.settings)), __version__

    def reseeded(self, step: int) -> Self:
        return replace(self, settings=self.settings.changed(random_state=(self.settings.seed + step) % 2**32))

    def warm_up(self) -> None:
        warm_up(name_of(self.settings))

    def _settled(self, task: Task) -> Any:
        """By the whole table, so that every fold has the same positive class, identifiers and meaning of weights."""
        own = vars(self.settings)
        require_kind(task, self.predicts if "family" in own else "labels")
        for name in (*OF_THE_TABLE, "positive") if task.roles.time else OF_THE_TABLE:
            if own.get(name) not in (None, getattr(task.roles, name)):
                raise InputError(f"the {name} is {getattr(task.roles, name)!r}, and its own is {own[name]!r}")
        unsaid = [field.name for field in fields(task.roles) if own.get(field.name, "") in (None, "auto")]
        told = {name: getattr(task.roles, name) for name in unsaid}
        if not set(Roles.of(self.settings).given) <= set(task.schema.unfitted_family.TAKES):
            told.pop("family", None)  # its own settings, such as a power, ask for another
        told["exclude"] = [*(own["exclude"] or ()), *(task.roles.exclude or ())] or None
        told |= {"horizons": task.roles.horizons} if "horizons" in own else {}
        settings = settled(task.training, self.settings.changed(**told))
        # Special codes shape the cuts, so each fold finds them in its own training rows.
        return settings.changed(special=own["special"]) if "special" in own else settings

    def _describe(self, task: Task, model: Model, train: Dataset) -> Description:
        """Where Weka could hold the model, its size in bytes and its measures are as in Weka's own experiments."""
        if self._has_function or task.roles.time:
            return Description(str(model), model.n_rules, model.n_conditions, None)
        classifier = java("weka.classifiers.AbstractClassifier").makeCopy(java_classifier(self.settings))
        classifier.install(model_reply(model, train.class_index))
        return describe(classifier)

    def fit(self, task: Task, train: Array, test: Array, single_thread: bool = False) -> Fitted:
        settings = self._settled(task)
        if single_thread:
            settings.n_jobs = 1
        watch = stopwatch()
        if task.filter:
            hidden = {*task.roles.left_out, *(settings.exclude or ()), settings.group}
            task, train, test, settings.random_state = filtered_fold(task, train, test, hidden, settings.random_state)
            settings.exclude = None
            settings.group = task.roles.group
        training_rows = task.data.take(train)
        test_rows = task.data.take(test)
        front = learn(training_rows, settings, figures=False)
        return Fitted(
            lambda: of_model(task, front.model_, test_rows),
            lambda: self._describe(task, front.model_, training_rows),
            watch(),
            front,
            test_rows,
        )
