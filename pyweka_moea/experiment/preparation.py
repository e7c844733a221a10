"""From what the user gave to a task. All that a table leaves open is settled here, once for every fold and learner."""

import hashlib
import os
from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, checked_weights
from pyweka_moea.data.evidence import (
    column_position,
    independent_rows,
    is_present,
    weighted_by,
    weighting_of,
)
from pyweka_moea.data.identifiers import Identifiers, find_identifiers
from pyweka_moea.data.matching import aligned
from pyweka_moea.encoding.roles import Question, Roles, question_of
from pyweka_moea.errors import InputError, listed, suggestion, warn
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.filtering import whole_table_filtered
from pyweka_moea.experiment.entrants.own import OwnEntrant
from pyweka_moea.experiment.task import Task
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.normal import Normal
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.files import PathLike
from pyweka_moea.formats.kinds import MOST_NUMERIC_LABELS
from pyweka_moea.formats.loading import load_like
from pyweka_moea.formats.wrapper import is_instances
from pyweka_moea.learners.notes import table_notes
from pyweka_moea.learners.settling import Settlement
from pyweka_moea.weka.protocol import Protocol

Reader = Callable[[Any, Sequence[Attribute], str | None], Dataset]  # from a path, known attributes and the class
Given = tuple[Any, Any] | None  # the caller's own X and y
MOST_INTEGER_CLASSES = 100
_ADOPTED = ("group", "exposure", "time", "event", "horizons")  # what one learner says of the table holds for all
# The fields by which every release has hashed a table, so that their results can be paired.
_HashedAttribute = namedtuple("Attribute", "name kind values ordered unit")  # type: ignore[name-match]


def is_frame(item: Any) -> bool:
    return hasattr(item, "columns") and not isinstance(item, Dataset)


def is_xy(item: Any) -> bool:
    if not isinstance(item, tuple | list) or len(item) != 2 or not hasattr(item[0], "shape"):
        return False
    return not is_table(item[1]) or (is_frame(item[1]) and len(item[1].columns) == 1)


def is_table(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | Dataset) or is_instances(item) or is_frame(item) or is_xy(item)


def label_of(item: Any) -> str:
    if is_instances(item):
        return str(item.relationname)
    if isinstance(item, Dataset) and item.source == Dataset.source:
        return item.name
    path: PathLike = item.source if isinstance(item, Dataset) else item
    return Path(str(path).removesuffix(".gz")).stem if isinstance(path, str | os.PathLike) else "table"


def _is_a_number(y: Any) -> bool:
    """Rather than the codes of classes."""
    values = np.asarray(y)
    if values.dtype.kind not in "iuf" or getattr(y, "dtype", None) == "category":
        return False
    distinct = np.unique(values[np.isfinite(values)])
    most = MOST_NUMERIC_LABELS if values.dtype.kind == "f" else MOST_INTEGER_CLASSES
    return len(distinct) > most or bool(np.any(distinct % 1))


def _has_times(item: Any) -> bool:
    """Whether its y is as in scikit-survival."""
    return is_xy(item) and bool(getattr(getattr(item[1], "dtype", None), "names", None))


def _from_memory(item: Any, label: str, class_name: str | None, family: str) -> tuple[Dataset, Given]:
    import pandas as pd

    from pyweka_moea.formats.frames import from_table, from_xy
    from pyweka_moea.formats.given import labelled

    if is_frame(item):
        whole = replace(from_table(item), source=label)
        place = (whole.with_class(class_name) if class_name else whole).class_index
        frame = item if isinstance(item, pd.DataFrame) else pd.DataFrame({c: list(item[c]) for c in item.columns})
        item = frame.drop(columns=frame.columns[place]), frame.iloc[:, place]
    X, y = item
    try:
        if _has_times(item):
            data = labelled(X, y, None, "times").data
        elif (
            _is_a_number(y)
            if family == "auto"
            else not FAMILIES[family].GIVES_LABELS and np.asarray(y).dtype.kind in "iuf"
        ):
            data = labelled(X, y, None, "numbers").data
        else:
            data, labels = from_xy(X, y)
            y = np.array([*labels, None], dtype=object)[data.columns[-1]]
    except (InputError, TypeError) as error:
        raise InputError(f"{label}: {error}") from None
    own_y = pd.Series(y if data.class_attribute.is_coded else data.columns[-1])
    return replace(data, name=label, source=label), (X if isinstance(X, pd.DataFrame) else data.to_pandas()[0], own_y)


def _stacked(train: Given, test: Given) -> Given:
    if train is None or test is None:
        return None
    import pandas as pd

    X = pd.concat([train[0], test[0]], ignore_index=True)[train[0].columns]
    categorical = dict.fromkeys(train[0].select_dtypes("category"), "category")
    return X.astype(categorical), pd.concat([train[1], test[1]], ignore_index=True)


