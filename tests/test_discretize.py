import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import arff

from pyweka_moea import load
from pyweka_moea.data import discretize
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.thresholds import digit_counts, round_threshold
from pyweka_moea.encoding.binning import Binner
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java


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


@pytest.mark.slow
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


@pytest.mark.slow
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


def slow_round_threshold(below, above):
    middle, reach = below / 2 + above / 2, above / 4 - below / 4
    coarsest = -math.ceil(math.log10(reach * 4)) - 1
    for decimals in range(coarsest, coarsest + 5):
        on_grid = round(below, decimals) == below and round(above, decimals) == above
        if decimals >= 0 and on_grid and math.isclose(above - below, 10.0**-decimals, rel_tol=1e-3):
            return above
        if abs(round(middle, decimals) - middle) <= reach:
            return round(middle, decimals)
    return middle


def test_thresholds_and_their_digits_equal_their_slow_twins():
    generator = np.random.default_rng(0)
    for decimals, scale in ((0, 1e4), (1, 50), (2, 5), (9, 1), (33, 1e-30), (-25, 1e28)):
        values = np.unique([round(value, decimals) for value in (generator.normal(size=400) * scale).tolist()])
        cuts = round_threshold(values[:-1], values[1:])
        assert cuts.tolist() == list(map(slow_round_threshold, values[:-1].tolist(), values[1:].tolist()))
        assert digit_counts(cuts).tolist() == [len(f"{abs(cut):.14e}"[:16].replace(".", "").strip("0")) for cut in cuts]


def slow_fine(counts):
    """Value by value and run by run, in the words of its docstring."""
    n_bins, runs = max(128, 4 * counts.shape[1]), []
    for position, row in enumerate(counts.tolist()):
        classes = [label for label, weight in enumerate(row) if weight]
        label = classes[0] if len(classes) == 1 else None
        if not runs or label is None or label != runs[-1]["class"]:
            runs.append({"class": label, "first": position, "weight": 0, "values": 0})
        runs[-1]["weight"] += sum(row)
        runs[-1]["values"] += 1
    cuts = [run["first"] for run in runs[1:]]
    if len(cuts) < n_bins:
        return cuts
    kept, total = set(), counts.sum()
    weight_below = list(itertools.accumulate(run["weight"] for run in runs))
    for share in (step / (n_bins // 2) for step in range(1, n_bins // 2)):
        kept.add(cuts[int(share * len(cuts))])
        kept.add(next((cut for cut, w in zip(cuts, weight_below, strict=False) if w >= share * total), cuts[-1]))
    length = "weight" if len(counts) <= 1024 else "values"
    is_long = [run["class"] is not None and run[length] >= 4 for run in runs]
    for index, run in enumerate(runs):
        around = alike = 0
        for side in (reversed(runs[:index]), runs[index + 1 :]):
            reached = 0
            for other in side:
                if reached >= 3 * run[length]:
                    break
                reached += other[length]
                alike += other[length] * (other["class"] in (run["class"], None))
            around += reached
        chance = ((alike + 1) / (around + 2)) ** run[length]
        chance = max(chance, (6 * int(run[length]) + 2.0) ** -int(run[length]))
        is_clear = is_long[index] and (chance * len(runs) <= 1 / 1000 or np.mean(is_long) >= 0.9)
        if is_clear or run["weight"] >= total / n_bins:
            kept.update(cuts[max(0, index - 1) : index + 1])
    return sorted(kept)


def striped_column(seed):
    """Stretches of noise and of one class, with or without ties and weights."""
    generator = np.random.default_rng(seed)
    n_classes, n_rows = (2, 3, 7, 40)[seed % 4], (60, 700, 2500)[seed % 3]
    stripes = np.repeat(generator.integers(0, n_classes, n_rows), generator.geometric(0.08, n_rows))[:n_rows]
    is_noise = generator.random(n_rows) < np.repeat(generator.choice([0, 0.1, 1], n_rows), 50)[:n_rows]
    labels = np.where(is_noise, generator.integers(0, n_classes, n_rows), stripes)
    column = np.cumsum(generator.random(n_rows) < (1, 0.7)[seed % 5 == 0]).astype(float)
    return column, labels, generator.integers(1, (2, 5)[seed % 7 < 2], n_rows).astype(float), n_classes


def test_fine_equals_its_slow_twin_from_counts_and_from_rows():
    n_thinned = 0
    for seed in range(48):
        column, labels, weights, n_classes = striped_column(seed)
        values, ranks = np.unique(column, return_inverse=True)
        counts = discretize.class_counts(ranks, labels, weights, len(values), n_classes)
        expected = slow_fine(counts)
        assert discretize.fine(counts).tolist() == expected, seed
        order = np.random.default_rng(seed).permutation(len(column))
        bins, codes = Binner("fine", labels[order], n_classes, weights[order]).cut(column[order])
        assert bins.least[1:].tolist() == values[expected].tolist()
        np.testing.assert_array_equal(codes, np.searchsorted(values[expected], column[order], side="right"))
        n_thinned += len(expected) < len(discretize.boundaries(counts))
    assert n_thinned > 20


@pytest.mark.parametrize(
    ("n_classes", "n_stripes", "width"), [(200, 200, 1), (200, 200, 30), (2, 300, 20), (3, 900, 5)]
)
def test_fine_keeps_every_cut_between_clean_stripes(n_classes, n_stripes, width):
    counts = np.eye(n_classes)[np.repeat(np.arange(n_stripes) % n_classes, width)]
    inner = set(range(2 * width, (n_stripes - 1) * width, width))
    assert inner <= set(discretize.fine(counts).tolist())


def test_fine_keeps_a_narrow_clean_band_and_thins_the_noise_around_it():
    labels = np.random.default_rng(0).integers(0, 2, 20_000)
    labels[7000:7050] = [0, *[1] * 48, 0]
    for weight in (1, 1000):
        cuts = discretize.fine(np.eye(2)[labels] * weight).tolist()
        assert {7001, 7049} <= set(cuts)
        assert len(cuts) < 135


def test_a_column_that_orders_the_strata_is_also_cut_within_them():
    column = np.arange(1000.0)
    bins, _ = Binner("fine", column // 333, 4, np.ones(1000), are_strata=True).cut(column)
    assert {333, 666, 999} <= set(bins.least)
    assert np.diff(bins.least).max() <= 1000 / 30
