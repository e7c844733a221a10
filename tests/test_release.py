"""What users wrote and stored with earlier releases. Each release made these fixtures: never regenerate them."""

import json
import pickle

import numpy as np
import pytest
from helpers import FIXTURES, arff, mixed_table
from sklearn.base import clone

from pyweka_moea import load, load_model, refit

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
