"""Models and values on which SQL and PMML must both agree with Python."""

import math
import random
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from written_models import PIECES, hostile_names, hostile_schema, random_model, random_table

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.models.model import Rule
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope

N_ROWS = 60
BERLIN = ZoneInfo("Europe/Berlin")


def kind_of(attribute):
    if attribute.is_coded:
        return "boolean" if attribute.values == ("False", "True") else "text"
    if attribute.kind == "date":
        return "zoned" if attribute.unit else "date"
    return attribute.unit or "number"


def case(seed, form, has_dates=True):
    """A model, a table, and the table's rows as Python values, where half the missing labels are unseen ones."""
    chance = random.Random(seed)
    schema = hostile_schema(chance, 2 + (seed % 3 == 2), [*PIECES, "A", "É"])
    more = [Attribute("", "nominal", ("False", "True"))]
    more += [Attribute("", "date", unit=BERLIN.key), Attribute("", "numeric", unit="clock")] * has_dates
    own = [attribute for attribute in schema.attributes if has_dates or attribute.kind != "date"]
    # Databases limit a name's length, ignore its case, and may refuse it empty or padded.
    names = [f"{index}{name[:12]}." for index, name in enumerate(hostile_names(chance, 8))]
    attributes = tuple(replace(a, name=name) for a, name in zip([*own, *more], names, strict=False))
    schema = replace(schema, attributes=attributes, target=replace(schema.target, name=f"y{schema.target.name}"))
    data = random_table(chance, schema, N_ROWS)

    def value(attribute, cell):
        kind = kind_of(attribute)
        if kind == "text":
            return attribute.values[cell] if cell >= 0 else chance.choice([None, attribute.values[0] + "unseen"])
        if kind == "boolean":
            return None if cell < 0 else bool(cell)
        if np.isnan(cell) or kind == "number":
            return None if np.isnan(cell) else cell
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=cell * (1000 if kind == "clock" else 1))
        return {"date": moment, "zoned": moment.replace(tzinfo=UTC).astimezone(BERLIN), "clock": moment.time()}[kind]

    columns = [
        [value(a, cell) for cell in column.tolist()] for a, column in zip(attributes, data.columns, strict=False)
    ]
    return random_model(chance, form, schema, data), data, list(zip(*columns, strict=True))


def as_text(value, row):
    """Dates as text, with a T in every other row."""
    if isinstance(value, datetime):
        return value.isoformat("T "[row % 2])
    return value.isoformat() if isinstance(value, time) else value


def typed_model(form, attribute, *conditions):
    schema = Schema((attribute,), Attribute("class", "nominal", ("0", "1")), (0, 1), (0, 1), positive=1)
    rules = [Rule((condition,), 1, (0, 1), (0.0, 1.0), 9000) for condition in conditions]
    return form(schema, (*rules, Rule((), 0, (1, 0), (1.0, 0.0))))


def cuts(*bounds):
    """Every sign against every bound, and the tests for a missing value."""
    ends = [end for bound in bounds for end in (bound, math.nextafter(bound, math.inf))]
    sides = [side for end in ends for side in (Condition(0, low=end), Condition(0, high=end, if_missing=True))]
    return [*sides, Condition.missing(0), Condition.not_missing(0)]


def label_tests(attribute):
    codes = range(len(attribute.values))
    sets = [(code,) for code in codes] + [tuple(codes[1:])]
    return [Condition(0, values=values, if_missing=if_missing) for values in sets for if_missing in (False, True)]


NUMBER = Attribute("x", "numeric", missing=("-99.9",))
DECIMALS = [0.1, 0.7, 1.7, 1.8, 1.800001, 1234567.0, 1e11, -99.9, -0.3]
NEIGHBOURS = [np.nextafter(np.float32(1.8), np.float32(end)) for end in (0, 2)]
NARROW = np.array([*DECIMALS, *NEIGHBOURS], np.float32)
NARROW_CUTS = cuts(0.1, 1.8, 1234568.0, 1e11, -0.3, 0.1000000005)


BOOLEAN_LABELS = [("False", "True"), ("0", "1"), ("TRUE", "FALSE", "unsure")]
NUMBER_LABELS = [("1", "10", "2.5", "0", "12345678"), ("1.0", "010", "2.50", "3+")]
LABEL_NUMBERS = [1.0, 10.0, 2.5, 0.0, 100.0, 12345678.0, None]


MOMENTS = pd.to_datetime(["2024-01-02 23:00", "2024-01-03 00:00", "2024-01-03 08:30", "2024-02-01 00:00", None])
MOMENT_CUTS = [Condition(0, low=moment.timestamp() * 1000) for moment in MOMENTS[1:4]] + [Condition.missing(0)]
HOURS = ["08:30:00", "23:59:59.5", "25:30:00", "100:00:00", None]
SECONDS = [30_600.0, 86_399.5, 91_800.0, 360_000.0, None]


SLOPES = [(40, 80, 5), (0.5, 3, 0.25), (1.1, 2.1, 0.1), (-10, 10, 5), (-50, -10, 10), (0, 0.009, 0.003), (0, 3e9, 1e9)]


def slope_card(attribute, low, high, step):
    card = typed_model(Scorecard, attribute)
    return replace(card, rules=(Rule((), 1, (0, 1), points=3, slope=Slope(0, low, high, step)), *card.rules))


def around(card, dtype):
    """The slope's ends and thresholds, and their neighbours."""
    slope = card.rules[0].slope
    on = np.array([slope.low, *slope.thresholds, 2 * slope.high], dtype)
    return np.concatenate([on, *(np.nextafter(on[on != 0], dtype(end)) for end in (-np.inf, np.inf)), [dtype(-1e-20)]])


def by_period(card):
    """A survival card whose hazards are not proportional, without factors and with them."""
    family = replace(card.family, period_hazards=(0.2, 0.3, 0.1), powers=(1.7, -0.4, 1.0))
    details = tuple((*own[:2], 0.5 + band / 4, 1.0, 2.0) for band, own in enumerate(card.band_details))
    plain = tuple(own[:2] for own in details)
    return [replace(card, fitted_family=family, band_details=own) for own in (plain, details)]
