"""What is asked of a table of times to an event: the columns of its clock, and the horizons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.evidence import column_position, ranks_of
from pyweka_moea.data.matching import name_key
from pyweka_moea.data.values import number_text
from pyweka_moea.encoding.round_cuts import roundest
from pyweka_moea.encoding.statuses import with_column_as, with_statuses
from pyweka_moea.errors import InputError, option
from pyweka_moea.families.family import weighted_quantiles
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.schema.timing import Timing

HORIZON_WINDOWS = ((0.15, 0.4, 0.65), (0.35, 0.6, 0.85))  # the shares of the events between which each one lies
ENTRY_NAMES = ("start", "tstart", "starttime", "entry", "entrytime", "begin", "t0")
NEARLY_ALL = 0.9  # of the rows: real tables have a few that end before they start, and spells with a gap between them
FEWEST_LINKS = 5  # with fewer, spells may follow each other by chance


class SurvivalRoles(NamedTuple):
    """The settings that say how a table records its times."""

    time: str | None
    event: str | None
    positive: str | None
    competing: Sequence[str] | None
    entry: str | None
    origin: str | None
    exclude: Sequence[str] | None


def with_numbers(data: Dataset, position: int, role: str) -> Dataset:
    """A reader takes a few whole numbers for labels, so a column with a role is turned back."""
    attribute = data.attributes[position]
    if attribute.kind == "numeric":
        return data
    refusal = InputError(f"{data.source}: {attribute.name!r} is {role}, so it must hold numbers, not labels or dates")
    if not attribute.is_coded:
        raise refusal
    try:
        return with_column_as(data, position, Attribute(attribute.name, "numeric", missing=attribute.missing))
    except InputError:
        raise refusal from None


def _are_linked(starts: Array, ends: Array, subjects: Array) -> bool:
    """Whether each of a subject's rows starts where the one before it ended."""
    order = np.lexsort((ends, subjects))
    follows = (starts[order][1:] == ends[order][:-1])[np.diff(subjects[order]) == 0]
    return follows.sum() >= max(FEWEST_LINKS, NEARLY_ALL * len(follows))


def _require_no_spells(data: Dataset, time: int, roles: SurvivalRoles) -> None:
    """Counted from time 0, rows that came under observation later would seem to be safe until then."""
    ends = data.columns[time]
    for position, attribute in enumerate(data.attributes):
        is_time = attribute.kind == data.attributes[time].kind or attribute.values[:1] == ("0",)
        if not is_time or position in (time, data.class_index) or attribute.name == roles.origin:
            continue
        try:
            starts = (
                with_numbers(data, position, "").columns[position] if attribute.is_coded else data.columns[position]
            )
        except InputError:
            continue
        if not np.mean(starts < ends) >= NEARLY_ALL or not len(later := starts[starts > np.nanmin(starts)]):
            continue
        is_named = name_key(attribute.name) in ENTRY_NAMES and attribute.name not in (roles.exclude or ())
        subjects = map(ranks_of, data.attributes, data.columns) if np.isin(later, ends).mean() > 0.5 else ()
        is_linked = any(_are_linked(starts, ends, subject) for subject in subjects)
        if is_named or is_linked:
            other = (
                "" if is_linked else f", or if it is no such time, {option('exclude', attribute.name)} to the learner"
            )
            raise InputError(
                f"{data.source}: these rows seem to be followed from {attribute.name!r} to {roles.time!r}, and not "
                f"from time 0; give {option('entry', attribute.name)}{other}"
            )


def timing_of(data: Dataset, roles: SurvivalRoles) -> tuple[Dataset, Timing]:
    """The table has the status as its class, and numbers or dates in the columns of its clock."""
    if roles.time is None:
        raise InputError(f"{data.source}: a time to an event needs the column of times; name it with {option('time')}")
    data = data if roles.event is None else data.with_class(roles.event)
    if roles.time == data.class_attribute.name:
        raise InputError(f"{data.source}: {roles.time!r} is the time; name the column of events with {option('event')}")
    data, event, competing = with_statuses(data, roles.positive, roles.competing)
    clock = {}
    for role in (role for role in ("origin", "time", "entry") if getattr(roles, role) is not None):
        position = column_position(data, getattr(roles, role), f"take the {role} from")
        if data.attributes[position].kind != "date":
            data = with_numbers(data, position, f"the {role}")
        clock[role] = data.attributes[position]
    dated = [role for role, attribute in clock.items() if attribute.kind == "date"]
    if dated and "origin" not in dated:
        raise InputError(
            f"{data.source}: {clock[dated[0]].name!r} holds dates; name the column of dates from which to count the "
            f"days, with {option('origin')}"
        )
    if dated == ["origin"]:
        raise InputError(f"{data.source}: {roles.time!r} holds no dates to count from {roles.origin!r}; leave that out")
    if roles.entry is None:
        _require_no_spells(data, data.attributes.index(clock["time"]), roles)
    in_days = bool(dated or clock["time"].unit)
    return data, Timing(data.class_attribute, event, competing=competing, in_days=in_days, **clock)


def horizons_of(outcomes: Outcomes, given: Sequence[float] | None, timing: Timing, source: str) -> tuple[float, ...]:
    """By default, round times by which about a quarter, a half and three quarters of the events have come."""
    first = 0.0 if outcomes.entries is None else max(outcomes.entries.min(), 0.0)
    last = outcomes.spans_or_ones.max()
    for horizon in (horizon for horizon in given or () if not first < horizon <= last):
        raise InputError(
            f"{source}: the horizon {number_text(horizon)} must be above {number_text(first)} and within the "
            f"follow-up, which ends at {number_text(last)} {timing.unit}"
        )
    events = outcomes.take(outcomes.values > 0)
    if given or not len(events):
        return tuple(sorted(set(map(float, given or ()))))
    early, late = (weighted_quantiles(events.spans_or_ones, events.weights, levels) for levels in HORIZON_WINDOWS)
    rounded = roundest(early, late)
    horizons = np.unique(np.where(np.isnan(rounded), late, rounded))
    return tuple(horizons[horizons > 0].tolist()) or (float(last),)
