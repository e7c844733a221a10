from dataclasses import replace

import numpy as np
import pytest
from helpers import arff

from pyweka_moea import load
from pyweka_moea.bridge.instances import to_instances
from pyweka_moea.bridge.jvm import java
from pyweka_moea.data import discretize
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.thresholds import round_threshold


def cut_points(method, column, labels, weights):
    known = ~np.isnan(column)
    values, ranks = np.unique(column[known], return_inverse=True)
    positions = method(discretize.class_counts(ranks, labels[known], weights[known], len(values), labels.max() + 1))
    return (values[positions - 1] + values[positions]) / 2


def random_numbers(seed):
    generator = np.random.default_rng(seed)
    labels = generator.integers(0, 2 + seed % 4, 200).astype(np.int32)
    columns = [(generator.normal(size=200) + labels * slope).round(seed % 3) for slope in (0.3, 0.6, 1, 3)]
    columns[1][::9] = np.nan
    attributes = (*(Attribute(f"x{i}", "numeric") for i in range(4)), Attribute("y", "nominal", tuple("abcde")))
    return Dataset("r", attributes, (*columns, labels), generator.integers(1, 2 + seed % 2 * 2, 200).astype(float))


def test_mdl_cuts_where_weka_does():
    n_cuts = 0
    for data in [load(arff("iris")), load(arff("diabetes")), *map(random_numbers, range(40))]:
        repeated = data.take(np.repeat(np.arange(len(data)), data.weights.astype(int)))
        instances = to_instances(replace(repeated, weights=np.ones(len(repeated))))
        weka = java("weka.filters.supervised.attribute.Discretize")()
        weka.setInputFormat(instances)
        java("weka.filters.Filter").useFilter(instances, weka)
        for index, column in enumerate(data.columns[:-1]):
            ours = cut_points(discretize.mdl, column, data.columns[-1], data.weights)
            np.testing.assert_allclose(ours, list(weka.getCutPoints(index) or []))
            n_cuts += len(ours)
    assert n_cuts > 100


def slow_usd(counts):
    def goodness(c):
        return c.max() / (1 + c.sum() - c.max())

    def tied(c):
        return (c == c.max()).sum() > 1

    intervals = []
    for position, row in enumerate(counts):
        if intervals and np.count_nonzero(intervals[-1][1] + row) == 1:
            intervals[-1][1] = intervals[-1][1] + row
        else:
            intervals.append([position, row])
    while True:
        pairs = [
            (-goodness(a + b), index)
            for index, ((_, a), (_, b)) in enumerate(zip(intervals, intervals[1:], strict=False))
            if (a.argmax() == b.argmax() or tied(a) or tied(b)) and goodness(a + b) >= (goodness(a) + goodness(b)) / 2
        ]
        if not pairs:
            return [start for start, _ in intervals[1:]]
        index = min(pairs)[1]
        intervals[index][1] = intervals[index][1] + intervals.pop(index + 1)[1]


def test_usd_equals_its_slow_twin():
    for seed in range(50):
        counts = np.random.default_rng(seed).poisson([1.2, 0.7, 0.2], (40, 3)).astype(float)
        counts = counts[counts.any(axis=1)]
        assert discretize.usd(counts).tolist() == slow_usd(counts)


def test_one_r_cuts_where_wekas_one_r_does():
    """On distinct values: among equal ones, Weka's cuts depend on the order of the rows."""
    data = load(arff("iris"))
    for index, column in enumerate(data.columns[:-1]):
        column = column + np.random.default_rng(0).random(len(column)) / 20
        single = Dataset("r", (data.attributes[index], data.attributes[-1]), (column, data.columns[-1]), data.weights)
        one_r = java("weka.classifiers.rules.OneR")()
        one_r.buildClassifier(to_instances(single))
        theirs = [float(line.split()[1]) for line in one_r.toString().splitlines() if line.startswith("\t< ")]
        np.testing.assert_allclose(cut_points(discretize.one_r, column, data.columns[-1], data.weights), theirs)


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [(3, 4, 4), (1.9, 3.0, 2.5), (0.12341, 0.29876, 0.2), (1480, 2733, 2000), (-0.4, 0.5, 0), (1.7, 1.8, 1.8)],
)
def test_thresholds_are_round(below, above, threshold):
    assert round_threshold(below, above) == threshold


def test_thresholds_always_split():
    generator = np.random.default_rng(0)
    for below in (generator.normal(size=2000) * 10.0 ** generator.integers(-300, 300, 2000)).tolist():
        for above in (float(np.nextafter(below, np.inf)), below + abs(below) * generator.random() * 3, 1.7e308):
            assert below < round_threshold(below, above) <= above
