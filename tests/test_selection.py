import math
from types import SimpleNamespace

import moocore
import numpy as np
import pytest

from pyweka_moea.learners.papers.voting.selection import enter, new_ranking, rank, survive


def entered(points, n_slots, printed_crowding=False):
    count = len(points)
    ranking = new_ranking(count + 1, 99, n_slots, printed_crowding)
    loss, size = np.array(points.T, order="C")
    enter(ranking, 0, np.arange(count // 2, dtype=np.uint32), loss, size)
    enter(ranking, count // 2, np.arange(count // 2, count, dtype=np.uint32), loss, size)
    assert ranking.members[:count].tolist() == np.lexsort((size, loss)).tolist()
    return ranking


def ranking_of(points, n_slots, printed_crowding=False):
    """The slot, level and crowding of each point."""
    ranking = entered(points, n_slots, printed_crowding)
    rank(ranking, len(points))
    positions = ranking.members[: len(points)].argsort()
    return SimpleNamespace(**{name: getattr(ranking, name)[positions] for name in ("slot", "level", "crowding")})


def random_points(seed):
    generator = np.random.default_rng(seed)
    return np.column_stack([generator.integers(0, 30, 60) / 30, generator.integers(2, 13, 60)])


def levels_of(points):
    levels = moocore.pareto_rank(points)
    return levels - levels.min()


@pytest.mark.parametrize("seed", range(20))
def test_levels_equal_moocores(seed):
    points = random_points(seed)
    ranking = ranking_of(points, 1)
    np.testing.assert_array_equal(ranking.level, levels_of(points))


@pytest.mark.parametrize("seed", range(10))
def test_enora_ranks_within_slots_that_fan_out_from_the_worst_corner(seed):
    points = random_points(seed)
    h = (points.max(axis=0) - points) / np.ptp(points, axis=0)
    slots = np.array([min(int(31 * (math.atan(y / x) if x else math.pi / 2) / (math.pi / 2)), 30) for x, y in h])
    ranking = ranking_of(points, 31)  # odd, so that no border lies on the diagonal, where rounding would decide
    np.testing.assert_array_equal(ranking.slot, slots)
    for slot in set(slots):
        np.testing.assert_array_equal(ranking.level[slots == slot], levels_of(points[slots == slot]))


def test_crowding_is_algorithm_4():
    generator = np.random.default_rng(0)
    points = np.column_stack([generator.random(30), generator.choice(100, 30, replace=False)])
    expected = np.zeros(30)
    for values in points.T:
        for member, value in enumerate(values):
            gap = values[values > value].min(initial=np.inf) - values[values < value].max(initial=-np.inf)
            expected[member] += gap / np.ptp(values)
    np.testing.assert_allclose(ranking_of(points, 1).crowding, expected)


def test_only_two_ends_are_infinitely_far_unless_the_printed_crowding_is_asked_for():
    points = np.array([(0.5, 2), (0.5, 2), (0.5, 2), (0.3, 4), (0.1, 6), (0.1, 6), (0.1, 6)])
    assert ranking_of(points, 1).crowding.tolist() == [np.inf, 0, np.inf, 2, np.inf, 0, np.inf]
    printed = ranking_of(points, 1, printed_crowding=True).crowding
    assert printed.tolist() == [np.inf] * 3 + [2] + [np.inf] * 3


@pytest.mark.parametrize("n_slots", [1, 30])
def test_no_one_is_dropped_for_someone_worse(n_slots):
    for seed in range(20):
        before = ranking_of(random_points(seed), n_slots)
        after = entered(random_points(seed), n_slots)
        survive(after, 60, 30)
        merit = list(zip(before.level, -before.crowding, strict=True))
        assert sorted(merit[member] for member in set(after.survivors[:30])) == sorted(merit)[:30]
