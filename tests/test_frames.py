"""Frames and arrays as they come from pandas, polars, Arrow and SciPy."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
import scipy.sparse
import sklearn
from helpers import QUICK, dataset

from pyweka_moea import InputError, InputWarning
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.matching import label_codes
from pyweka_moea.data.thresholds import as_typed
from pyweka_moea.data.units import value_text
from pyweka_moea.encoding.training import prepare
from pyweka_moea.formats.frames import from_table

learner = QUICK["hider"]
STEPS = np.arange(24)
LATE = pd.Series(np.where(STEPS >= 12, "late", "early"), name="y")
ORDERED = {
    "decimals": ([decimal.Decimal(int(step)) / 10 for step in STEPS], "1.2"),
    "times": ([datetime.time(step) for step in STEPS], "12:00"),
    "durations": (pd.to_timedelta(STEPS * 7.5, unit="min"), "1h30min"),
    "months": (pd.period_range("2023-03", periods=24, freq="M"), "2024-03"),
    "quarters": (pd.period_range("2021Q2", periods=24, freq="Q"), "2024Q2"),
    "days": ([datetime.date(2024, 3, 1 + step) for step in STEPS], "2024-03-13"),
    "an offset": (pd.date_range("2024-03-01T00:00+09:00", periods=24), "2024-03-13 +09:00"),
    "clocks going back": (pd.date_range("2024-10-16", periods=24, tz="Europe/Berlin"), "2024-10-28 Europe/Berlin"),
    "Arrow's times": (pd.array([datetime.time(s) for s in STEPS], pd.ArrowDtype(pyarrow.time64("us"))), "12:00"),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_things_get_a_threshold_in_their_own_unit(kind):
    cells, text = ORDERED[kind]
    data = dataset(pd.DataFrame({"x": cells}).reindex(range(25)), LATE.reindex(range(25), fill_value="late"))
    training = prepare(data, "fine")
    assert [value_text(data.attributes[0], edge) for edge in training.features[0].edges[1:-1]] == [text]
    again = from_table(data.to_pandas()[0])
    assert again.attributes[0] == data.attributes[0]
    np.testing.assert_array_equal(again.columns[0], data.columns[0])


def test_an_ordered_categorical_is_cut_in_its_order():
    sizes = pd.Categorical.from_codes(STEPS // 4, ["XS", "S", "M", "L", "XL", "XXL"], ordered=True)
    fitted = learner().fit(pd.DataFrame({"size": sizes}), LATE)
    assert "size <= M" in str(fitted.model_) or "size >= L" in str(fitted.model_)
    assert fitted.predict(pd.DataFrame({"size": ["XXL", "S"]})).tolist() == ["late", "early"]


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_other_frames_keep_their_names_and_types(library):
    module = pytest.importorskip(library)
    make = getattr(module, "table", None) or module.DataFrame
    columns = {"soil": ["clay", None] * 12, "at": ORDERED["times"][0], "n": [None, 1] * 12}
    fitted = learner().fit(make(columns), make({"fate": LATE.tolist()})["fate"])
    assert fitted.feature_names_in_.tolist() == ["soil", "at", "n"]
    assert from_table(make(columns)).attributes == from_table(pd.DataFrame(columns)).attributes
    assert fitted.predict(make(dict(reversed(columns.items())))).tolist() == LATE.tolist()


def test_float32_gets_the_answers_of_float64():
    X = pd.DataFrame({"x": (STEPS + 6) / 10})
    narrow = X.astype(np.float32)
    assert float(narrow["x"][12]) < X["x"][12] == 1.8
    for rows in (narrow, X.astype("Float32"), narrow.to_numpy(), pyarrow.table(narrow)):
        assert learner().fit(X, LATE).predict(rows).tolist() == LATE.tolist()
    for rows in (X, narrow, narrow.astype(np.float64)):
        assert learner().fit(narrow, LATE).predict(rows).tolist() == LATE.tolist()
    numbers = (np.random.default_rng(0).integers(-(10**6), 10**6, 2000) / 10.0 ** (np.arange(2000) % 12)).astype("f4")
    np.testing.assert_array_equal(as_typed(numbers), numbers.astype(str).astype(float))


def test_sparse_matrices_a_cut_class_and_unlabelled_rows():
    X, y = np.column_stack([STEPS % 2, STEPS // 4]), pd.cut(pd.Series(STEPS), [-1, 11, 30])
    fitted = learner().fit(scipy.sparse.csr_array(X), y)
    assert str(fitted.model_) == str(learner().fit(X, y).model_)
    assert fitted.predict(scipy.sparse.coo_matrix(X)).tolist() == y.astype(str).tolist()
    with pytest.warns(InputWarning, match="rows with no class are not scored: 12"):
        assert fitted.score(X, y.mask(STEPS % 2 == 0)) == 1
    with pytest.raises(InputError, match="no row has both a class"):
        fitted.score(X, [None] * 24)


def test_class_weight_takes_what_scikit_learns_does():
    data = dataset(pd.DataFrame({"x": STEPS}), LATE == "late")

    def ratio(choice):
        first, second = prepare(data, "mdl", class_weight=choice).class_weights
        return second / first

    assert ratio({"0": 1, "1": 3}) == ratio({"False": 1, "True": 3, "absent": 9}) == pytest.approx(3)
    assert ratio({"1": 0}) == pytest.approx(0, abs=1e-8)
    with pytest.raises(InputError, match="did you mean 'True'"):
        ratio({"Tru": 2})


def test_a_class_of_weight_zero_is_not_predicted():
    X = pd.DataFrame({"x": STEPS / 2})
    assert QUICK["rulelist"](class_weight={0: 0, 1: 3}).fit(X, STEPS >= 12).predict(X).all()


def test_labels_match_only_through_what_a_format_changes():
    known = Attribute("code", "nominal", ("250.1", "1", "false", "007", "é"))
    assert label_codes(["250.10", "1.0", "TRUE", "0", "7", "e\u0301"], known) == [-1, 1, 1, 2, -1, 4]


def test_a_label_that_training_lacked_earns_a_note_and_booleans_match_numbers():
    fitted = learner().fit(pd.DataFrame({"balance": ["<0", ">=0"] * 12}), ["bad", "good"] * 12)
    with pytest.warns(InputWarning, match=r"'balance' has values that training lacked, such as '< 0'.*\(1 of 2 rows"):
        fitted.predict(pd.DataFrame({"balance": [">=0", "< 0"]}))
    flags = pd.DataFrame({"flag": STEPS >= 12})
    for train, test in ((flags, flags.astype(int)), (flags.astype(int), flags)):
        assert learner().fit(train, LATE).predict(test).tolist() == LATE.tolist()


def test_prediction_reads_only_the_columns_that_the_model_uses():
    X = pd.DataFrame({"unused": 0.0, "x": STEPS / 2})
    assert learner().fit(X, LATE).predict(X.assign(unused=[{}] * 24)).tolist() == LATE.tolist()


def test_a_repeated_name_is_renamed_with_a_note():
    X = pd.DataFrame(np.column_stack([STEPS % 2, STEPS % 3, STEPS / 2]), columns=["a", "a_2", "a"])
    with pytest.warns(InputWarning, match="two columns are named 'a'; the second is renamed 'a_3'"):
        assert learner().fit(X, LATE).predict(X).tolist() == LATE.tolist()


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_vast_weights_are_scaled_with_a_note():
    X = pd.DataFrame({"x": STEPS / 2})
    with pytest.warns(InputWarning, match="weights are too large"):
        fitted = learner().fit(X, LATE, np.full(24, 1e308))
    np.testing.assert_array_equal(fitted.predict_proba(X), learner().fit(X, LATE).predict_proba(X))


def test_an_unfitted_estimator_shows_in_a_notebook():
    assert "HiderClassifier" in learner()._repr_html_()
    assert set(learner()._repr_mimebundle_(include=None, exclude=None)) == {"text/plain", "text/html"}
    with sklearn.config_context(display="text"):
        assert not hasattr(learner(), "_repr_html_")
        assert set(learner()._repr_mimebundle_()) == {"text/plain"}


def test_a_date_with_no_zone_is_in_utc_with_a_note():
    fitted = learner().fit(pd.DataFrame({"at": ORDERED["an offset"][0]}), LATE)  # cut at 12 March, 15:00 UTC
    texts = pd.Series(["2024-03-12 14:00", "2024-03-12 16:00"])
    for cells in (texts, pd.to_datetime(texts)):
        with pytest.warns(InputWarning, match="names no time zone, so it is in UTC; in training it was in \\+09:00"):
            assert fitted.predict(pd.DataFrame({"at": cells})).tolist() == ["early", "late"]