def _with_test(train: Dataset, test: Dataset) -> Dataset:
    """Both tables' rows. Unlike a new label, a new text in a string attribute is not a missing value."""
    if not len(test):
        raise InputError(f"{test.source}: there are no rows to test on")
    texts = {attribute.name: attribute.values for attribute in test.attributes}
    attributes = [
        replace(a, values=tuple(dict.fromkeys((*a.values, *texts.get(a.name, ()))))) if a.kind == "string" else a
        for a in train.attributes
    ]
    train = replace(train, attributes=tuple(attributes))
    test = aligned(test, train)
    columns = tuple(map(np.concatenate, zip(train.columns, test.columns, strict=True)))
    return replace(train, columns=columns, weights=np.concatenate([train.weights, test.weights]))


def _contents_id(data: Dataset, *more: Any) -> str:
    attributes = tuple(_HashedAttribute(a.name, a.kind, a.values, a.ordered, a.unit) for a in data.attributes)
    digest = hashlib.sha256(repr((data.name, attributes, data.class_index, *more)).encode())
    for column in (*data.columns, data.weights):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()


def _class_to_report(question: Question, labels: Sequence[str]) -> str:
    """The one that was named, or else the positive one of two, or the rarest of more."""
    schema = question.schema
    totals = np.bincount(question.outcomes.values, question.outcomes.weights)
    usual = schema.class_names[int(totals.argmin()) if schema.positive is None else schema.positive]
    return next((label for label in labels if label in schema.target.values), usual)


def checked_roles(*, exclude: Any = None, horizons: Any = None, family: str = "auto", **others: Any) -> Roles:
    if family not in ("auto", *FAMILIES):
        raise InputError(f"family cannot be {family!r}; {suggestion(str(family), FAMILIES)}")
    names = [exclude] if isinstance(exclude, str) else exclude or ()
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"exclude must be a list of columns' names, not {exclude!r}")
    try:
        times = None if horizons is None else np.unique(np.asarray(horizons, float)).tolist()
    except (TypeError, ValueError):
        raise InputError(f"horizons must be numbers, not {horizons!r}") from None
    return Roles(exclude=names, horizons=times, family=family, **others)


