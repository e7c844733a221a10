"""A Weka filter that is fitted on each fold's training rows, by Weka's FilteredClassifier, for every kind of learner.

A column that a learner may not use is emptied before the filter and removed after it, so that the filter's options
count columns as the table has them.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.evidence import column_position
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.task import Task
from pyweka_moea.weka.classifiers import weka_object
from pyweka_moea.weka.instances import filtered, from_instances
from pyweka_moea.weka.jvm import java

ROWS_TRIED = 2000


class FilteredFold(NamedTuple):
    task: Task
    train: Array
    test: Array
    seed: int  # the one that FilteredClassifier gives its learner


def whole_table_filtered(text: str, data: Dataset, n_training: int, roles: Roles) -> tuple[Dataset, int] | None:
    """The table and its number of training rows, if the filter cannot go inside the folds.

    One that changes the class, or drops test rows, changes the question. It must then be blind to the class.
    """
    if roles.time or roles.exposure:
        raise InputError("a Weka filter would take a time or an exposure for an input; prepare the table beforehand")
    sample = data.take(slice(None, None, 1 + len(data) // ROWS_TRIED))
    first, second = filtered(text, sample, sample)
    before, after = data.class_attribute, first.class_attribute
    if (before.kind, before.values) == (after.kind, after.values) and len(second) >= len(sample):
        return None
    if ".supervised." in str(java("weka.core.Utils").toCommandLine(weka_object("filter", text))):
        raise InputError(f"{data.source}: the filter {text} changes the class, so it cannot be fitted inside a fold")
    warn(f"{data.source}: the filter changes the class or drops rows, so it is applied to the whole table first")
    parts = [data.take(slice(n_training)), data.take(slice(n_training, None))]
    train, test = filtered(text, *parts)
    columns = tuple(map(np.concatenate, zip(train.columns, test.columns, strict=True)))
    return replace(train, columns=columns, weights=np.concatenate([train.weights, test.weights])), len(train)


def _filtered_classifier(classifier: Any, weka_filter: Any) -> Any:
    wrapper = java("weka.classifiers.meta.FilteredClassifier")()
    wrapper.setFilter(weka_filter)
    wrapper.setClassifier(classifier)
    return wrapper


def behind_filter(classifier: Any, text: str, hidden: Collection[str], seed: int) -> Any:
    if hidden:
        removal = java("weka.filters.unsupervised.attribute.RemoveByName")()
        removal.setExpression("|".join(str(java("java.util.regex.Pattern").quote(name)) for name in sorted(hidden)))
        classifier = _filtered_classifier(classifier, removal)
    wrapper = _filtered_classifier(classifier, weka_object("filter", text))
    wrapper.setSeed((seed + 2**31) % 2**32 - 2**31)
    return wrapper


def within_filter(wrapper: Any, hidden: Collection[str]) -> Any:
    """The learner of `behind_filter`. Its size leaves the filter out, as that of a learner outside Java does."""
    return wrapper.getClassifier().getClassifier() if hidden else wrapper.getClassifier()


def _with_group(data: Dataset, task: Task, train: Array, test: Array) -> Dataset | None:
    """The filtered rows with their subjects, unless the filter drew other rows."""
    labels = task.data.columns[task.data.class_index][train]
    is_unchanged = np.array_equal(data.columns[data.class_index][: len(data) - len(test)], labels, equal_nan=True)
    if task.roles.group is None or not is_unchanged:
        return None
    position = column_position(task.data, task.roles.group, "group by")
    column = task.data.columns[position][np.concatenate([train, test])]
    return replace(data, attributes=(*data.attributes, task.data.attributes[position]), columns=(*data.columns, column))


def filtered_fold(task: Task, train: Array, test: Array, hidden: Collection[str | None], seed: int) -> FilteredFold:
    """What a learner inside a FilteredClassifier would be given, for one that is not in Java."""
    names = [attribute.name for attribute in task.data.attributes if attribute.name in hidden]
    catcher = java("pywekamoea.FilterCatcher")()
    wrapper = behind_filter(catcher, str(task.filter), names, seed)
    wrapper.buildClassifier(task.instances(train, names))
    n_training = int(catcher.rows.size())
    java("pywekamoea.Replay").record(wrapper, task.instances(test, names))
    data = from_instances(catcher.rows, task.data.source)
    if len(data) != n_training + len(test):
        raise InputError("the filter drops test rows")
    grouped = _with_group(data, task, train, test)
    roles = replace(task.roles, exclude=None, group=None if grouped is None else task.roles.group)
    data = data if grouped is None else grouped
    inner = replace(task, data=data, n_training=n_training, roles=roles, filter=None, given=None)
    return FilteredFold(inner, np.arange(n_training), np.arange(n_training, len(data)), int(catcher.getSeed()))
