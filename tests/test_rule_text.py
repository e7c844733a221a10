import random

import numpy as np
import pytest
from written_models import hostile_schema, random_condition

from pyweka_moea import InputError
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.families.objectives.labels import Accuracy
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.model import Rule
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.tally import Tally
from pyweka_moea.parsing.reader import read_rules, read_text
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.spelling import spelt

SCHEMA = Schema(
    (
        Attribute("age", "numeric"),
        Attribute("checking", "nominal", ("<0", "0<=X<200", ">=200", "no checking")),
        Attribute("grade", "nominal", ("low", "middle", "high"), ordered=True),
        Attribute("opened on", "date"),
        Attribute("smoker", "nominal", ("False", "True")),
    ),
    Attribute("outcome", "nominal", ("good", "bad", "never")),
    (0, 1),
)


def meaning(premise, schema):
    """Bounds round one ordered label print as that label."""
    attributes = [schema.attributes[condition.attribute] for condition in premise]
    pairs = zip(premise, attributes, strict=True)
    return [(c.attribute, c.codes(a), c.if_missing, c.size(a)) if a.ordered else c for c, a in pairs]


@pytest.mark.parametrize("form", [RuleList, RiskList])
def test_printed_rules_read_back_whatever_their_names_hold(form):
    for seed in range(120):
        chance = random.Random(seed)
        schema = hostile_schema(chance, n_classes := chance.choice([2, 3]))
        premises = [tuple(random_condition(chance, schema) for _ in range(size)) for size in (1, 2, 3, 0)]
        draft = form(schema, tuple(Rule(premise, chance.randrange(n_classes)) for premise in premises))
        tally = Tally(np.arange(1, 4), np.ones((3, n_classes)) + np.arange(n_classes)[::-1])
        model = estimate(draft, tally, Accuracy(np.arange(1.0, n_classes + 1)))
        rules, notes = read_text(str(model), schema, "rules")
        assert [meaning(rule.conditions, schema) for rule in rules] == [meaning(p, schema) for p in premises], model
        assert {rule.form for rule in rules} == {form.FORM}
        assert [rule.label for rule in rules] == (model.decisions if form is RuleList else [None] * 4)
        assert (notes.positive, notes.class_weights) == (schema.positive, tuple(range(1, n_classes + 1)))


@pytest.mark.parametrize(
    "name",
    ["capital-gain", "no checking", "<0", "0<=X<200", ">50K", "it's", "age in years", "65 or older", "n/a (none)", "?"],
)
def test_ordinary_names_print_as_they_are(name):
    assert spelt(name) == name


@pytest.mark.parametrize(
    ("typed", "column", "expected"),
    [
        ("age<26", [25, 26, np.nan], [1, 0, 0]),
        ("age <= 26 OR MISSING", [26, 26.000000000000004, np.nan], [1, 0, 1]),
        ("age > 0", [0, 5e-324], [0, 1]),
        ("26 > age", [25, 26], [1, 0]),
        ("-3 <= age < 2", [-4, -3, 2], [0, 1, 0]),
        ("65>=age> 18", [18, 19, 65, 66], [0, 1, 1, 0]),
        ("age == 3", [2.9, 3, 3.1], [0, 1, 0]),
        ("age ≥ 1e3", [999, 1000], [0, 1]),
        ("checking=<0", [0, 1, -1], [1, 0, 0]),
        ("checking = 0<=X<200", [0, 1], [0, 1]),
        ("checking <> 'no checking'", [0, 3, -1], [1, 0, 0]),
        ("checking NOT IN {<0,>=200}", [0, 1, 2, 3, -1], [0, 1, 0, 1, 0]),
        ("grade > low", [0, 1, 2], [0, 1, 1]),
        ("middle <= grade <= high", [0, 1, 2, -1], [0, 1, 1, 0]),
        ("opened on <= 1970-01-01 00:00:01", [1000.0, 1001.0], [1, 0]),
        ("smoker = TRUE", [0, 1], [0, 1]),
        ("age Is Not Missing", [1, np.nan], [1, 0]),
    ],
)
def test_typed_conditions_mean_what_they_say(typed, column, expected):
    for text in (f"if {typed} then bad  # a comment", typed, f"-2 {typed}"):
        (rule,) = read_rules(text, SCHEMA, "rules")
        assert rule.conditions[0].holds(np.array(column)).tolist() == expected


