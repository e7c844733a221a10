"""Maximum matching (Jimenez et al., Section 3.1), evaluated from the parent's scores.

An individual owns no scores. It points, for each class, at a vector in a shared pool, and a child copies only the
vectors that it changes. Every loop over rows runs on contiguous 8- or 16-bit values, so that it vectorises.
"""

from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.papers.voting.losses import ROC_AREA, loss_of
from pyweka_moea.learners.papers.voting.paper_operators import Genomes
from pyweka_moea.search.encoding.training import Training

MAX_SCORE = 2**15 - 1
EDITS_IN_A_BYTE = 127
LANES = 64  # bytes in the widest vector
BLOCK = 2048  # rows whose running maxima stay in the first-level cache


class Rows(NamedTuple):
    """Rows in blocks of one class each, padded with weightless rows to whole vectors."""

    columns: Array
    whole_weights: Array  # empty when weights are fractional or large
    weights: Array
    block_start: Array
    block_class: Array
    actual: Array


class Scores(NamedTuple):
    pool: Array  # [vector, row]; vector 0 stays zero
    vector: Array  # [individual, class]
    free: Array  # a stack; free[0] is its height
    in_use: Array
    edits: Array
    change: Array  # zero between uses
    best: Array
    winner: Array
    hits: Array
    predicted: Array


