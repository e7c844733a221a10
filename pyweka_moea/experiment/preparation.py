"""From what the user gave to a task: read the table, weight it, and settle its question.

`learners/settling.py` decides what the table leaves open, as it does for a plain fit. Here it does so once, so that
every fold and every learner answers the same question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from pyweka_moea.data.dataset import Dataset, checked_weights
from pyweka_moea.data.evidence import column_position, independent_rows, is_present, weighted_by, weighting_of
from pyweka_moea.data.matching import aligned
from pyweka_moea.encoding.follow_up import with_numbers
from pyweka_moea.encoding.outliers import without_impossible
from pyweka_moea.encoding.roles import Question, Roles, question_of
from pyweka_moea.errors import InputError, listed, option, suggestion, warn
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.filtering import whole_table_filtered
from pyweka_moea.experiment.entrants.own import OF_THE_TABLE, OwnEntrant
from pyweka_moea.experiment.given_tables import GivenTable, Reader, given_table, stacked
from pyweka_moea.experiment.task import Task, table_id
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.formats.given import OutcomeKind
from pyweka_moea.formats.loading import load_like
from pyweka_moea.learners.notes import table_notes
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.parameters.outcome import OutcomeSettings
from pyweka_moea.learners.settling import settle
from pyweka_moea.weka.protocol import Protocol

OUTCOME_PARAMETERS = {parameter.name: parameter for parameter in parameters_of(OutcomeSettings)}


def checked_roles(exclude: Any, group: str | None, weighting: str, outcome: dict[str, Any]) -> Roles:
    names = [exclude] if isinstance(exclude, str) else exclude or ()
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"exclude must be a list of columns' names, not {exclude!r}")
    for name in outcome.keys() - OUTCOME_PARAMETERS.keys():
        raise InputError(f"an experiment has no argument {name!r}; {suggestion(name, OUTCOME_PARAMETERS)}")
    checked = {name: OUTCOME_PARAMETERS[name].checked(value) for name, value in outcome.items()}
    return Roles(exclude=names, group=group, weighting=weighting, **checked)


def _class_to_report(question: Question, labels: Sequence[str]) -> str:
    """The one that was named, or else the positive one of two, or the rarest of more."""
    schema = question.schema
    totals = np.bincount(question.outcomes.values, question.outcomes.weights)
    usual = schema.class_names[int(totals.argmin()) if schema.positive is None else schema.positive]
    return next((label for label in labels if label in schema.target.values), usual)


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
        """What one of our learners says of the table holds for all, unless the user said it of the comparison."""
        prepared = replace(self, entrants=entrants)
        unsaid = [name for name in (*OF_THE_TABLE, "horizons") if getattr(self.roles, name) is None]
        told: dict[str, Any] = {name: next(prepared._said(name), None) for name in unsaid}
        return replace(prepared, roles=replace(self.roles, **told))

    def task(self, label: str, item: Any, protocol: Protocol, test_item: Any = None) -> Task:
        table = self._table(item, label, self._wanted())
        roles = self._roles_for(table, protocol)
        table = table._replace(data=self._typed(table.data, roles))
        n_training = len(table.data)
        if test_item is not None:
            kind: OutcomeKind = "labels" if table.data.class_attribute.is_coded else "numbers"
            table = stacked(table, self._table(test_item, label, kind, table.data))
        table, weighting = self._weighted(table)

        fold_filter = self.filter
        if self.filter and (filtered := whole_table_filtered(self.filter, table.data, n_training, roles)):
            table, n_training, fold_filter = GivenTable(filtered[0]), filtered[1], None
        for name in roles.exclude or ():
            column_position(table.data, name, "order the rows by" if name == protocol.column else "exclude")

        question, group, impossible = self._settled(table.data.take(slice(n_training)), roles, protocol)
        schema = question.schema
        if impossible:  # no learner is trained or tested on such a row
            named = replace(roles, special={schema.target.name: impossible})
            table = table._replace(data=without_impossible(table.data, named)[0])
        horizons = list(schema.horizons) or None
        roles = replace(roles, group=group, family=schema.family, weighting=weighting, horizons=horizons)
        contents = table_id(table.data, n_training, roles, fold_filter, schema.has_classes)
        positive = _class_to_report(question, self.positives) if schema.has_classes else ""
        if positive in self.positives and positive in schema.class_names and len(schema.seen) == 2:
            roles = replace(roles, positive=positive)
        outputs = schema.target.values if schema.has_classes else cast(ScalarFamily, question.family).output_names
        return Task(label, contents, table.data, n_training, schema, roles, outputs, positive, fold_filter, table.own)

    def _said(self, name: str) -> Iterator[Any]:
        """The values that our learners were given for a parameter."""
        values = (getattr(one.settings, name, None) for one in self.entrants if isinstance(one, OwnEntrant))
        return (value for value in values if value is not None)

    def _wanted(self) -> OutcomeKind | None:
        """Whether whole numbers are classes or amounts, if the roles or the kinds of learner say so."""
        if self.roles.family != "auto":
            return "labels" if FAMILIES[self.roles.family].GIVES_LABELS else "numbers"
        if self.roles.given:
            return "numbers"
        kinds = {entrant.predicts for entrant in self.entrants} - {None}
        return kinds.pop() if len(kinds) == 1 else None

    def _table(self, item: Any, label: str, wanted: OutcomeKind | None, training: Dataset | None = None) -> GivenTable:
        return given_table(item, label, self.read, self.roles.event or self.class_name, wanted, training)

    def _roles_for(self, table: GivenTable, protocol: Protocol) -> Roles:
        """With the times that y brought, the status that is the event, and the column that orders the rows hidden."""
        roles = replace(self.roles, time=table.time, event=None) if table.time else self.roles
        event = next(iter([*self.positives, *self._said("positive")]), None) if roles.time else None
        hidden = (*(roles.exclude or ()), *filter(None, [protocol.column]))
        return replace(roles, positive=event, exclude=hidden or None, group=roles.group or None)

    def _typed(self, data: Dataset, roles: Roles) -> Dataset:
        """With the columns as the question has them: numbers that were read as labels, and classes in their order."""
        if self._wanted() == "numbers" and roles.family == "auto" and not roles.given:
            data = with_numbers(data, data.class_index, "predicted as a number")
        asked = question_of(data, roles).data
        is_as_asked = (data.attributes, data.class_attribute) == (asked.attributes, asked.class_attribute)
        return data if is_as_asked else aligned(data, asked)

    def _weighted(self, table: GivenTable) -> tuple[GivenTable, str]:
        """Other packages' learners take weights for counts, so sampling weights are scaled to the rows they are worth.

        Those of an ARFF file stay as Weka has them, unless `weighting` says what they are.
        """
        data = checked_weights(table.data if self.weight is None else weighted_by(table.data, self.weight))
        weighting = weighting_of(data, self.roles.weighting)
        if weighting == "sampling" and (self.weight or self.roles.weighting == weighting):
            data = replace(data, weights=independent_rows(data, weighting).weights)
        if table.own and self.weight:
            table = table._replace(own=(table.own[0].drop(columns=self.weight, errors="ignore"), table.own[1]))
        return table._replace(data=data), weighting

    def _settled(self, training: Dataset, roles: Roles, protocol: Protocol) -> tuple[Question, str | None, list[float]]:
        """The question, the column whose rows stay in one fold, and any impossible targets. It gives the notes."""
        settled = settle(training, roles)
        required = {name for names in self._said("require") for name in names}
        found = None if settled.identifiers.subject in required else settled.identifiers.subject
        subject = found if protocol.deals_rows and self.roles.group != "" else None
        group = roles.group or subject
        # What a plain fit says of identifiers and special codes would not be true of every learner and fold.
        shared = settled._replace(identifiers=settled.identifiers._replace(names=[], subject=subject), found_codes={})
        identifiers = [name for name in settled.identifiers.names if name not in {group, *required}]
        notes = *table_notes(training, roles, shared), *_group_notes(training, group, found)
        for note in (*notes, *self._identifier_notes(identifiers)):
            warn(f"{training.source}: {note}")
        return settled.question, group, settled.impossible

    def _identifier_notes(self, names: Sequence[str]) -> Iterator[str]:
        if names and self.entrants and all(isinstance(entrant, OwnEntrant) for entrant in self.entrants):
            yield f"left out as identifiers: {listed(names)}; to use one, name it in require"
        elif names:
            yield (
                f"our learners ignore identifiers, but Weka's and scikit-learn's are given {listed(names)}, and may "
                f"learn the rows by heart; {option('exclude')} hides a column from all"
            )


def _group_notes(data: Dataset, group: str | None, subject: str | None) -> Iterator[str]:
    if group is not None:
        position = column_position(data, group, "group by")
        if alone := np.count_nonzero(~is_present(data.attributes[position], data.columns[position])):
            yield f"rows with no {group!r} are each a group of their own: {alone}"
    elif subject:
        yield (
            f"rows with the same {subject!r} look like one subject's, and these folds may part them; "
            f"give {option('group', subject)} to have that checked"
        )