@dataclass(frozen=True)
class Preparation:
    """What is done to every table. In `roles`, an empty `group` means that no subjects are looked for."""

    class_name: str | None = None
    roles: Roles = Roles()
    positives: Sequence[str] = ()  # each table takes the first that it has
    weight: str | None = None
    filter: str | None = None
    read: Reader = load_like
    entrants: Sequence[Entrant] = ()

    def for_learners(self, entrants: Sequence[Entrant]) -> Self:
        """With what the learners say of the table, where the user did not say it of the comparison."""
        roles = self.roles
        for settings in (entrant.settings for entrant in entrants if isinstance(entrant, OwnEntrant)):
            told: Any = {name: getattr(settings, name, None) for name in _ADOPTED if getattr(roles, name) is None}
            roles = replace(roles, **told)
        families = {entrant.family for entrant in entrants} & {Classes.NAME, Normal.NAME}
        if roles.family == "auto" and not (roles.exposure or roles.time) and len(families) == 1:
            roles = replace(roles, family=families.pop())
        return replace(self, roles=roles, entrants=entrants)

    def _table(self, item: Any, label: str, family: str, known: Sequence[Attribute] = ()) -> tuple[Dataset, Given]:
        class_name = self.roles.event or self.class_name
        item = load_like(item, known) if is_instances(item) else item
        if isinstance(item, Dataset):
            return item.with_class(class_name) if class_name else item, None
        if isinstance(item, str | os.PathLike):
            return self.read(item, known, None if known else class_name), None
        return _from_memory(item, label, class_name, family)

    def _rows(self, label: str, item: Any, test_item: Any) -> tuple[Dataset, int, Roles, Given]:
        """The training rows and then any test rows, how many train, and the roles that the table bears out."""
        roles = self.roles
        is_stated = roles.exposure or roles.time
        data, given = self._table(item, label, Normal.NAME if is_stated else roles.family)
        if _has_times(item):
            roles = replace(roles, time=data.attributes[-2].name, event=None)
        if roles.time:
            roles = replace(roles, positive=next(iter(self.positives), None))
        family = roles.family_for(data)
        if family != Classes.NAME:
            data = aligned(data, question_of(data, roles).data)  # a few whole numbers may have been read as labels
        if test_item is None:
            return data, len(data), roles, given
        test, test_given = self._table(test_item, label, family, data.attributes)
        if is_xy(test_item):  # its y is the target, whatever its name
            target = replace(test.class_attribute, name=data.class_attribute.name)
            test = replace(test, attributes=(*test.attributes[:-1], target))
        return _with_test(data, test), len(data), roles, _stacked(given, test_given)

    def _weighted(self, data: Dataset, roles: Roles) -> tuple[Dataset, str]:
        """Other packages' learners take weights for counts, so sampling weights are scaled to the rows they are worth.

        Those of an ARFF file stay as Weka has them, unless `weighting` says what they are.
        """
        data = checked_weights(data if self.weight is None else weighted_by(data, self.weight))
        weighting = weighting_of(data, roles.weighting)
        if weighting == "sampling" and (self.weight or roles.weighting == weighting):
            data = replace(data, weights=independent_rows(data, weighting).weights)
        return data, weighting

    def _identifiers(self, data: Dataset, roles: Roles) -> Identifiers:
        ours = [entrant.settings for entrant in self.entrants if isinstance(entrant, OwnEntrant)]
        required = [name for settings in ours for name in getattr(settings, "require", None) or ()]
        return find_identifiers(data, [*roles.left_out, *required])

    def _identifier_notes(self, identifiers: Identifiers, roles: Roles) -> list[str]:
        notes = []
        if identifiers.subject and roles.group is None:
            notes.append(
                f"rows with the same {identifiers.subject!r} look like one subject's, and these folds may part them; "
                "name it with --group (group=) to have that checked"
            )
        names = [name for name in identifiers.names if name != roles.group]
        peers = [entrant.name for entrant in self.entrants if not isinstance(entrant, OwnEntrant)]
        if names and self.entrants and not peers:
            notes.append(f"left out as identifiers: {listed(names)}; to use one, name it in require")
        elif names:
            notes.append(
                f"our learners ignore identifiers, but Weka's and scikit-learn's are given {listed(names)}, and may "
                "learn the rows by heart; --exclude (exclude=) hides a column from all"
            )
        return notes

    def _with_subjects(self, training: Dataset, roles: Roles, question: Question, protocol: Protocol) -> Roles:
        """With a repeated identifier for the group, if none was named. The table gets its notes here, once."""
        identifiers = self._identifiers(question.data, roles)
        subject = identifiers.subject if protocol.deals_rows and self.roles.group != "" else None
        found = identifiers._replace(names=[], subject=subject)
        notes = list(table_notes(training, roles, Settlement(None, question, found, {})))
        roles = replace(roles, group=roles.group or subject)
        if roles.group is not None:
            position = column_position(training, roles.group, "group by")
            if alone := np.count_nonzero(~is_present(training.attributes[position], training.columns[position])):
                notes.append(f"rows with no {roles.group!r} are each a group of their own: {alone}")
        for note in notes + self._identifier_notes(identifiers, roles):
            warn(f"{training.source}: {note}")
        return roles

    def task(self, label: str, item: Any, protocol: Protocol, test_item: Any = None) -> Task:
        data, n_training, roles, given = self._rows(label, item, test_item)
        data, weighting = self._weighted(data, roles)
        if given and self.weight:
            given = given[0].drop(columns=self.weight, errors="ignore"), given[1]
        fold_filter = self.filter
        if self.filter and (filtered := whole_table_filtered(self.filter, data, n_training, roles)):
            data, n_training = filtered
            fold_filter = given = None
        hidden = [*(roles.exclude or ()), *filter(None, [protocol.column])]
        for name in hidden:
            column_position(data, name, "order the rows by" if name == protocol.column else "exclude")
        roles = replace(roles, exclude=tuple(hidden) or None, group=roles.group or None)

        training = data.take(slice(n_training))
        question = question_of(training, roles)
        schema = question.schema
        roles = self._with_subjects(training, roles, question, protocol)
        roles = replace(roles, family=schema.family, weighting=weighting, horizons=list(schema.horizons) or None)
        # A plain table of classes keeps the hash that earlier releases gave it.
        is_plain = schema.has_classes and not (roles.left_out or fold_filter)
        contents = _contents_id(data, n_training, None if is_plain else (roles, fold_filter))
        if isinstance(question.family, ScalarFamily) and not schema.has_classes:
            outputs = question.family.output_names
            return Task(label, contents, data, n_training, schema, roles, outputs, "", fold_filter, given)
        positive = _class_to_report(question, self.positives)
        if positive in self.positives and positive in schema.class_names and len(schema.seen) == 2:
            roles = replace(roles, positive=positive)
        return Task(
            label, contents, data, n_training, schema, roles, schema.target.values, positive, fold_filter, given
        )
