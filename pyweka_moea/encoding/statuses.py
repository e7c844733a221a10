"""Which of a table's statuses is the event, and which rule it out. What is in doubt is asked, and never guessed."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Attribute, Dataset
from pyweka_moea.data.matching import convert, label_codes
from pyweka_moea.data.values import label_text, number_text
from pyweka_moea.errors import InputError, listed, option, suggestion
from pyweka_moea.schema.schema import affirmative_class
from pyweka_moea.schema.timing import NONE

MOST_STATUSES = 20  # a column with more is some other column
_EVENT = re.compile(r"event|dead|died|death|deceased|failed|failure", re.IGNORECASE)
_NO_EVENT = re.compile(r"c(e?nsr|ens(or(ed|ing)?)?)|alive|living|surviv(ed|or)|active|retained|free", re.IGNORECASE)
_CODE = re.compile(r"([01])(?:\.0|\s*[:=].+)?")  # as in 1:DECEASED


def _as_labels(data: Dataset) -> Dataset:
    status, column = data.class_attribute, data.columns[data.class_index]
    values = np.unique(column[column != MISSING] if status.is_coded else column[~np.isnan(column)])
    if len(values) > MOST_STATUSES or status.kind == "date":
        raise InputError(
            f"{data.source}: {status.name!r} has {len(values)} values, so it cannot say whether the event happened; "
            f"name the column that does with {option('event', python='y')}"
        )
    if status.is_coded:
        return data
    labelled = Attribute(status.name, "nominal", tuple(map(number_text, values.tolist())), missing=status.missing)
    return with_column_as(data, data.class_index, labelled)


def with_column_as(data: Dataset, position: int, attribute: Attribute) -> Dataset:
    attributes, columns = list(data.attributes), list(data.columns)
    attributes[position], columns[position] = attribute, convert(data, position, attribute)
    return replace(data, attributes=tuple(attributes), columns=tuple(columns))


def _label(data: Dataset, text: str) -> str:
    status = data.class_attribute
    (code,) = label_codes([text], status)
    if code == MISSING:
        raise InputError(f"{data.source}: {status.name!r} has no status {text!r}; {suggestion(text, status.values)}")
    return status.values[code]


def _flag(name: str, label: str) -> str:
    return option(name, shlex.quote(label), python=f"{name}={label!r}")


def _says_no_event(name: str) -> bool:
    return any(map(_NO_EVENT.fullmatch, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)))


def _plain_event(data: Dataset, labels: Sequence[str]) -> str:
    """Of at most two statuses."""
    status = data.class_attribute
    events = [label for label in status.values if _EVENT.fullmatch(label)]
    if not events and len(labels) == 2:
        events = [label for label, other in zip(labels, labels[::-1], strict=True) if _NO_EVENT.fullmatch(other)]
    if len(events) == 1:
        return events[0]
    numbers = {label: number_text(number) for label, number in status.label_numbers}
    codes = [match[1] if (match := _CODE.fullmatch(label)) else numbers.get(label, label) for label in labels]
    if len(labels) == 2 and (place := affirmative_class(codes)) is not None:
        events = [labels[place]]
    elif len(labels) < 2:
        events = [label for label in status.values if label.lower() in ("1", "true", "yes")]
    if not events and all(map(_NO_EVENT.fullmatch, labels)):
        raise InputError(f"{data.source}: no row has the event, so there is no risk to learn")
    choices = " or ".join(_flag("positive", label) for label in labels)
    if len(events) != 1:
        raise InputError(f"{data.source}: which of {listed(labels)} in {status.name!r} is the event? Give {choices}")
    if _says_no_event(status.name):
        raise InputError(
            f"{data.source}: by its name, {status.name!r} may be {events[0]} for the rows with no event; say which "
            f"value is the event, with {choices}"
        )
    return events[0]


def _several_statuses(data: Dataset, labels: Sequence[str], event: str | None) -> InputError:
    """The example goes by the labels' usual meanings."""
    event = event or max(labels, key=lambda label: label == "1" or bool(_EVENT.fullmatch(label)))
    others = [label for label in labels if label != event]
    others.remove(max(others, key=lambda label: label == "0" or bool(_NO_EVENT.fullmatch(label))))
    flags = " --competing ".join(map(shlex.quote, others))
    return InputError(
        f"{data.source}: {data.class_attribute.name!r} has the statuses {listed(labels)}. Name the event, and those "
        f"that rule it out, such as {_flag('positive', event)} with "
        f"{option('competing', flags, python=f'competing={others!r}')}; the rest are censored. If none rules it out, "
        f"give {option('competing', NONE, python='competing=[]')}"
    )


def with_statuses(
    data: Dataset, positive: str | None, competing: Sequence[str] | None
) -> tuple[Dataset, str, tuple[str, ...] | None]:
    """The table with its statuses as labels, or as plain 1 and 0; the event; and the statuses that compete with it."""
    given = data
    data = _as_labels(data)
    status = data.class_attribute
    labels = [status.values[code] for code in np.unique(data.columns[data.class_index]) if code != MISSING]
    is_plain = set(status.values) <= {"0", "1"}
    if is_plain and len(labels) < 2:
        data = with_column_as(given, given.class_index, replace(status, values=("0", "1")))
    event = None if positive is None else _label(data, label_text(positive))
    if len(labels) > 2 and (event is None or competing is None):
        raise _several_statuses(data, labels, event)
    event = event or _plain_event(data, labels)
    if competing is not None:
        named = [competing] if isinstance(competing, str) else list(map(label_text, competing))
        competing = () if named == [NONE] else tuple(dict.fromkeys(_label(data, text) for text in named))
        if event in competing:
            raise InputError(f"{data.source}: {event!r} is the event, so it cannot compete with it too")
    if is_plain and event == "1" and not competing:
        data = with_column_as(given, given.class_index, Attribute(status.name, "numeric", missing=status.missing))
    return data, event, competing