def lay_out(training: Training, columns: Array) -> Rows:
    sizes = np.bincount(training.labels, minlength=training.n_classes)
    padded = -(-sizes // LANES) * LANES
    starts = np.cumsum(padded) - padded
    places = np.arange(len(training.labels)) + (starts - (np.cumsum(sizes) - sizes))[training.labels]
    narrowest = np.uint8 if max(feature.n_codes for feature in training.features) < 256 else np.uint16
    spread, weights = np.zeros((len(columns), padded.sum()), narrowest), np.zeros(padded.sum())
    spread[:, places], weights[places] = columns, training.costs
    whole = weights.max() <= MAX_SCORE and np.all(weights == np.round(weights))
    blocks = [(s, label) for label, first in enumerate(starts) for s in range(first, first + padded[label], BLOCK)]
    return Rows(
        spread,
        weights.astype(np.int16) if whole else np.zeros(0, np.int16),
        weights,
        np.array([*(start for start, _ in blocks), padded.sum()]),
        np.array([label for _, label in blocks]),
        training.class_costs,
    )


def new_scores(rows: Rows, n_individuals: int, max_rules: int) -> Scores:
    """On large tables the time goes in reading the pool, so scores are bytes where those will do."""
    n_classes = len(rows.actual)
    narrowest = np.uint8 if max(max_rules * len(rows.columns), n_classes) < 256 else np.int16
    n_vectors = n_individuals * n_classes + 1
    return Scores(
        np.zeros((n_vectors, len(rows.weights)), narrowest),
        np.zeros((n_individuals, n_classes), np.uint32),
        np.concatenate([[n_vectors - 1], np.arange(1, n_vectors)]),
        np.zeros(n_vectors, np.uint8),
        np.zeros((EDITS_IN_A_BYTE, 3), np.int64),
        np.zeros(BLOCK, np.int8),
        np.zeros(BLOCK, narrowest),
        np.zeros(BLOCK, narrowest),
        np.zeros(n_classes),
        np.zeros(n_classes),
    )


@inlined
def reclaim(scores: Scores, living: Array) -> None:
    """Free every vector that no living individual points at."""
    for vector in range(len(scores.in_use)):
        scores.in_use[vector] = 0
    for member in living:
        for vector in scores.vector[member]:
            scores.in_use[vector] = 1
    height = 0
    for vector in range(1, len(scores.in_use)):
        scores.free[unsigned(height + 1)] = vector
        height += 1 - scores.in_use[vector]
    scores.free[0] = height


@inlined
def share(scores: Scores, child: int, parent: int) -> None:
    for label in range(scores.vector.shape[1]):
        scores.vector[child, label] = scores.vector[parent, label]


@inlined
def as_codes(columns: Array, edit: Array, start: int) -> tuple[Array, Any, Any]:
    """An edit's block of its column, and its old and new value in that column's type. No row has the value -1."""
    return columns[edit[0], start : start + BLOCK], columns.dtype.type(edit[1]), columns.dtype.type(edit[2])


@inlined
def moved(edit: tuple[Array, Any, Any], row: int) -> np.int8:
    column, old, new = edit
    return np.int8(np.int8(column[row] == new) - np.int8(column[row] == old))


@inlined
def _add_changes(change: Array, columns: Array, edits: Array, start: int) -> None:
    """Four edits to a pass while there are as many, since writing `change` costs more than comparing does."""
    in_fours = len(edits) - len(edits) % 4
    for edit in range(0, in_fours, 4):
        a, b = as_codes(columns, edits[edit], start), as_codes(columns, edits[edit + 1], start)
        c, d = as_codes(columns, edits[edit + 2], start), as_codes(columns, edits[edit + 3], start)
        for row in range(len(a[0])):
            change[row] += moved(a, row) + moved(b, row) + moved(c, row) + moved(d, row)
    for edit in range(in_fours, len(edits)):
        a = as_codes(columns, edits[edit], start)
        for row in range(len(a[0])):
            change[row] += moved(a, row)


@inner
def _apply(scores: Scores, columns: Array, child: int, parent: int, label: int, edits: Array) -> None:
    """Apply `edits[i] = (attribute, old value, new value)` to one class. They are summed in bytes, block by block."""
    source, change = scores.pool[scores.vector[child, label]], scores.change
    if scores.vector[child, label] == scores.vector[parent, label]:
        scores.vector[child, label] = scores.free[scores.free[0]]
        scores.free[0] -= 1
    target = scores.pool[scores.vector[child, label]]
    for start in range(0, len(target), BLOCK):
        _add_changes(change, columns, edits, start)
        before, after = source[start : start + BLOCK], target[start : start + BLOCK]
        if source.ctypes.data == target.ctypes.data:  # spelt apart, or the compiler's overlap check picks scalar code
            for row in range(len(after)):
                after[row] += change[row]
                change[row] = 0
        else:
            for row in range(len(after)):
                after[row] = before[row] + change[row]
                change[row] = 0


@inner
def inherit(scores: Scores, columns: Array, genomes: Genomes, child: int, parent: int) -> None:
    """Update the scores that a child shares with its parent, from the genes that differ."""
    last, edits = len(columns), scores.edits
    for position in genomes.edited[child, : genomes.n_edited[child]]:
        rule, before = genomes.rules[child, position], genomes.rules[parent, position]
        is_new = position >= genomes.n_rules[parent]
        same_class = not is_new and rule[last] == before[last]
        # A rule that changed class is first added to its new class, then taken from its old one.
        for leaving in range(1 if is_new or same_class else 2):
            count, label = 0, before[last] if leaving else rule[last]
            for gene in range(last):
                edits[count, 0] = gene
                edits[count, 1] = before[gene] if same_class or leaving else -1
                edits[count, 2] = -1 if leaving else rule[gene]
                count += edits[count, 1] != edits[count, 2]
                if count == len(edits) or (count and gene == last - 1):
                    _apply(scores, columns, child, parent, label, edits[:count])
                    count = 0


@inlined
def _elect(scores: Scores, member: int, start: int, stop: int) -> None:
    """The winning class of each row in a block. The first of equals wins."""
    best, winner = scores.best, scores.winner
    first = scores.pool[scores.vector[member, 0], start:stop]
    second = scores.pool[scores.vector[member, min(1, scores.vector.shape[1] - 1)], start:stop]
    for row in range(len(first)):
        best[row] = max(first[row], second[row])
        winner[row] = second[row] > first[row]
    for label in range(2, scores.vector.shape[1]):
        votes, code = scores.pool[scores.vector[member, label], start:stop], winner.dtype.type(label)
        for row in range(len(votes)):
            winner[row] = max(winner[row], winner.dtype.type(code * (votes[row] > best[row])))
            best[row] = max(best[row], votes[row])


@inlined
def _whole_weight_won(winner: Array, weights: Array, label: int) -> int:
    total, code = np.int32(0), winner.dtype.type(label)
    for row in range(len(weights)):
        total = np.int32(total + np.int16(weights[row] * (winner[row] == code)))
    return total  # type: ignore[return-value]


@inner
def evaluate(scores: Scores, rows: Rows, member: int, objective: int) -> float:
    n_classes = len(rows.actual)
    for label in range(n_classes):
        scores.hits[label] = scores.predicted[label] = 0.0
    for block in range(len(rows.block_class)):
        start, stop, actual = rows.block_start[block], rows.block_start[block + 1], rows.block_class[block]
        _elect(scores, member, start, stop)
        if len(rows.whole_weights):
            first, last = (0, n_classes) if objective >= ROC_AREA else (actual, actual + 1)
            for label in range(first, last):
                won = _whole_weight_won(scores.winner, rows.whole_weights[start:stop], label)
                scores.predicted[label] += won
                scores.hits[label] += won * (label == actual)
        else:
            right = 0.0
            for row in range(stop - start):
                scores.predicted[scores.winner[row]] += rows.weights[start + row]
                right += rows.weights[start + row] * (scores.winner[row] == actual)
            scores.hits[actual] += right
    return loss_of(objective, scores.hits, scores.predicted, rows.actual)
