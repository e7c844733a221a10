"""A seeded slice of the known truths. `benchmarks/known_truths.py` runs them all, with many seeds."""

import numpy as np
import pytest
from truths.harness import answers, quick_cases
from truths.tables import OUTCOMES

from pyweka_moea.families.registry import FAMILIES


def test_every_family_has_an_outcome_to_draw():
    assert set(OUTCOMES) >= set(FAMILIES)


@pytest.mark.slow
@pytest.mark.parametrize("case", quick_cases(), ids=str)
def test_a_default_fit_is_near_the_truth(case):
    """The bounds leave room for the luck of one sample."""
    found = answers(case)
    assert found["band error"] < 0.6
    assert found["group error"] < 0.4
    assert np.mean([is_covered for _, is_covered in found["covers"]]) >= 0.5
    assert 0.74 < found.get("in range", 0.8) < 0.86
    assert found.get("in range, worst group", 0.8) > 0.68
    assert not found["flags new rows"]
    assert not found["flags a subset"]
