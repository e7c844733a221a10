"""Numbers and dates in their attribute's own unit or time zone, to text and back.

| Kind    | `Attribute.unit`     | The column holds                 | A threshold reads |
|---------|----------------------|----------------------------------|-------------------|
| numeric | none                 | the number                       | 2.5               |
| numeric | clock                | seconds since midnight           | 12:00             |
| numeric | duration             | seconds                          | 1h30min           |
| date    | none                 | milliseconds since 1970 in UTC   | 2024-03-12        |
| date    | year, quarter, month | the same, of the period's start  | 2024Q1            |
| date    | a time zone          | the same                         | 2024-03-12 +09:00 |
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.values import date_text, number_text

CLOCK, DURATION = "clock", "duration"
PERIOD_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# Python's dates end with the years 1 and 9999, and a zone can move an instant by a day.
_ZONED_RANGE = (-62_135_000_000_000, 253_402_000_000_000)
_SECONDS_IN = {"d": 86_400, "h": 3600, "min": 60, "s": 1}
_CLOCK = re.compile(r"(\d{1,15}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?", re.IGNORECASE | re.ASCII)
_DURATION = re.compile(r"(-?)" + "".join(rf"(?:(\d+(?:\.\d+)?) ?{unit} ?)?" for unit in _SECONDS_IN), re.ASCII)
_DAYS_AND_CLOCK = re.compile(r"(-?\d{1,9}) days?(?:,? \+?(\d.*))?", re.ASCII)  # as pandas and Python write a duration
_PERIOD = re.compile(r"(\d{4})(?:-?Q([1-4])|-(\d\d))?", re.ASCII)
_OFFSET = re.compile(r"([+-])(\d\d):(\d\d)", re.ASCII)
_DATE_AND_ZONE = re.compile(r"(.*\d) ([+-]\d\d:\d\d|[A-Za-z][\w/+-]*)", re.ASCII)


def zone_named(name: str) -> tzinfo:
    """`+09:00`, `UTC` or `Europe/Berlin`."""
    if match := _OFFSET.fullmatch(name):
        return timezone(int(match[1] + "1") * timedelta(hours=int(match[2]), minutes=int(match[3])))
    try:
        return UTC if name in ("UTC", "Z") else ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise ValueError(f"there is no time zone {name!r}") from None


def offset_name(offset: timedelta | None) -> str:
    """A fixed offset as a zone's name. One of odd seconds has no name, and its dates are shown in UTC."""
    minutes, seconds = divmod(abs(offset or timedelta()), timedelta(minutes=1))
    if not offset or seconds or minutes >= 24 * 60:
        return "UTC"
    return f"{'-' if offset < timedelta() else '+'}{minutes // 60:02}:{minutes % 60:02}"


def has_zone(attribute: Attribute) -> bool:
    return attribute.kind == "date" and attribute.unit not in ("", *PERIOD_MONTHS)


def check_unit(attribute: Attribute) -> None:
    """Raise ValueError for a stored unit that does not suit its attribute."""
    if not isinstance(attribute.unit, str):
        raise ValueError(f"{attribute.unit!r} is not a unit")
    if has_zone(attribute):
        zone_named(attribute.unit)
    elif (
        attribute.unit and attribute.kind != "date" and (attribute.is_coded or attribute.unit not in (CLOCK, DURATION))
    ):
        raise ValueError(f"{attribute.unit!r} is not a unit of a {attribute.kind} attribute")


