"""A card and a list for each family, typed so that they hold everything that an export must carry."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np

from pyweka_moea import refit
from pyweka_moea.data.dataset import Attribute, Dataset

N_ROWS = 240
SHOPS = tuple(f"shop {number}" for number in range(40))
ATTRIBUTES = (
    Attribute("age", "numeric"),
    Attribute("ratio", "numeric"),
    Attribute("months", "numeric", missing=("-999",), special=(-7.0, 98.0)),
    Attribute("size", "nominal", ("S", "M", "L", "XL"), ordered=True),
    Attribute("shop", "nominal", SHOPS),
    Attribute("years", "numeric"),
)
CARD = """
+1 for each 5 of age from 40 to 80
+1 for each 0.1 or part of ratio from 0.4 down to -0.3
+2 for each 6 of months from 0 to 24
+2 for each 1 of size from S to XL
+1 for each 20 of age from 20 to 80 AND size = L
-1 for each 2 or part of months from 12 down to 4 AND ratio < 0
+1 for each level of size from L down to S AND age < 30
months = -7:  +3
months >= 30:  +2
months is missing:  -2
shop not in {shop 1, shop 2, shop 3}:  +2
age >= 50 AND ratio < 0.2 AND shop != shop 7:  +4
always:  -10
"""
LIST = """
IF months = 98 THEN {0}
IF months >= 12 AND shop not in {{shop 1, shop 2}} THEN {0}
IF age >= 50 AND size >= M THEN {0}
ELSE {0}
"""
HEADINGS = {
    "classes": ("Points for y = bad:", "Risk of y = bad:", "risk"),
    "normal": ("Number: y", "Number: y", "mean"),
    "poisson": ("Count: y\nExposure: years", "Count: y\nExposure: years", "rate"),
    "cox": (*["Event: y\nTime: years\nHorizons: 0.5, 1"] * 2, "hazard ratio"),
}
WORDING = {"age": "It's <age> & 100%", "ratio": "Money", "size": "Money"}
CASES = [(family, form) for family in HEADINGS for form in ("card", "list")]


def _columns(generator):
    """Values fall on the thresholds, and beside them."""
    ages = generator.choice([*range(15, 95, 5), 44.5, np.nextafter(60, 0)], N_ROWS)
    ratios = generator.choice([*np.round(np.arange(-5, 6) / 10, 1), 0.1 + 0.2, np.nextafter(0.1, 0)], N_ROWS)
    months = generator.choice([-7, 98, 0, 5, 6, 12, 18, 24, 36, np.nan], N_ROWS)
    sizes = generator.integers(0, 4, N_ROWS, np.int32)
    shops = generator.integers(-1, len(SHOPS), N_ROWS, np.int32)
    shops[: len(SHOPS) + 1] = np.arange(-1, len(SHOPS))
    return [ages, ratios, months, sizes, shops, generator.uniform(0.2, 2, N_ROWS)]


def table(family):
    generator = np.random.default_rng(0)
    columns = _columns(generator)
    score = (columns[0] - 55) / 25 - 2 * columns[1] + (columns[3] - 1.5) / 2
    is_high = score + generator.logistic(size=N_ROWS) > 0
    target = Attribute("y", "nominal", ("good", "bad")) if family == "classes" else Attribute("y", "numeric")
    outcomes = {
        "classes": is_high.astype(np.int32),
        "normal": (100 + 20 * score + generator.normal(0, 15, N_ROWS)).clip(60, 140),
        "poisson": generator.poisson(columns[5] * np.exp(score / 2)).astype(float),
        "cox": is_high.astype(float),
    }
    return Dataset("table", (*ATTRIBUTES, target), (*columns, outcomes[family]), np.ones(N_ROWS))


@cache
def typed(family, form):
    card_heading, list_heading, noun = HEADINGS[family]
    return refit(card_heading + CARD if form == "card" else list_heading + LIST.format(noun), table(family))


def new_rows(family):
    """With gaps where training had none, a named code for a gap, and labels that training lacked."""
    generator = np.random.default_rng(1)
    columns = _columns(generator)
    for index, stray in [(0, np.nan), (1, np.nan), (2, -999), (3, -1), (3, 4), (4, len(SHOPS)), (5, np.nan)]:
        columns[index][generator.random(N_ROWS) < 0.1] = stray
    training = table(family)
    attributes = [
        replace(a, values=(*a.values, "new")) if a.is_coded else Attribute(a.name, a.kind) for a in ATTRIBUTES
    ]
    return replace(
        training, attributes=(*attributes, training.class_attribute), columns=(*columns, training.columns[-1])
    )


def records(data):
    """The rows' inputs as plain Python values."""
    columns = [
        [a.values[cell] if cell >= 0 else None for cell in column]
        if a.is_coded
        else [None if np.isnan(cell) else cell for cell in column.tolist()]
        for a, column in zip(data.attributes[:-1], data.columns, strict=False)
    ]
    return list(zip(*columns, strict=True))


def expected_outputs(model, rows):
    """What Python gives, by the names of the exports' outputs."""
    distribution = quietly(model.distribution, rows)
    if model.schema.has_classes:
        outputs = {"probability": distribution[:, model.schema.positive]}
    else:
        outputs = dict(zip(model.family.output_names, distribution.T, strict=True))
    if model.FORM == "scorecard":
        outputs["total"] = quietly(replace(model, rescaling=None).points, rows)
    return outputs | {"predicted": quietly(model.predict, rows)} | quietly(model.explaining_numbers, rows)


@cache
def many_labels(has_gaps, n_lines=6):
    """A card whose lines each leave out 3 labels of 1,000, and rows of which one has a gap and one a new label."""
    shop = Attribute("shop", "nominal", tuple(f"s{number}" for number in range(1000)))
    codes = np.append(np.arange(1000), [-1 if has_gaps else 500] * 3).astype(np.int32)
    attributes = shop, Attribute("x", "numeric"), Attribute("y", "nominal", ("a", "b"))
    data = Dataset("t", attributes, (codes, codes % 10.0, codes % 2), np.ones(len(codes)))
    lines = [f"shop not in {{s{n}, s{n + 100}, s{n + 200}}} AND x >= {n}:  +1" for n in range(n_lines)]
    model = refit("\n".join(["Points for y = b:", *lines]), data).model_
    codes = np.array([-1, 1000, 1, 2, 105, 500, 999], np.int32)
    attributes = replace(shop, values=(*shop.values, "new")), *attributes[1:]
    return model, Dataset("t", attributes, (codes, np.full(len(codes), 9.0), codes % 2), np.ones(len(codes)))


def quietly(function, *arguments, **keywords):
    """Python notes the unseen labels and the gaps."""
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments, **keywords)
