"""Random tables with hostile names, and random rules over them."""

import random

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.families.objectives.labels import Accuracy
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.models.estimate import estimate, with_profiles
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Rule
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.tally import Tally
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope

FORMS = (RuleList, RiskList, Scorecard, VotingRules)
PIECES = [
    *["a", "b", "3", "-2", "+1", "0.5", "x", "é漢", "R1:", "class", "true", "each", "risk", "5 %", "points"],
    *[
        "and",
        "AND",
        "or",
        "missing",
        "is",
        "not",
        "in",
        "THEN",
        "if",
        "ELSE",
        "(covers 3",
        "(no rows)",
        "3 rows",
        "missing)",
    ],
    *["<", "<=", "=", "!=", ">=", "≤", "!", "{", "}", ",", "(", ")", "#", "%", "'", '"', "\\", "\\n", ".", ";", "--"],
    *[" ", " ", " ", " ", " ", " ", " ", " ", "\t", "\n", "\r", "\xa0", "\u2028", "</script>", "&amp;", "`"],
    *[" when its probability is at least 1", " for a cost of 2", "Threshold: ", "Class weights: "],
]


def hostile_names(chance: random.Random, count, pieces=PIECES):
    names = {}
    while len(names) < count:
        names[chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(0, 4)))] = None
    return tuple(names)


def hostile_schema(chance, n_classes, pieces=PIECES):
    names = hostile_names(chance, 6, pieces)
    attributes = (
        Attribute(names[0], "numeric"),
        Attribute(names[1], "date"),
        Attribute(names[2], "nominal", hostile_names(chance, 2, pieces)),
        Attribute(names[3], "nominal", hostile_names(chance, 5, pieces)),
        Attribute(names[4], "nominal", hostile_names(chance, 4, pieces), ordered=True),
    )
    target = Attribute(names[5], "nominal", hostile_names(chance, n_classes, pieces))
    return Schema(attributes, target, tuple(range(n_classes)), positive=0 if n_classes == 2 else None)


def grid(attribute):
    """Values for both rows and bounds, so that rows fall on the thresholds."""
    if attribute.is_coded:
        return list(range(len(attribute.values)))
    if attribute.unit == "clock":
        return [0.0, 1.0, 30_600.0, 30_600.5, 43_200.0, 86_399.0]
    if attribute.kind == "date":
        return [1_700_006_400_000.0 + step for step in (-86_400_000, -1, 0, 1, 1000, 30_600_000, 86_400_000)]
    return [-3.0, -1e-7, 0.0, 0.1, 0.1 + 0.2, 2.5, 26.0, 1e22]


def random_condition(chance, schema):
    index = chance.randrange(len(schema.attributes))
    attribute, or_missing = schema.attributes[index], chance.random() < 0.25
    if chance.random() < 0.15:
        return chance.choice([Condition.missing, Condition.not_missing])(index)
    values = grid(attribute)
    if attribute.is_coded and not attribute.ordered:
        codes = sorted(chance.sample(values, chance.randint(1, len(values) - 1)))
        return Condition(index, values=tuple(codes), if_missing=or_missing)
    low, high = sorted(map(float, chance.sample(values[1:], 2)))
    return Condition(index, *chance.choice([(low, None), (None, high), (low, high)]), if_missing=or_missing)


def random_slope_line(chance, schema):
    index = chance.choice([i for i, a in enumerate(schema.attributes) if a.ordered or not a.is_coded])
    attribute = schema.attributes[index]
    if attribute.is_coded:
        slope = Slope(index, 0.0, len(attribute.values) - 1.0, 1.0)
    elif attribute.kind == "date":
        slope = Slope(index, grid(attribute)[0], grid(attribute)[-1], 43_200_000.0)
    else:
        slope = Slope(index, 0.0, 43_200.0, 1800.0) if attribute.unit else Slope(index, -0.1, 0.4, 0.1)
    conditions = tuple(random_condition(chance, schema) for _ in range(chance.randint(0, 1)))
    return Rule(conditions, chance.choice(schema.seen), points=chance.choice([-1, 1, 2]), slope=slope)


def random_columns(chance, schema, n_rows):
    return tuple(
        np.array(chance.choices([*grid(a), -1 if a.is_coded else np.nan], k=n_rows), a.dtype) for a in schema.attributes
    )


def random_table(chance, schema, n_rows):
    """The class leans on the first attribute, so that points have something to count towards."""
    columns = random_columns(chance, schema, n_rows)
    noise = np.array(chance.choices(schema.seen, k=n_rows))
    labels = np.where((columns[0] > 0) & (np.arange(n_rows) % 2 == 0), 0, noise).astype(np.int32)
    return Dataset("table", (*schema.attributes, schema.target), (*columns, labels), np.ones(n_rows))


def random_model(chance, form, schema, data, class_weights=None):
    """Random rules, counted on the table. Half of those with two classes have a threshold."""
    sizes = [chance.randint(1, 2) for _ in range(5)] + [0] * (form is not VotingRules)
    rules = [
        Rule(tuple(random_condition(chance, schema) for _ in range(size)), chance.choice(schema.seen), points=points)
        for size, points in zip(sizes, chance.choices([-3, -1, 1, 2, 5], k=6), strict=False)
    ]
    if form is Scorecard:
        rules.insert(0, Rule((Condition(0, low=0.1),), 0, points=6))
        rules += [random_slope_line(chance, schema) for _ in range(chance.choice([0, 0, 1, 2]))]
    draft = (new_card if form is Scorecard else form)(
        schema, tuple(rules), **({"sharpness": chance.choice([1.0, None])} if form is VotingRules else {})
    )
    tally = Tally.of(draft.keys(*draft.columns(data)), data.columns[-1], data.weights, len(schema.seen))
    objective = Accuracy if form in (RuleList, VotingRules) else LogLoss
    model = estimate(draft, tally, objective(np.array(class_weights or [1.0] * len(schema.seen))))
    front = Front(with_profiles([model], data, tally.outcomes), 0, {})
    if len(schema.seen) == 2 and front.model_.has_probabilities and chance.random() < 0.5:
        aim = chance.choice([{"recall": 0.7}, {"cost": 1.3}, {"probability": 0.45}])
        front.choose_threshold(**aim, positive=chance.choice(schema.class_names))
    return front.model_
