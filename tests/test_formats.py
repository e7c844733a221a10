"""Files stored by a release must always open. Never regenerate these fixtures: add new ones beside them."""

import json
import pickle
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, arff

from pyweka_moea import InputError, InputWarning, load, load_model, load_results, refit
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.models.document import AttributeEntry
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java

STORED = FIXTURES / "formats"
MODELS = [(name, "diabetes") for name in ("rule-list-1", "risk-list-2", "scorecard-2")]
MODELS += [(name, "breast-cancer") for name in ("voting-1", "rule-list-2", "voting-2")]


@pytest.mark.parametrize(("name", "data"), MODELS)
def test_a_stored_model_opens_whole(tmp_path, name, data):
    front, table = load_model(STORED / f"{name}.json"), load(arff(data))
    truth = np.array(table.class_attribute.values)[table.columns[-1]]
    assert len(front.front_) > 1
    assert not any(model.is_stale for model in front.front_)
    for model in front.front_:
        assert np.mean(model.predict(table) == truth) == pytest.approx(model.training_accuracy)
    front.save(tmp_path / "again.json")
    assert load_model(tmp_path / "again.json") == front
    in_weka = java("weka.core.SerializationHelper").read(str(STORED / f"{name}.model"))
    predicted = [table.class_attribute.values[int(in_weka.classifyInstance(row))] for row in to_instances(table)]
    assert predicted == list(front.predict(table))


@pytest.mark.parametrize("name", ["card-3", "number-3", "count-3", "survival-3"])
def test_a_stored_model_of_any_family_gives_what_it_gave(name):
    front, expected = load_model(STORED / f"{name}.json"), json.loads((STORED / "outputs-3.json").read_text())[name]
    assert front.held_out_ and not any(model.is_stale for model in front.front_)
    outputs = front.model_.distribution(load(arff(expected["data"])).take(slice(5)))
    np.testing.assert_allclose(outputs, expected["outputs"])


def test_a_stored_threshold_and_pickle_open_whole():
    X, y = load(arff("diabetes")).to_pandas()
    model = load_model(STORED / "threshold-2.json").model_
    assert np.mean(model.predict(X[y == "tested_positive"]) == "tested_positive") == pytest.approx(
        model.threshold.recall
    )
    assert model.threshold.recall >= 0.9
    opened = pickle.loads((STORED / "scorecard-2.pickle").read_bytes())
    np.testing.assert_array_equal(opened.predict_proba(X), load_model(STORED / "scorecard-2.json").predict_proba(X))


def test_an_edited_file_prints_with_no_old_figures_and_predicts_only_after_a_refit(tmp_path):
    document = json.loads((STORED / "risk-list-2.json").read_text())
    (tmp_path / "m.json").write_text(json.dumps(document, indent=3, sort_keys=True))
    assert not load_model(tmp_path / "m.json").model_.is_stale
    condition = document["front"][document["chosen"]]["rules"][0]["if"][0]
    condition["below" if "below" in condition else "at_least"] += 7
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.warns(InputWarning, match="changed by hand"):
        front = load_model(tmp_path / "m.json")
    front.save(tmp_path / "again.json")
    table = load(arff("diabetes"))
    assert len(refit(tmp_path / "again.json", table).predict(table)) == len(table)
    for opened in (front, load_model(tmp_path / "again.json")):
        assert " of " not in str(opened.model_).partition("R1")[2]
        assert "%" not in str(opened.model_) and "unknown" in opened.table()
        for use in (opened.predict, opened.predict_proba, opened.explain):
            with pytest.raises(InputError, match="changed by hand.*refit"):
                use(table)
        for export in (opened.model_.to_pmml, lambda model=opened.model_: model.to_sql(dialect="sqlite")):
            with pytest.raises(InputError, match="changed by hand.*refit"):
                export()
        assert opened.model_.to_frame()[["covered", "wrong", "rate"]].isna().all(axis=None)
    assert "unsealed" in str(load_model(STORED / "rule-list-1.json"))


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"bellow": 3}, "unknown field `bellow`"),
        ({"or_missing": "false"}, "Expected `bool`"),
        ({"below": "3"}, "not a number"),
    ],
)
def test_an_unknown_key_or_a_wrong_type_is_an_error(tmp_path, entries, words):
    document = json.loads((STORED / "risk-list-2.json").read_text())
    document["front"][1]["rules"][0]["if"][0] |= entries
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"m.json: .*{words}"):
        load_model(tmp_path / "m.json")


