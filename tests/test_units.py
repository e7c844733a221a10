"""Thresholds in their own units and zones."""

import numpy as np
import pandas as pd
import pytest

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import check_unit, iso_text, value_of, value_text


def instant(text):
    return pd.Timestamp(text).value / 1e6


SPELLINGS = [
    ("numeric", "", 2.5, "2.5", "2.5"),
    ("numeric", "clock", 43_200, "12:00", "12:00:00"),
    ("numeric", "clock", 90_605.25, "25:10:05.25", "25:10:05.25"),
    ("numeric", "duration", 5400, "1h30min", "5400"),
    ("numeric", "duration", -86_400.5, "-1d0.5s", "-86400.5"),
    ("date", "", instant("2024-03-12 08:30"), "2024-03-12 08:30:00", "2024-03-12 08:30:00"),
    ("date", "quarter", instant("2024-04-01"), "2024Q2", "2024-04-01"),
    ("date", "month", instant("2024-04-01"), "2024-04", "2024-04-01"),
    ("date", "+09:00", instant("2024-03-12T00:00+09:00"), "2024-03-12 +09:00", "2024-03-12 00:00:00+09:00"),
    ("date", "Europe/Berlin", instant("2024-06-30T22:00Z"), "2024-07-01 Europe/Berlin", "2024-07-01 00:00:00+02:00"),
    ("date", "Europe/Berlin", instant("2024-10-27T01:30Z"), "2024-10-27 01:30:00 UTC", "2024-10-27 02:30:00+01:00"),
]


@pytest.mark.parametrize(("kind", "unit", "value", "text", "iso"), SPELLINGS)
def test_a_value_is_spelt_in_its_unit(kind, unit, value, text, iso):
    attribute = Attribute("x", kind, unit=unit)
    check_unit(attribute)
    assert (value_text(attribute, value), iso_text(attribute, value)) == (text, iso)
    assert value_of(attribute, text) == value_of(attribute, iso) == value


@pytest.mark.parametrize(("kind", "unit"), sorted({row[:2] for row in SPELLINGS}))
def test_any_value_reads_back_exactly(kind, unit):
    attribute, generator = Attribute("x", kind, unit=unit), np.random.default_rng(0)
    values = generator.normal(size=300) * 10.0 ** generator.integers(-6, 16, 300)
    for value in values.round() if kind == "date" else values:
        assert value_of(attribute, value_text(attribute, value)) == value


def test_what_is_not_a_value_or_a_unit_is_refused():
    with pytest.raises(ValueError, match="'noon' is not a time such as 08:30"):
        value_of(Attribute("x", "numeric", unit="clock"), "noon")
    for kind, unit in (("date", "Mars/Olympus"), ("date", "../x"), ("numeric", "month"), ("nominal", "clock")):
        with pytest.raises(ValueError):
            check_unit(Attribute("x", kind, unit=unit))
