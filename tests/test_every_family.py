"""Every registered family, as a card and as a list, through all that a model can do."""

import sqlite3
from functools import cache

import numpy as np
import pytest
from truths.harness import SCENARIOS

from pyweka_moea import check, load_model, refit
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.learners.registry import learn, parse_learner
from pyweka_moea.metrics.names import describe

CASES = [(family, form) for family in FAMILIES for form in ("scorecard", "risklist")]
every_case = pytest.mark.parametrize(("family", "form"), CASES)


@cache
def table_of(family):
    return SCENARIOS["plain"].table(family, 500, np.random.default_rng(1), is_training=True)


@cache
def fitted(family, form, **options):
    table = table_of(family)
    options = {"validation": 2, "max_conditions": 6, "effort": 0.3, "n_jobs": 1} | table.options | options
    if "monotone" in options:
        options["monotone"] = dict([options["monotone"]])
    return learn(table.dataset(), parse_learner(form, **options))


def outputs_by_name(model):
    """SQL's arguments and PMML's field for each column of `distribution`."""
    if model.schema.has_classes:
        return [({"output": "probability", "of": name}, f"probability_{name}") for name in model.schema.class_names]
    return [({"output": name}, name.replace("predicted", "predicted_y")) for name in model.family.output_names]


@every_case
def test_it_prints_refits_saves_and_is_checked(family, form, tmp_path):
    front, data = fitted(family, form), table_of(family).dataset()
    model = front.model_
    assert model.schema.family == family
    assert model.n_conditions > 1
    np.testing.assert_allclose(refit(str(front), data).model_.distribution(data), model.distribution(data), atol=1e-6)
    front.save(tmp_path / "m.json")
    opened = load_model(tmp_path / "m.json")
    assert opened.front_ == front.front_
    np.testing.assert_allclose(refit(opened, data).model_.distribution(data), model.distribution(data), atol=1e-6)
    assert len(model.explain(data)) == len(data)
    assert len(model.to_frame()) > 1

    new = SCENARIOS["plain"].table(family, 1000, np.random.default_rng(2)).dataset()
    checked = check(opened, new)
    leading = model.schema.reporting.leading
    assert front.held_out_[f"{leading}_low"] < checked.figures[f"{leading}_high"]
    assert "does not hold" not in str(checked)
    checked.save(tmp_path / "card.html")


@every_case
def test_monotone_holds_in_either_direction(family, form):
    X = table_of(family).X
    for direction in (1, -1):
        model = fitted(family, form, monotone=("dose", direction), validation=0).front_[-1]
        low, high = (model.distribution(X.assign(dose=dose)) for dose in (-2.0, 2.0))
        rises = (high - low)[:, -1 if model.schema.has_classes else 0]
        assert (direction * rises >= 0).all()
        assert (rises > 0).any() == (direction == 1)


@every_case
def test_sql_gives_the_same_outputs(family, form):
    model, X = fitted(family, form).model_, table_of(family).X
    with sqlite3.connect(":memory:") as database:
        database.create_function("EXP", 1, np.exp)
        X.to_sql("t", database)

        def column(**options):
            return [row[0] for row in database.execute(f"SELECT {model.to_sql(**options)} FROM t")]

        columns = [column(**options) for options, _ in outputs_by_name(model)]
        np.testing.assert_allclose(np.transpose(columns), model.distribution(X), atol=1e-9)
        assert column() == pytest.approx(model.predict(X).tolist())


@pytest.mark.slow
@every_case
def test_pmml_gives_the_same_outputs(family, form):
    from pypmml import Model

    model, X = fitted(family, form).model_, table_of(family).X[:60]
    scored = Model.fromString(model.to_pmml()).predict(X)
    np.testing.assert_allclose(scored[[name for _, name in outputs_by_name(model)]], model.distribution(X), atol=1e-6)
    assert scored["predicted_y"].tolist() == pytest.approx(model.predict(X).tolist())


@pytest.mark.slow
@pytest.mark.parametrize(("family", "form"), [case for case in CASES if "time" not in FAMILIES[case[0]].TAKES])
def test_java_gives_the_same_outputs(family, form):
    from pyweka_moea.weka.classifiers import java_classifier
    from pyweka_moea.weka.instances import to_instances
    from pyweka_moea.weka.messages import model_reply

    model, data = fitted(family, form).model_, table_of(family).dataset().take(slice(60))
    classifier = java_classifier(form)
    classifier.install(model_reply(model, data.class_index))
    outputs = [classifier.distributionForInstance(row) for row in to_instances(data)]
    expected = model.distribution(data) if model.schema.has_classes else model.predict(data)[:, None]
    np.testing.assert_allclose(outputs, expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_it_is_evaluated(family, cli, tmp_path):
    table = table_of(family)
    table.X.assign(**table.y).to_csv(tmp_path / "t.csv", index=False)
    flags = [f"--{name.removesuffix('s')}={np.ravel(value)[0]}" for name, value in table.options.items()]
    if family == "ordinal":
        flags += ["--order", "y=" + ",".join(table.y["y"].categories)]
    learners = ["-l", "scorecard --validation 0 --max-conditions 4"]
    ran = cli("evaluate", tmp_path / "t.csv", "--family", family, *flags, *learners, "--on", "cv:2")
    reporting = fitted(family, "scorecard").model_.schema.reporting
    assert ran.status == 0, ran.err
    assert " ".join(reporting.legend.split()) in " ".join(ran.out.split())
    assert (describe(reporting.leading).brief or describe(reporting.leading).title) in ran.out
