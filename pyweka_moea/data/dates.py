"""Dates, times and durations as people type them. dateutil reads the day, once for each day in a column."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pyweka_moea.data import units
from pyweka_moea.data.dataset import Attribute

_LONGEST = 60
_TIME = re.compile(
    r"(?:^|[ T:]|(?<=,))(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)"
    r"(?: ?(?P<zone>Z|UTC|GMT|[+-]\d\d:?\d\d))?(?= |$)",
    re.IGNORECASE,
)
_EITHER_WAY = re.compile(r"(\d\d?)(?:/\d\d?/(?:\d\d){1,2}|-\d\d?-\d{4})")
_DAY_FIRST = re.compile(r"(\d\d?)\.\d\d?\.\d{4}|(\d\d)\.\d\d\.\d\d")
# dateutil makes a date of nearly anything, such as 1.2.3 or 10-20, so it sees only these shapes.
_ONE_WAY = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?/\d{4}|(?=.*\d\d).*[A-Za-z]{3}.*")
_RESPELT = (
    (re.compile(r"([A-Za-z]{3})-([0-6]\d)"), r"\1 20\2"),  # a spreadsheet's month and year
    (re.compile(r"([12]\d{3})[Mm/](\d\d?)"), r"\2/\1"),  # Stata's 2011m12, or 2011/12
)
_MONTH = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])")
_QUARTER = re.compile(r"(?=.*([12]\d{3}))(?=.*Q([1-4]))(?:\d{4}[- ]?Q\d|Q\d[- ]\d{4})", re.IGNORECASE)


class Times(NamedTuple):
    """A column of dates, times of day or durations. The attribute has its kind and unit, and no name."""

    attribute: Attribute
    values: list[float]


@cache
def _parser() -> Any:
    from dateutil import parser

    class Words(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """As POSIX does. dateutil's own rule moves with today's date."""
            return year if year >= 100 or century_specified else year + (1900 if year >= 69 else 2000)

    return parser.parser(Words())


@lru_cache(maxsize=100_000)
def _day(text: str, order: str) -> tuple[datetime, str] | None:
    """The day that the text names, and its unit: "month" if it names only a month and a year."""
    for pattern, spelling in _RESPELT:
        if match := pattern.fullmatch(text):
            text = match.expand(spelling)
    dotted = _DAY_FIRST.fullmatch(text)
    numbered = dotted or _EITHER_WAY.fullmatch(text)
    if not numbered and not _ONE_WAY.fullmatch(text):
        return None
    day_first = bool(dotted or (numbered and order == "dmy"))
    try:
        # What differs under two defaults was not in the text.
        day, other = (
            _parser().parse(text, default=datetime(n, n, n), dayfirst=day_first, ignoretz=True) for n in (1, 3)
        )
    except (ValueError, ArithmeticError):
        return None
    if (day.year, day.month) != (other.year, other.month) or day.year < 1000 or day.hour or day.minute:
        return None
    if numbered and int(numbered[numbered.lastindex or 1]) != (day.day if day_first else day.month):
        return None  # dateutil swapped the two to make them fit
    return day, "" if day == other else "month"


def moment_of(text: str, order: str) -> tuple[datetime, str] | None:
    """A date with any time and zone, and its unit. `order` is "dmy" or "mdy", for dates such as 01/02/2024."""
    if len(text) > _LONGEST:
        return None
    try:
        return datetime.fromisoformat(text), ""
    except ValueError:
        pass
    if _MONTH.fullmatch(text):
        return datetime.fromisoformat(text + "-01"), "month"
    if quarter := _QUARTER.fullmatch(text):
        return datetime(int(quarter[1]), 3 * int(quarter[2]) - 2, 1), "quarter"
    time = _TIME.search(text)
    if not time:
        return _day(text, order)
    day = _day(text[: time.start()] + text[time.end() :], order)
    seconds = units.clock_seconds(time["clock"])
    if day is None or day[1] or seconds is None or seconds >= 86_400:
        return None
    zone = (time["zone"] or "").upper()
    try:
        offset = datetime.strptime("Z" if zone.isalpha() else zone, "%z").tzinfo if zone else None
    except ValueError:
        return None
    return (day[0] + timedelta(seconds=seconds)).replace(tzinfo=offset), ""


def _dates(texts: Sequence[str], order: str) -> Times | None:
    moments, periods = [], set()
    for text in texts:
        found = moment_of(text, order)
        if found is None:
            return None
        moments.append(found[0])
        periods.add(found[1])
    offsets = {moment.utcoffset() for moment in moments}
    if offsets == {None}:
        unit = periods.pop() if len(periods) == 1 else ""
    else:
        unit = units.offset_name(offsets.pop()) if len(offsets) == 1 else "UTC"
    attribute = Attribute("", "date", unit=unit, date_order=order)
    return Times(attribute, [units.milliseconds_of(moment) for moment in moments])


def _is_season(text: str) -> bool:
    """Such as 2010-11, from one year into the next."""
    return bool(_MONTH.fullmatch(text.replace("/", "-"))) and text[5:] == f"{(int(text[:4]) + 1) % 100:02}"


def time_readings(texts: Sequence[str], known: Attribute | None) -> list[Times]:
    """Every different way to read all the texts as dates, times or durations. Two ways mean that they are ambiguous."""
    for unit, read in ((units.CLOCK, units.clock_seconds), (units.DURATION, units.written_duration)):
        is_possible = known is None or known.unit in (units.CLOCK, units.DURATION)
        if is_possible and all(len(text) <= _LONGEST and read(text) is not None for text in texts):
            return [Times(Attribute("", "numeric", unit=unit), [read(text) or 0.0 for text in texts])]
    if known and known.kind != "date":
        return []
    if not known and (all(map(_is_season, texts)) or any(text.isdecimal() for text in texts)):
        return []
    if not any(_EITHER_WAY.match(text) for text in texts):
        return [times] if (times := _dates(texts, "")) else []
    readings = [times for order in ("dmy", "mdy") if (times := _dates(texts, order))]
    if as_in_training := [times for times in readings if known and times.attribute.date_order == known.date_order]:
        return as_in_training
    if len(readings) == 2 and readings[0].values == readings[1].values:
        return [Times(Attribute("", "date", unit=readings[0].attribute.unit), readings[0].values)]
    return readings