def test_a_file_holds_all_that_an_attribute_has():
    assert {field.name for field in fields(Attribute) if field.compare} | {"profile"} == set(
        AttributeEntry.__struct_fields__
    )


def test_a_set_of_nearly_all_labels_is_stored_as_the_few_that_it_lacks(tmp_path):
    X = pd.DataFrame({"code": [f"c{number}" for number in range(1000)] * 2})
    front = refit("IF code not in {c1, c2, c3} THEN no\nELSE yes", X, np.where(X.code.isin(["c1", "c2"]), "yes", "no"))
    front.save(tmp_path / "m.json")
    (condition,) = json.loads(front.json_text())["front"][0]["rules"][0]["if"]
    assert condition == {"attribute": "code", "none_of": ["c1", "c2", "c3"]}
    assert load_model(tmp_path / "m.json") == front


def test_a_sharpness_that_would_overflow_is_refused(tmp_path):
    document = json.loads((STORED / "voting-1.json").read_text())
    document["front"][0]["sharpness"] = 1.7e308
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"m.json.*< 1e\+100.*sharpness"):
        load_model(tmp_path / "m.json")


def test_stored_results_open_whole():
    results = load_results(STORED / "results-1.arff")
    assert (len(results.to_pandas()), len(results.models), len(results.fronts)) == (24, 8, 4)
    assert len(results.fronts["iris", "enora --generations 50"].hypervolume_) == 51


def test_a_newer_file_is_refused_by_name(tmp_path):
    document = json.loads((STORED / "voting-1.json").read_text()) | {"format_version": 99}
    (tmp_path / "new.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="new.json: model format 99 is newer"):
        load_model(tmp_path / "new.json")
    shutil.copy(STORED / "results-1.arff", tmp_path / "r.arff")
    with closing(sqlite3.connect(shutil.copy(STORED / "results-1.arff.store", tmp_path / "r.arff.store"))) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="r.arff.store: store format 99 is newer"):
        load_results(tmp_path / "r.arff")
    (tmp_path / "r.arff.store").write_text("not a database, though long enough to be taken for one")
    with pytest.raises(InputError, match="r.arff.store: the result store is damaged"):
        load_results(tmp_path / "r.arff")


@pytest.mark.parametrize(("name", "data"), MODELS)
def test_a_damaged_model_is_refused_or_still_works(tmp_path, name, data):
    text, generator, refused = (STORED / f"{name}.json").read_text(), np.random.default_rng(0), 0
    table, path = load(arff(data)).take(slice(5)), tmp_path / "m.json"
    for _ in range(400):
        holder = document = json.loads(text)
        while True:
            key = generator.choice(list(holder)) if isinstance(holder, dict) else generator.integers(len(holder))
            if not (isinstance(holder[key], dict | list) and holder[key]) or generator.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = [None, -1, "x", [], {}, 1e400, [[]]][generator.integers(7)]
        path.write_text(json.dumps(document))
        try:
            front = load_model(path)
        except InputError as error:
            assert "m.json" in str(error)
            refused += 1
        else:
            assert str(front)
            with suppress(InputError):
                assert len(front.predict(table)) == 5
    assert refused > 150


def with_class_weights(path, *weights):
    document = json.loads((STORED / "rule-list-1.json").read_text())
    document["options"]["class_weight"] = dict(zip(document["class"]["values"], weights, strict=True))
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("given", "kept"),
    [((3, 1), (3, 1)), ((4e305, 1e305), (1, 0.25)), ((1, 1e-200), (1, 1e-99)), ((1e305, 1), (1, 1e-99))],
)
def test_version_1_with_any_class_weights_can_be_saved_and_opened_again(tmp_path, given, kept):
    front = load_model(with_class_weights(tmp_path / "old.json", *given))
    assert front.model_.class_weights == kept
    front.save(tmp_path / "again.json")
    assert load_model(tmp_path / "again.json") == front


@pytest.mark.parametrize("weight", [0, -1])
def test_version_1_with_a_class_weight_that_it_never_took_is_damaged(tmp_path, weight):
    with pytest.raises(InputError, match="a class weight is out of range"):
        load_model(with_class_weights(tmp_path / "old.json", weight, 1))


def test_a_card_that_claims_version_1_is_damaged_if_migrating_would_turn_it_round(tmp_path):
    X, y = load(arff("diabetes")).to_pandas()
    refit("Points for class = tested_negative:\n+2 plas < 128", X, y).save(path := tmp_path / "card.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 1}))
    with pytest.raises(InputError, match="do not count towards the positive class"):
        load_model(path)
