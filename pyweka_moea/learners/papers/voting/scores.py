"""Maximum matching (Jimenez et al., Section 3.1), worked out from the parent's scores, for 512 rows at a time.

A class's scores are bit-sliced: plane p holds bit p of every row's score. The rows that have a value are a bitset, so
giving them all a point is a binary addition, done with `&` and `^`, and comparing two classes is as short.

An individual owns no scores. It points, for each class, into a shared pool, and a child copies only what it changes.
"""

from typing import Any, NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.jit.bits import lowest_bit, popcount, unsigned, weight_planes
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.lanes import WORDS, aligned_zeros, load, store
from pyweka_moea.learners.papers.voting.genomes import Alphabet, Genomes

BATCH = 8  # bitsets that are added in one pass over the scores
BATCH_PLANES = 3  # which holds this many planes in registers
REMEMBERED_RULES = 256  # whose matches need no second count; each costs a few bits a row
GENES_A_PASS = 6  # if fewer than one gene in so many changed, a pass for each is quicker than replacing the rule
BLOCK_WORDS = 32  # fractional weights are summed by block, which keeps rounding small


class RowBits(NamedTuple):
    """The rows in order of class, each class padded with weightless rows to whole words."""

    with_value: Array  # [value, word]; a blank has no rows
    weight_planes: Array  # [bit, word]; none if any weight is fractional
    weights: Array
    class_start: Array  # in words
    actual: Array  # each class's weight


class Scores(NamedTuple):
    pool: Array  # [vector, chunk of 512 rows, plane, word]; vector 0 stays zero
    vector: Array  # [individual, class]
    free: Array  # a stack; free[0] is its height
    in_use: Array
    matches: Array  # like `pool`, for single rules; entry 0 stays zero
    match_keys: Array
    values: Array  # scratch space, as is the rest
    best: Array  # [plane, word]
    won: Array  # [class, word]: the rows that are given each class
    confusion: Array
    predicted: Array