def milliseconds_of(moment: datetime, zone: tzinfo = UTC) -> float:
    """A moment with no zone of its own is in `zone`."""
    return float((moment.replace(tzinfo=moment.tzinfo or zone) - _EPOCH) // _MILLISECOND)


def _local(attribute: Attribute, milliseconds: float) -> datetime | None:
    if not has_zone(attribute) or not _ZONED_RANGE[0] < milliseconds < _ZONED_RANGE[1]:
        return None
    return (_EPOCH + int(milliseconds) * _MILLISECOND).astimezone(zone_named(attribute.unit))


def zone_offset(attribute: Attribute, milliseconds: float) -> float:
    """How many milliseconds the attribute's clocks are ahead of UTC at that instant."""
    local = _local(attribute, milliseconds)
    return (local.utcoffset() or timedelta()) / _MILLISECOND if local else 0.0


def _clock_text(seconds: float, always_seconds: bool = False) -> str:
    minutes, rest = divmod(Decimal(repr(seconds)), 60)
    text = f"{int(minutes) // 60:02}:{int(minutes) % 60:02}"
    return text + f":{'0' if rest < 10 else ''}{rest.normalize():f}" if rest or always_seconds else text


def _duration_text(seconds: float) -> str:
    text, rest = "", Decimal(repr(abs(seconds)))
    for unit, size in _SECONDS_IN.items():
        count, rest = (rest, rest) if size == 1 else divmod(rest, size)
        text += f"{count.normalize():f}{unit}" if count else ""
    return ("-" if seconds < 0 else "") + (text or "0s")


def _period_text(unit: str, milliseconds: float) -> str:
    text = date_text(milliseconds)
    start = re.fullmatch(r"(\d{4})-(\d\d)-01", text)
    if not start or (int(start[2]) - 1) % PERIOD_MONTHS[unit]:
        return text
    return {"year": start[1], "quarter": f"{start[1]}Q{(int(start[2]) + 2) // 3}", "month": text[:7]}[unit]


def _zoned_text(attribute: Attribute, milliseconds: float) -> str:
    local = _local(attribute, milliseconds)
    if local is None or local.fold:  # the hour that comes twice when clocks go back has no plain local name
        return f"{date_text(milliseconds)} UTC"
    return f"{date_text(milliseconds + zone_offset(attribute, milliseconds))} {attribute.unit}"


def value_text(attribute: Attribute, value: float) -> str:
    """A value or threshold as a person reads it. `value_of` gives back the very same number."""
    value = float(value)
    if not abs(value) < 1e18:
        return number_text(value)
    if attribute.unit in PERIOD_MONTHS:
        return _period_text(attribute.unit, value)
    if attribute.kind == "date":
        return _zoned_text(attribute, value) if attribute.unit else date_text(value)
    if attribute.unit == CLOCK and value >= 0:
        return _clock_text(value)
    return _duration_text(value) if attribute.unit else number_text(value)


def iso_text(attribute: Attribute, value: float) -> str:
    """A value as another program reads it: ISO 8601, with any zone as an offset. Durations are seconds."""
    value = float(value)
    if attribute.unit == CLOCK and 0 <= value < 1e18:
        return _clock_text(value, always_seconds=True)
    if attribute.kind != "date" or not abs(value) < 1e18:
        return number_text(value)
    local = _local(attribute, value)
    return local.isoformat(" ", "milliseconds" if value % 1000 else "seconds") if local else date_text(value)


def clock_seconds(text: str) -> float | None:
    """`8:30`, `08:30:15.5` or `8:30 PM`. Hours may pass 23, as in a timetable or on a stopwatch."""
    match = _CLOCK.fullmatch(text)
    if not match or (match[4] and not 1 <= int(match[1]) <= 12):
        return None
    hours = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return float(hours * 3600 + int(match[2]) * 60 + Decimal(match[3] or 0))


def written_duration(text: str) -> float | None:
    """The seconds in `2 days 01:30:00`. Python writes less than a day as a bare clock."""
    match = _DAYS_AND_CLOCK.fullmatch(text)
    days, clock = (int(match[1]), clock_seconds(match[2] or "0:00")) if match else (0, clock_seconds(text))
    return None if clock is None else days * 86_400 + clock


def _seconds_of(text: str) -> float:
    match = _DURATION.fullmatch(text)
    if match and any(counts := match.groups()[1:]):
        total = sum(Decimal(count or 0) * size for count, size in zip(counts, _SECONDS_IN.values(), strict=True))
        return float(-total if match[1] else total)
    seconds = written_duration(text)
    return float(text) if seconds is None else seconds


def _instant_of(attribute: Attribute, text: str) -> float:
    zone = zone_named(attribute.unit) if has_zone(attribute) else UTC
    if named := _DATE_AND_ZONE.fullmatch(text):
        text, zone = named[1], zone_named(named[2])
    if period := _PERIOD.fullmatch(text):
        month = 3 * int(period[2]) - 2 if period[2] else int(period[3] or 1)
        return milliseconds_of(datetime(int(period[1]), month, 1), zone)
    if re.match(r"(-\d+|\d{5,}|0000)-\d\d-\d\d", text):  # a year that Python's dates lack
        return float(np.datetime64(text, "ms").astype(np.int64))
    return milliseconds_of(datetime.fromisoformat(text), zone)


def value_of(attribute: Attribute, text: str) -> float:
    """The number that `value_text` or `iso_text` spelt. A date that names no zone is in the attribute's.

    Other text raises a ValueError whose message is fit to show.
    """
    try:
        if attribute.kind == "date":
            return _instant_of(attribute, text.strip())
        return _seconds_of(text.strip()) if attribute.unit else float(text)
    except (ValueError, ArithmeticError):
        examples = {CLOCK: "a time such as 08:30", DURATION: "a duration such as 1h30min"}
        wanted = "a date such as 2024-01-31" if attribute.kind == "date" else examples.get(attribute.unit, "a number")
        raise ValueError(f"{text!r} is not {wanted}") from None


def missing_values(attribute: Attribute) -> tuple[float, ...]:
    """The numbers or dates that `attribute.missing` spells, such as -999."""
    values = []
    for text in () if attribute.is_coded else attribute.missing:
        with suppress(ValueError):
            value = value_of(attribute, text.replace(",", ".") if attribute.decimal == "," else text)
            # 9999 would otherwise be a year, and take that year's first day from every column of dates.
            if value == value and not (attribute.kind == "date" and len(text) <= 4):
                values.append(value)
    return tuple(dict.fromkeys(values))
