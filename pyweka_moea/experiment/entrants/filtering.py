"""A Weka filter that is fitted on each fold's training rows, by Weka's FilteredClassifier, for every kind of learner.

A column that a learner may not use is emptied before the filter and removed after it, so that the filter's options
count columns as the table has them.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError, listed, warn
from pyweka_moea.experiment.given_tables import end_to_end
from pyweka_moea.experiment.task import Task
from pyweka_moea.weka.classifiers import weka_object
from pyweka_moea.weka.instances import filtered, from_instances
from pyweka_moea.weka.jvm import java

ROWS_TRIED = 2000  # to see what a filter does: more take longer, and fewer may miss the rows that it drops


class FilteredFold(NamedTuple):
    task: Task
    train: Array
    test: Array
    seed: int  # the one that FilteredClassifier gives its learner


def _outcome_columns(roles: Roles) -> set[str]:
    """Those beside the class that say what happened to a row, such as its time or its exposure."""
    return replace(roles, exclude=None, group=None).left_out


def whole_table_filtered(text: str, data: Dataset, n_training: int, roles: Roles) -> tuple[Dataset, int] | None:
    """The table and its number of training rows, if the filter cannot go inside the folds.

    One that changes the class, or drops test rows, changes the question. It must then be blind to the class.
    """
    sample = data.take(slice(None, None, 1 + len(data) // ROWS_TRIED))
    first, second = filtered(text, sample, sample)
    before, after = data.class_attribute, first.class_attribute
    if (before.kind, before.values) == (after.kind, after.values) and len(second) >= len(sample):
        return None
    is_supervised = ".supervised." in str(java("weka.core.Utils").toCommandLine(weka_object("filter", text)))
    if is_supervised or _outcome_columns(roles):  # it would see the test rows' classes, or take times for inputs
        raise InputError(f"{data.source}: the filter {text} changes the class or drops rows, so no fold can fit it")
    warn(f"{data.source}: the filter changes the class or drops rows, so it is applied to the whole table first")
    parts = [data.take(slice(n_training)), data.take(slice(n_training, None))]
    train, test = filtered(text, *parts)
    return end_to_end(train, test), len(train)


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


def _with_columns(data: Dataset, unfiltered: Dataset, names: Collection[str]) -> Dataset:
    for attribute, column in zip(unfiltered.attributes, unfiltered.columns, strict=True):
        if attribute.name in names:
            data = replace(data, attributes=(*data.attributes, attribute), columns=(*data.columns, column))
    return data


def filtered_fold(task: Task, train: Array, test: Array, hidden: Collection[str | None], seed: int) -> FilteredFold:
    """What a learner inside a FilteredClassifier would be given, for one that is not in Java."""
    names = [attribute.name for attribute in task.data.attributes if attribute.name in hidden]
    catcher = java("pywekamoea.FilterCatcher")()
    wrapper = behind_filter(catcher, str(task.filter), names, seed)
    wrapper.buildClassifier(task.instances(train, names, as_rates=False))
    n_training = int(catcher.rows.size())
    java("pywekamoea.Replay").record(wrapper, task.instances(test, names, as_rates=False))
    data = from_instances(catcher.rows, task.data.source)
    if len(data) != n_training + len(test):
        raise InputError("the filter drops test rows")
    labels = data.columns[data.class_index][:n_training], task.data.columns[task.data.class_index][train]
    has_same_rows = np.array_equal(*labels, equal_nan=True)
    if not has_same_rows and (needed := _outcome_columns(task.roles)):
        raise InputError(f"the filter draws other rows, whose {listed(sorted(needed))} is not known")
    roles = replace(task.roles, exclude=None, group=task.roles.group if has_same_rows else None)
    data = _with_columns(data, task.data.take(np.concatenate([train, test])), roles.left_out)
    inner = replace(task, data=data, n_training=n_training, roles=roles, filter=None, given=None)
    return FilteredFold(inner, np.arange(n_training), np.arange(n_training, len(data)), int(catcher.getSeed()))
