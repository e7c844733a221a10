"""Files of Stata, SPSS and SAS, which hold plain numbers, and say apart which are labels, missing values or dates."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import library_errors, warn
from pyweka_moea.formats import arrow
from pyweka_moea.formats.containers import grid_of_table
from pyweka_moea.formats.grids import Grid
from pyweka_moea.formats.options import Reading

DAY = 86_400


class Calendar(NamedTuple):
    """How a program counts time. Each pattern matches the names of some display formats."""

    epoch: str
    moments: dict[str, float]  # the seconds in one step from the epoch
    durations: str  # in seconds
    clocks: str  # those of either kind that are times of day, unless a value lies beyond the first day
    months: dict[str, int] = {}  # the months in one step from the epoch


# pyreadstat's own lists lack many formats, count DTDATE in days, and wrap a duration at 24 hours.
_SAS_TIMES = r"TIME|TIMEAMPM|HHMM|MMSS|HOUR|(?:[BE]|IS)8601(?:T[MZ]|LZ)|NLTIME|NLTIMAP"
SAS = Calendar(
    "1960-01-01",
    {
        r"DATE|JULIAN|MONYY|YYMON|(?:WORD|WEEK)DAT[EX]|WEEK[UVW]|(?:[BE]|IS)8601DA|NLDATE[A-Z]*|MINGUO|NENGO": DAY,
        r"(?:YYMM|YYMMDD|DDMMYY|MMDDYY|MMYY|YYQR?)[BCDNPS]?|EURDF(?:D[DE]|MY|W[DK]X)": DAY,
        r"DATETIME|(?:DATE|MDY)AMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[BE]|IS)8601(?:D[NTXZ]|LX)": 1,
        r"NLDATM[A-Z]*|EURDFDT|TOD": 1,
    },
    durations=_SAS_TIMES,
    clocks=f"{_SAS_TIMES}|TOD",
)
SPSS = Calendar("1582-10-14", {r"[AEJS]?DATE|MOYR|QYR|WKYR|DATETIME|YMDHMS": 1}, durations="[DM]?TIME", clocks="TIME")
STATA = Calendar(
    "1960-01-01",
    {r"%-?t?d.*": DAY, r"%-?t[cC].*": 0.001},
    durations="(?!)",
    clocks=r"%-?t[cC][Hh][Hh]?:MM[^DdNnY]*",
    months={r"%-?tm.*": 1, r"%-?tq.*": 3, r"%-?th.*": 6},
)


def _times(numbers: Array, shown: str, calendar: Calendar) -> arrow.Cells | None:
    """The dates, times of day or durations that the numbers stand for, if their display format is of that kind."""

    def is_shown_as(pattern: str) -> bool:
        return bool(re.fullmatch(rf"(?:{pattern})[\d.]*", shown))

    def cells(values: Array) -> arrow.Cells:
        return pyarrow.array(values, mask=np.isnan(numbers))

    epoch, counts = np.datetime64(calendar.epoch), np.nan_to_num(numbers)
    for pattern, months in calendar.months.items():
        if is_shown_as(pattern):
            return cells((epoch.astype("M8[M]") + months * counts.astype(np.int64)).astype("M8[D]"))
    step = next((step for pattern, step in calendar.moments.items() if is_shown_as(pattern)), None)
    seconds = counts * (step or 1)
    if not (step or is_shown_as(calendar.durations)) or np.any(np.abs(seconds) > 1e12):  # 30,000 years
        return None
    # From 2**32 seconds on, as in all of SPSS's dates, a float's sixth decimal is noise.
    whole, fraction = np.divmod(seconds, 1)
    microseconds = np.where(np.abs(seconds) < 2**32, np.round(fraction * 1e6), np.round(fraction * 1e6, -1))
    spans = whole.astype("m8[s]") + microseconds.astype("m8[us]")
    if is_shown_as(calendar.clocks) and np.all((seconds >= 0) & (seconds < DAY)):
        return cells(spans.view(np.int64)).cast(pyarrow.time64("us"))
    if step is None:
        return cells(spans)
    return cells(epoch + spans if np.any(seconds % DAY) else (epoch + spans).astype("M8[D]"))


def _labelled(name: str, series: Any, meta: Any, reading: Reading, source: str) -> tuple[arrow.Cells, Attribute]:
    """A column with its declared missing codes taken out, and with its value labels if they cover it."""
    labels = dict(meta.variable_value_labels.get(name, {}))
    spans = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, ())]
    seen = [*series.dropna().unique(), *labels, *(low for low, high in spans if low == high)] if spans else []
    absent = [value for value in seen if any(low <= value <= high for low, high in spans)]
    missing = tuple(dict.fromkeys([*map(label_text, absent), *(labels[v] for v in absent if v in labels)]))
    if series.isin(absent).any():
        message = f"{source}: column {name!r} has codes that the file declares missing, such as {missing[0]!r}"
        warn(message, like=f"{source}: declared missing", column=name, routine=True)
    series = series.mask(series.isin(absent))
    values = sorted(set(series.dropna().unique()) - {""}) if labels else []
    known = reading.attribute_named(name)
    # A code that the user names as missing needs no label, and hides behind none.
    values = [
        value for value in values if label_text(value) not in [*reading.missing, *(known.missing if known else ())]
    ]
    # Where only some values have a label, such as 99 for "refused", the others are amounts.
    is_labelled = any(v in labels for v in values) and (known.is_coded if known else all(v in labels for v in values))
    if known and is_labelled and known.values and not set(labels.values()) & set(known.values):
        is_labelled = False  # the model was fitted on the codes
    if not is_labelled:
        is_narrow = meta.readstat_variable_types.get(name) == "float" and series.dtype.kind == "f"
        cells = pyarrow.array(series.astype(np.float32) if is_narrow else series, from_pandas=True)
        return cells, Attribute(name, "numeric", missing=missing)
    texts = {value: labels.get(value, label_text(value)) for value in values}
    numbers = tuple((text, float(value)) for value, text in texts.items() if not isinstance(value, str))
    attribute = Attribute(name, "nominal", tuple(dict.fromkeys(texts.values())), missing=missing, label_numbers=numbers)
    cells = pyarrow.array(series.map(texts).astype(object), arrow.TEXT, from_pandas=True)
    return cells, replace(attribute, ordered=meta.variable_measure.get(name) == "ordinal")


def read_statistical(
    function: str, what: str, calendar: Calendar, path: Path, source: str, reading: Reading, at_once: bool
) -> Grid:
    """`function` is pyreadstat's for the format."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options: dict[str, Any] = {"user_missing": True} if function == "read_sav" else {}
    options |= {"encoding": reading.encoding} if reading.encoding and function != "read_por" else {}
    columns, declared = {}, {}
    plain = {known.name for known in reading.known if known.kind == "numeric" and not known.unit}  # as in training
    with library_errors(source, what):
        meta = read(str(path), metadataonly=True, **options)[1]
        limits.check_table(source, meta.number_rows or 0, meta.number_columns)
        frame, meta = read(str(path), disable_datetime_conversion=True, **options)
        for name in frame.columns:
            cells, declared[name] = _labelled(name, frame[name], meta, reading, source)
            times, shown = None, meta.original_variable_types.get(name)
            is_numbers = pyarrow.types.is_floating(cells.type) or pyarrow.types.is_integer(cells.type)
            if shown and is_numbers and name not in plain:
                times = _times(cells.to_numpy(zero_copy_only=False).astype(float), shown, calendar)
            columns[name] = cells if times is None else times
    return grid_of_table(pyarrow.table(columns), at_once, declared)
