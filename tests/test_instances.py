"""python-weka-wrapper3's Instances serve wherever a table does, with their weights and class."""

import numpy as np
import pytest
from helpers import QUICK, arff

from pyweka_moea import InputError, ScorecardRegressor, check, load, refit
from pyweka_moea.weka.jvm import java

pytestmark = pytest.mark.slow


def instances_of(name):
    java("weka.core.Instances")  # starts the JVM
    from weka.core.converters import load_any_file

    instances = load_any_file(str(arff(name)), class_index="last")
    weights = 1.0 + np.arange(len(instances)) % 3
    for row, weight in zip(instances, weights, strict=True):
        row.weight = weight
    return instances, *load(arff(name)).to_pandas(), weights


@pytest.mark.parametrize("name", ["breast-cancer", "auto-mpg"])
def test_instances_give_what_a_frame_with_weights_gives(name):
    instances, X, y, weights = instances_of(name)
    new = QUICK["scorecard"] if name == "breast-cancer" else lambda: ScorecardRegressor(validation=0, max_conditions=6)
    fitted, expected = new().fit(instances), new().fit(X, y, weights)
    assert str(fitted.model_) == str(expected.model_)
    np.testing.assert_array_equal(fitted.predict(instances), expected.predict(X))
    np.testing.assert_array_equal(fitted.model_.predict(instances), expected.predict(X))
    assert fitted.score(instances) == pytest.approx(expected.score(X, y, weights))
    assert check(fitted, instances).figures == pytest.approx(
        check(fitted, X, y, sample_weight=weights).figures, nan_ok=True
    )
    assert str(refit(str(fitted.model_), instances).model_) == str(fitted.model_)
    with pytest.raises(InputError, match="alone"):
        new().fit(instances, y)
