"""The memetic search's kernels, against twins that score every row afresh."""

import itertools

import numpy as np
import pytest
from helpers import dataset, mixed_table

from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.voting.decoding import RuleDecoder
from pyweka_moea.learners.papers.voting.grid import new_grid
from pyweka_moea.learners.papers.voting.seeding import fit_guide, fit_within, reshape
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.tabu import new_board, price_moves, score_rows, tabu_search

cases = pytest.mark.parametrize(("seed", "n_classes"), list(itertools.product(range(4), (2, 3, 5))))


def random_case(seed, n_classes):
    """A grid, a points table on it, and a gain matrix with no pattern to hide a swapped index."""
    generator = np.random.default_rng(seed)
    data = dataset(*mixed_table(seed, 120, n_classes), 1 + generator.random(120))
    decoder = RuleDecoder(data, VotingSettings(discretizer="1r", weighting="counts"))
    training = decoder.training
    grid = new_grid(training, decoder.columns, seed % 2 == 1, generator)
    fit_guide(grid, generator)
    points, rules = np.zeros(grid.guide.shape, np.int32), generator.integers(1, 4, training.n_classes)
    reshape(grid, points, rules, 2.0, 1.0, 30, new_rng(generator))
    assert (np.add.reduceat(points, grid.first[:-1], axis=1) == rules[:, None]).all()
    return grid, points, generator.normal(size=(training.n_classes,) * 2), new_rng(generator)


def predicted(grid, points):
    return points[:, grid.by_row].sum(axis=2).argmax(axis=0)


def worth(grid, points, gain):
    return grid.costs @ gain[grid.labels, predicted(grid, points)]


def neighbours(grid, points):
    for label, (start, n_choices) in itertools.product(range(len(points)), zip(grid.first, grid.choices, strict=False)):
        for old, new in itertools.permutations(range(start, start + n_choices), 2):
            if points[label, old]:
                moved = points.copy()
                moved[label, [old, new]] += [-1, 1]
                yield label, old, new, moved


def searched(grid, points, gain, room, work, rng):
    board, confusion = new_board(grid, points), np.zeros(gain.shape)
    steps, _ = tabu_search(grid, board, gain, room, 0.0, work, confusion, rng, np.zeros(1, np.uint8))
    return board, confusion, steps


@cases
def test_each_moves_price_is_the_change_that_it_makes(seed, n_classes):
    grid, points, gain, _ = random_case(seed, n_classes)
    board, moves = new_board(grid, points), list(neighbours(grid, points))
    score_rows(grid, board, points)
    price_moves(grid, board, gain)
    changes = [worth(grid, moved, gain) - worth(grid, points, gain) for *_, moved in moves]
    prices = [board.lowered[label, old] + board.raised[label, new] for label, old, new, _ in moves]
    np.testing.assert_allclose(prices, changes, atol=1e-9)
    assert np.count_nonzero(changes) > 10


@cases
def test_a_step_takes_the_best_move(seed, n_classes):
    grid, points, gain, rng = random_case(seed, n_classes)
    board, _, steps = searched(grid, points, gain, 1000, 1.0, rng)
    assert steps == 1
    best = max(worth(grid, moved, gain) for *_, moved in neighbours(grid, points))
    assert worth(grid, board.points, gain) == pytest.approx(best)


@cases
def test_a_search_improves_within_its_room_and_reports_its_best_table(seed, n_classes):
    grid, points, gain, rng = random_case(seed, n_classes)
    board, confusion, _ = searched(grid, points, gain, 1, 1e5, rng)
    assert worth(grid, board.best_points, gain) > worth(grid, points, gain)
    assert worth(grid, board.best_points, gain) >= worth(grid, board.points, gain) - 1e-9
    assert (board.best_points - points).sum(axis=0) @ grid.conditions <= 1
    expected = np.zeros(gain.shape)
    np.add.at(expected, (grid.labels, predicted(grid, board.best_points)), grid.costs)
    np.testing.assert_allclose(confusion, expected)


@pytest.mark.parametrize("most", [1, 2, 5])
def test_fitting_within_a_size_only_blanks_points(most):
    grid, points, _, rng = random_case(1, 3)
    kept = np.zeros_like(points)
    room = fit_within(grid, points, kept, most, 2.0, rng)
    assert 0 <= room == most - kept.sum(axis=0) @ grid.conditions <= 1
    assert (kept <= points)[:, grid.conditions > 0].all()
    assert not np.add.reduceat(kept - points, grid.first[:-1], axis=1).any()