def new_row_bits(training: Training, columns: Array, alphabet: Alphabet) -> RowBits:
    sizes = np.bincount(training.labels, minlength=training.n_classes)
    class_start = np.cumsum([0, *-(-sizes // 64)])
    places = np.arange(len(training.labels)) + (64 * class_start[:-1] - (np.cumsum(sizes) - sizes))[training.labels]
    n_words = -(-class_start[-1] // WORDS) * WORDS
    n_values = int(alphabet.first[-1])
    limits.check_memory(8.0 * n_values * n_words, "the row bitsets", "exclude attributes that have very many values")
    with_value = aligned_zeros(n_values, n_words)
    bits = np.left_shift(1, places % 64, dtype=np.int64)
    for first, column in zip(alphabet.first, columns, strict=False):
        np.add.at(with_value.reshape(-1), (first + column.astype(np.int64)) * n_words + places // 64, bits)
    weights = np.zeros(64 * n_words)
    weights[places] = training.costs
    return RowBits(with_value, weight_planes(weights), weights, class_start, training.class_costs)


def new_scores(rows: RowBits, n_individuals: int, max_rules: int, n_attributes: int) -> Scores:
    n_classes = len(rows.actual)
    n_words = rows.with_value.shape[1]
    n_planes = max((max_rules * n_attributes).bit_length(), BATCH_PLANES)
    n_vectors = n_individuals * n_classes + 1
    n_rule_planes = max(n_attributes.bit_length(), BATCH_PLANES)
    limits.check_memory(
        8.0 * (n_vectors * n_planes + REMEMBERED_RULES * n_rule_planes) * n_words,
        "the population",
        "lower population_size",
    )
    return Scores(
        pool=aligned_zeros(n_vectors, n_words // WORDS, n_planes, WORDS),
        vector=np.zeros((n_individuals, n_classes), np.uint32),
        free=np.concatenate([[n_vectors - 1], np.arange(1, n_vectors)]),
        in_use=np.zeros(n_vectors, np.uint8),
        matches=aligned_zeros(REMEMBERED_RULES + 1, n_words // WORDS, n_rule_planes, WORDS),
        match_keys=np.zeros(REMEMBERED_RULES + 1, np.uint64),
        values=np.zeros(n_attributes + BATCH, np.uint32),
        best=aligned_zeros(n_planes, WORDS),
        won=aligned_zeros(n_classes, n_words),
        confusion=np.zeros((n_classes, n_classes)),
        predicted=np.zeros(n_classes),
    )


@inlined
def reclaim(scores: Scores, living: Array) -> None:
    """Free every vector that no living individual points at."""
    in_use = scores.in_use
    free = scores.free
    for vector in range(len(in_use)):
        in_use[vector] = 0
    for member in living:
        for vector in scores.vector[member]:
            in_use[vector] = 1
    height = 0
    for vector in range(1, len(in_use)):
        free[unsigned(height + 1)] = vector
        height += 1 - in_use[vector]
    free[0] = height


@inlined
def forget(scores: Scores, member: int) -> None:
    """Take all of an individual's points away, and free every vector. For a pool that nobody else uses."""
    for label in range(scores.vector.shape[1]):
        scores.vector[member, label] = 0
    scores.free[0] = len(scores.free) - 1


@inlined
def share(scores: Scores, child: int, parent: int) -> None:
    for label in range(scores.vector.shape[1]):
        scores.vector[child, label] = scores.vector[parent, label]


@inlined
def before_and_after(scores: Scores, child: int, parent: int, label: int) -> tuple[Array, Array]:
    """A class's scores as they stand, and where to write them. The parent's own are never written."""
    before = scores.vector[child, label]
    if before == scores.vector[parent, label]:
        scores.vector[child, label] = scores.free[unsigned(scores.free[0])]
        scores.free[0] -= 1
    return scores.pool[before], scores.pool[scores.vector[child, label]]


@inlined
def carry_through(before: Array, after: Array, first_plane: int, carry: Any, losing: Any) -> None:
    """Add the bits of `carry` to a plane and those above it. In the rows of `losing` they are subtracted."""
    for plane in range(first_plane, len(before)):
        bits = load(before, plane)
        store(after, plane, bits ^ carry)
        carry = carry & (bits ^ losing)


@inlined
def full_adder(one: Any, other: Any, third: Any) -> tuple[Any, Any]:
    """The sum's bit and its carry."""
    odd = one ^ other
    return odd ^ third, (one & other) | (odd & third)


@inner
def move_point(before: Array, after: Array, losers: Array, gainers: Array) -> None:
    for chunk in range(len(before)):
        losing = load(losers, chunk)
        carry_through(before[chunk], after[chunk], 0, losing | load(gainers, chunk), losing)


@inner
def add_batch(before: Array, after: Array, with_value: Array, values: Array) -> None:
    """A point for each of eight values, by a tree of full adders."""
    rows = with_value[values[0]], with_value[values[1]], with_value[values[2]], with_value[values[3]]
    more = with_value[values[4]], with_value[values[5]], with_value[values[6]], with_value[values[7]]
    for chunk in range(len(after)):
        planes = before[chunk]
        ones, two = full_adder(load(planes, 0), load(rows[0], chunk), load(rows[1], chunk))
        ones, other_two = full_adder(ones, load(rows[2], chunk), load(rows[3], chunk))
        twos, four = full_adder(load(planes, 1), two, other_two)
        ones, two = full_adder(ones, load(more[0], chunk), load(more[1], chunk))
        ones, other_two = full_adder(ones, load(more[2], chunk), load(more[3], chunk))
        twos, other_four = full_adder(twos, two, other_two)
        fours, eight = full_adder(load(planes, 2), four, other_four)
        store(after[chunk], 0, ones)
        store(after[chunk], 1, twos)
        store(after[chunk], 2, fours)
        carry_through(planes, after[chunk], BATCH_PLANES, eight, ones ^ ones)


@inlined
def premise_key(alphabet: Alphabet, rule: Array) -> np.uint64:
    keys = alphabet.keys
    first = alphabet.first
    total = unsigned(0)
    for gene in range(len(rule) - 1):
        total += keys[unsigned(first[gene] + rule[gene])]
    return total


@inlined
def _matches(scores: Scores, rows: RowBits, alphabet: Alphabet, rule: Array) -> Array:
    """How many of a rule's conditions each row meets. Crossover passes rules round, so these are remembered."""
    key = premise_key(alphabet, rule)
    entry = unsigned(1) + (key >> unsigned(32)) % unsigned(REMEMBERED_RULES)
    if key == 0:
        return scores.matches[0]
    if scores.match_keys[entry] != key:
        scores.match_keys[entry] = key
        values = scores.values
        count = 0
        for gene in range(len(rule) - 1):
            values[unsigned(count)] = alphabet.first[gene] + rule[gene]
            count += rule[gene] != alphabet.domain[gene]
        for padding in range(BATCH):
            values[unsigned(count + padding)] = alphabet.domain[0]  # a blank
        for start in range(0, count, BATCH):
            so_far = scores.matches[entry if start else unsigned(0)]
            add_batch(so_far, scores.matches[entry], rows.with_value, values[start:])
    return scores.matches[entry]


@inner
def add_rule(
    scores: Scores, rows: RowBits, alphabet: Alphabet, child: int, parent: int, rule: Array, subtract: bool
) -> None:
    matches = _matches(scores, rows, alphabet, rule)
    before, after = before_and_after(scores, child, parent, rule[len(rule) - 1])
    for chunk in range(len(before)):
        carry = load(before[chunk], 0) ^ load(before[chunk], 0)
        losing = ~carry if subtract else carry
        for plane in range(matches.shape[1]):
            bits = load(before[chunk], plane)
            points = load(matches[chunk], plane)
            differ = points ^ carry
            store(after[chunk], plane, bits ^ differ)
            carry = (points & carry) | (differ & (bits ^ losing))
        carry_through(before[chunk], after[chunk], matches.shape[1], carry, losing)


@inner
def inherit(scores: Scores, rows: RowBits, genomes: Genomes, child: int, parent: int) -> None:
    """Update the scores that a child shares with its parent, from the rules that differ."""
    alphabet = genomes.alphabet
    last = len(alphabet.domain) - 1
    for position in genomes.edited[child, : genomes.n_edited[child]]:
        new = genomes.rules[child, position]
        old = genomes.rules[parent, position]
        has_new = position < genomes.n_rules[child]
        had_old = position < genomes.n_rules[parent]
        n_changes = 0
        for gene in range(last):
            scores.values[unsigned(n_changes)] = gene
            n_changes += new[gene] != old[gene]
        if has_new and had_old and new[last] == old[last] and n_changes <= 1 + last // GENES_A_PASS:
            for changed in scores.values[:n_changes]:
                before, after = before_and_after(scores, child, parent, new[last])
                losers = rows.with_value[alphabet.first[changed] + old[changed]]
                gainers = rows.with_value[alphabet.first[changed] + new[changed]]
                move_point(before, after, losers, gainers)
            continue
        if had_old:
            add_rule(scores, rows, alphabet, child, parent, old, True)
        if has_new:
            add_rule(scores, rows, alphabet, child, parent, new, False)


@inlined
def is_greater(one: Array, other: Array) -> Any:
    """The rows in which one score is the greater: the highest plane in which the two differ decides."""
    greater = load(one, 0) & ~load(other, 0)
    for plane in range(1, len(one)):
        bits = load(one, plane)
        same = ~(bits ^ load(other, plane))
        greater = (same & greater) | (~same & bits)
    return greater


@inner
def elect(scores: Scores, member: int) -> None:
    """Fill `won`. The first of equals wins, so a row goes to the last class that passed all those before it."""
    pool = scores.pool
    won = scores.won
    highest = scores.best
    vectors = scores.vector[member]
    n_classes = len(vectors)
    for chunk in range(pool.shape[1]):
        best = pool[vectors[0], chunk]
        for label in range(1, n_classes):
            votes = pool[vectors[label], chunk]
            passes = is_greater(votes, best)
            store(won[label], chunk, passes)
            if label < n_classes - 1:
                for plane in range(len(best)):
                    store(highest, plane, (load(votes, plane) & passes) | (load(best, plane) & ~passes))
                best = highest
        taken = load(won[n_classes - 1], chunk)
        for label in range(n_classes - 2, 0, -1):
            passes = load(won[label], chunk)
            store(won[label], chunk, passes & ~taken)
            taken = taken | passes
        store(won[0], chunk, ~taken)


@inlined
def _count_whole(scores: Scores, rows: RowBits, actual: int, label: int) -> None:
    start = rows.class_start[actual]
    won = scores.won[label, start : rows.class_start[actual + 1]]
    total = 0
    for bit in range(len(rows.weight_planes)):
        plane = rows.weight_planes[bit, start:]
        count = 0
        for word in range(len(won)):
            count += popcount(won[word] & plane[word])
        total += count << bit
    scores.confusion[actual, label] = total
    scores.predicted[label] += total


@inlined
def _count_fractional(scores: Scores, rows: RowBits, actual: int, label: int) -> None:
    stop = rows.class_start[actual + 1]
    total = 0.0
    predicted = scores.predicted[label]
    for block in range(rows.class_start[actual], stop, BLOCK_WORDS):
        in_block = 0.0
        for word in range(block, min(block + BLOCK_WORDS, stop)):
            bits = scores.won[label, word]
            while bits:
                weight = rows.weights[unsigned(64 * word + lowest_bit(bits))]
                in_block += weight
                predicted += weight
                bits &= bits - 1
        total += in_block
    scores.confusion[actual, label] = total
    scores.predicted[label] = predicted


@inner
def count_confusion(scores: Scores, rows: RowBits, member: int, only_hits: bool) -> None:
    """Fill `confusion`, and `predicted` with its columns' sums. With `only_hits`, just its diagonal holds."""
    elect(scores, member)
    n_classes = len(rows.actual)
    for label in range(n_classes):
        scores.predicted[label] = 0.0
        for actual in range(label if only_hits else 0, label + 1 if only_hits else n_classes):
            if len(rows.weight_planes):
                _count_whole(scores, rows, actual, label)
            else:
                _count_fractional(scores, rows, actual, label)