def test_each_shape_of_line():
    def shapes(text):
        return [(r.line, r.form, len(r.conditions), r.label, r.points) for r in read_rules(text, SCHEMA, "rules")]

    assert shapes("\ufeff# ours\r\n\r\nIf age < 9 and grade = low Then class = bad\r\nelse outcome = good") == [
        (3, "rule list", 2, 1, None),
        (4, "rule list", 0, 0, None),
    ]
    assert shapes("IF age < 9 THEN risk\nELSE IF age < 20 THEN risk 5 %") == [
        (1, "risk list", 1, None, None),
        (2, "risk list", 1, None, None),
    ]
    assert shapes("1. IF (age > 9)\n  AND (grade = low)\n  THEN bad\n2. ELSE good") == [
        (1, "rule list", 2, 1, None),
        (4, "rule list", 0, 0, None),
    ]
    with pytest.raises(InputError, match="line 2"):
        shapes("+1 age > 9  # it's\nAND grade = low")
    text = "+3 age < 9\nage < 20\nIF age < 30 THEN -1 point\n0  age < 40\n2 age < 50\nage < -1: -4 points"
    assert [shape[-1] for shape in shapes(text)] == [3, None, -1, 0, 2, -4]
    assert read_text("Threshold: bad for a recall of 0.9  # policy", SCHEMA, "rules")[1].threshold.aim == (
        "recall",
        0.9,
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("IF agee < 26 THEN bad", "no attribute 'agee'; did you mean 'age'"),
        ("IF 18 <= AGE < 26 THEN bad", "no attribute 'AGE'; did you mean 'age'"),
        ("IF checking = no chequing THEN bad", "did you mean 'no checking'"),
        ("IF checking = <0 or age < 3 THEN bad", "second rule"),
        ("IF age < 26 THEN baad", "did you mean 'bad'"),
        ("IF age < 26 THEN never", "no row of the table has the class 'never'"),
        ("IF age < 26 THEN smoker = True", "not 'smoker'; name it with"),
        ("IF outcome = bad THEN bad", "is the class"),
        ("IF age < 26", "THEN is missing"),
        ("IF age < 2,5 THEN bad", "decimal point"),
        ("IF age < old THEN bad", "'old' is not a number"),
        ("IF age < nan THEN bad", "out of range"),
        ("IF 30 <= age < 20 THEN bad", "no value of 'age'"),
        ("IF age != 3 THEN bad", "is numeric"),
        ("IF checking < >=200 THEN bad", "no order"),
        ("IF opened on < 31/01/2020 THEN bad", "not a date"),
        ("IF checking in {<0, >=200", "closing }"),
        ("IF checking = 'no checking THEN bad", "never closed"),
        ("IF age THEN bad", "not a condition"),
        ("+1.5 age < 26", "whole numbers"),
        ("+1 age < 26", "line 1 is one of a rule list"),
        ("Threshold: bad when its probability is at least 7", "between 0 and 1"),
        ("Class weights: bad -1", "above 0"),
        ("These rules vote: each gives its class one point", "voting rules cannot be read back"),
    ],
)
def test_a_mistake_is_named_by_line(line, words):
    with pytest.raises(InputError, match=r"^rules\.txt, line 3: ") as caught:
        read_rules(f"IF age < 3 THEN good\n\n{line}", SCHEMA, "rules.txt")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "age  under 30:  0\n     30 to 59:  +2\n     60 or more: 5  # it's high",
        "age:\n\tunder 30: 0\n\t30 to under 60: +2\n\t60 or more: +5",
        "age under 30: 0\n30 to 59: 2\nage >= 60: +5",
    ],
)
def test_typed_bins_leave_no_value_out(text):
    column = np.array([29.9, 30, 59, 60, np.nan] + [59.5] * ("age >=" not in text))
    points = sum(rule.points * rule.conditions[0].holds(column) for rule in read_rules(text, SCHEMA, "rules"))
    assert points.tolist() == [0, 2, 2, 5, 0, 2][: len(column)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("age  under 30:  0\n     20 or more:  +2", "overlaps one above it"),
        ("age  under 30:  0\n     3o or more:  +2", "'3o' is not a number"),
        ("\nagee  under 30:  0", "did you mean 'age'"),
        ("grade  low:  0\n   hihg:  +2", "did you mean 'high'"),
        ("\n+1 for each 7 of age from 40 to 80", "reach its end exactly"),
        ("\n+1 for each 5 of age from 80 to 40", "lower value to a higher"),
        ("\n+1 for each 1 of checking from <0 to >=200", "no order"),
        ("\n+1 for each 5 of age", "a slope reads"),
        ("\nShrinkage: 0", "between 0.01 and 100"),
    ],
)
def test_a_mistake_in_bins_or_a_slope_is_named_by_line(text, words):
    with pytest.raises(InputError, match=f"^rules, line 2: .*{words}"):
        read_rules(text, SCHEMA, "rules")


def test_nothing_follows_else():
    with pytest.raises(InputError, match="line 2: no row can reach"):
        read_rules("ELSE good\nIF age < 3 THEN bad", SCHEMA, "rules")
