"""Deals rows into folds. Strata are spread evenly, and a subject's rows stay together."""

from collections.abc import Iterator

import numpy as np

from pyweka_moea.data.dataset import Array


def _shuffled_within(strata: Array, generator: np.random.Generator) -> Array:
    """The rows by stratum, and at random within each. Two plain sorts are quicker than one on both keys."""
    shuffled = generator.random(len(strata)).argsort()
    return shuffled[strata[shuffled].argsort(kind="stable")]


def fold_numbers(strata: Array, n_folds: int, generator: np.random.Generator, subjects: Array | None = None) -> Array:
    """Each row's fold, from 0."""
    if subjects is None:
        return np.argsort(_shuffled_within(strata, generator)) % n_folds
    subjects = np.unique(subjects, return_inverse=True)[1]
    mean_strata = np.bincount(subjects, strata) / np.bincount(subjects)
    return fold_numbers(mean_strata, n_folds, generator)[subjects]


def held_out_counts(strata: Array, counts: Array, n_folds: int, generator: np.random.Generator) -> Iterator[Array]:
    """For each fold, how much of each row it holds. A row of whole count is dealt like that many rows."""
    order = _shuffled_within(strata, generator)
    counts = counts[order]
    cards = np.where(counts == np.rint(counts), counts, 1)
    end = np.cumsum(cards)
    for fold in range(n_folds):
        dealt = np.ceil((end - fold) / n_folds) - np.ceil((end - cards - fold) / n_folds)
        held = np.empty(len(order))
        held[order] = dealt * (counts / cards.clip(min=1))
        yield held
