"""What users wrote and stored with earlier releases. Each release made these fixtures: never regenerate them."""

import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import FIXTURES, arff, mixed_table
from sklearn.base import clone

from pyweka_moea import load, load_model, load_results, refit
from pyweka_moea.models.storage import loads

RELEASE = FIXTURES / "release-0.1.1"
EXPECTED = json.loads((RELEASE / "predictions.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_pickle_predicts_as_it_did(name):
    (X, _), expected = mixed_table(9, 40), EXPECTED[name]
    opened = pickle.loads((RELEASE / f"{name}.pickle").read_bytes())
    for fitted in (opened, pickle.loads(pickle.dumps(opened))):
        assert fitted.predict(X).tolist() == expected["labels"]
        np.testing.assert_allclose(fitted.predict_proba(X), expected["probabilities"], atol=1e-8)
        assert [[model.n_rules, model.n_conditions] for model in fitted.front_] == expected["sizes"]
        assert len(fitted.hypervolume_) == expected["generations"]
        for model in fitted.front_:
            assert all(model.schema.attributes[index].name in str(model) for index in model.used_attributes)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "front"])
def test_a_pickled_estimator_keeps_its_parameters_and_fits_again(name):
    opened = pickle.loads((RELEASE / f"{name}.pickle").read_bytes())
    assert EXPECTED[name]["parameters"].items() <= opened.get_params().items()
    X, y = mixed_table(0)
    assert clone(opened).fit(X, y == "keep").score(X, y == "keep") > 0.6


SECOND = FIXTURES / "release-0.2.0"
SECOND_EXPECTED = json.loads((SECOND / "predictions.json").read_text())


@pytest.mark.parametrize("name", SECOND_EXPECTED)
def test_a_pickled_front_and_its_printed_text_predict_as_they_did(name):
    expected = SECOND_EXPECTED[name]
    table = load(arff(expected["data"]))
    rows = table.take(slice(None, None, expected["step"]))
    opened = [pickle.loads((SECOND / f"{name}.pickle").read_bytes()), refit(SECOND / f"{name}.txt", table)]
    opened += [load_model(FIXTURES / "formats" / "class-card-2.json")] * (name == "class-card")
    for front in opened:
        assert front.predict(rows).tolist() == expected["labels"]
        np.testing.assert_allclose(front.predict_proba(rows), expected["probabilities"], atol=1e-5)
        assert refit(str(front), table).predict(rows).tolist() == expected["labels"]


THIRD = FIXTURES / "release-0.3.0"
THIRD_EXPECTED = json.loads((THIRD / "predictions.json").read_text())


@pytest.mark.parametrize("name", THIRD_EXPECTED)
def test_a_model_of_each_family_predicts_as_it_did_from_file_pickle_and_print(name):
    expected = THIRD_EXPECTED[name]
    table = load(arff(expected["data"]))
    rows = table.take(slice(None, None, expected["step"]))
    stored = load_model(THIRD / f"{name}.json")
    for front in (stored, pickle.loads((THIRD / f"{name}.pickle").read_bytes()), loads(stored.json_text(), name)):
        np.testing.assert_allclose(front.model_.distribution(rows), expected["outputs"], atol=1e-7)
    printed = refit(THIRD / f"{name}.txt", table).model_
    assert printed.n_conditions == stored.model_.n_conditions
    np.testing.assert_allclose(printed.distribution(rows), expected["outputs"], rtol=0.05, atol=0.02)


def test_a_pickled_regressor_predicts_as_it_did():
    X, _ = load(arff("auto-mpg")).to_pandas()
    expected = THIRD_EXPECTED["number-card"]
    opened = pickle.loads((THIRD / "regressor.pickle").read_bytes())
    np.testing.assert_allclose(opened.predict(X[:: expected["step"]]), np.array(expected["outputs"])[:, 0])
    assert clone(opened).get_params()["max_conditions"] == 10


@pytest.mark.parametrize("name", ["card", "number-card", "number-list"])
def test_a_weka_model_predicts_as_it_did(name):
    from pyweka_moea.weka.jvm import java

    expected = THIRD_EXPECTED[name]
    classifier = java("weka.core.SerializationHelper").read(str(THIRD / f"{name}.model"))
    instances = java("weka.core.Instances")(java("java.io.FileReader")(str(arff(expected["data"]))))
    instances.setClassIndex(instances.numAttributes() - 1)
    outputs = np.array([classifier.distributionForInstance(row) for row in list(instances)[:: expected["step"]]])
    np.testing.assert_allclose(outputs, np.array(expected["outputs"])[:, : outputs.shape[1]], atol=1e-7)


def test_results_and_their_store_open(tmp_path):
    for name in ("results.arff", "results.arff.store"):
        shutil.copy(THIRD / name, tmp_path)
    load_results(tmp_path / "results.arff").report(tmp_path / "report.txt", table="conditions")
    assert "4.0 ± 0.0" in (tmp_path / "report.txt").read_text(encoding="utf-8")
