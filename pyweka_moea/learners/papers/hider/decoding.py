"""The features that genes stand for, and a run's best genome as a rule, without its idle conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.decoding import interval_condition, ordinary_condition, set_condition
from pyweka_moea.encoding.gaps import telling_gaps
from pyweka_moea.encoding.training import Feature, Training
from pyweka_moea.learners.papers.hider.genes import WORD_BITS, Genes
from pyweka_moea.structure.condition import Condition

Tests = dict[int, Array]  # for each restricted feature's position: whether each code passes, the missing one last

# The first bin is the wider, so that of two equally good rules the one about a value wins.
TWO_BINS = np.array([0, 0.6, 1])
ORDINARY = 0  # among a number's special codes


@dataclass(frozen=True, eq=False)
class EitherOr(Feature):
    """A feature of two bins, each with its own condition, for what no other gene can ask."""

    conditions: tuple[Condition, ...] = ()


def with_own_features(training: Training, data: Dataset) -> Training:
    """The features of two or more values, then those of two bins.

    One asks whether an attribute has a value, if its gaps tell about the class. Another asks whether a number is
    ordinary, since no condition joins "ordinary" with a special code, and so the gene for the codes passes only those.
    """
    plain = training.without_constants()
    features = list(plain.features)
    columns = list(plain.codes.T)
    for position in telling_gaps(training):
        feature = training.features[position]
        if feature.tests_missing:
            conditions = Condition.not_missing(feature.index), Condition.missing(feature.index)
            features.append(EitherOr(feature.index, 2, TWO_BINS, conditions=conditions))
            columns.append(training.codes[:, position] == feature.n_codes)
    for position, feature in enumerate(plain.features):
        if feature.special:
            is_ordinary = columns[position] == ORDINARY
            conditions = (
                ordinary_condition(feature, training.schema, data),
                set_condition(feature, range(1, feature.n_codes)),
            )
            features.append(EitherOr(feature.index, 2, TWO_BINS, tests_missing=False, conditions=conditions))
            columns.append(np.select([is_ordinary, columns[position] < feature.n_codes], [0, 1], 2))
            columns[position] = np.where(is_ordinary, feature.n_codes, columns[position])
    codes = np.column_stack(columns).astype(np.uint16, order="C") if columns else plain.codes
    return replace(plain, features=tuple(features), codes=codes)


def allowed_codes(feature: Feature, words: Array) -> Array:
    """Section V-A: the codes that a gene covers. The gene must not be open."""
    allowed = np.zeros(feature.n_codes + 1, bool)
    if feature.edges is None:
        bits = np.arange(feature.n_codes)[::-1]
        allowed[:-1] = (words[bits // WORD_BITS] >> bits % WORD_BITS) & 1
    else:
        first, last = divmod(int(words[0]) - 1, feature.n_codes)
        allowed[first : last + 1] = True
    return allowed


def tests_of(training: Training, genes: Genes, rule: Array) -> Tests:
    restricted = np.unique(np.searchsorted(genes.start, np.flatnonzero(rule != genes.open_rule), side="right") - 1)
    return {
        position: allowed_codes(training.features[position], rule[genes.start[position] : genes.start[position + 1]])
        for position in restricted.tolist()
    }


def _loosenings(feature: Feature, allowed: Array) -> Iterator[Array]:
    """Looser tests, the loosest first."""
    anything = np.ones(len(allowed), bool)
    any_value = np.arange(len(allowed)) < feature.n_codes
    yield anything
    looser = [] if feature.special else [any_value]
    if feature.edges is not None:
        no_lower_bound = np.logical_or.accumulate(allowed[::-1])[::-1]
        no_upper_bound = np.logical_or.accumulate(allowed) & any_value
        looser += [no_lower_bound, no_upper_bound]
    # Without a bound, a condition would let special codes in.
    yield from (test for test in looser if feature.tests_missing or not test[:-1].all())


def generalised(training: Training, tests: Tests, rows: Array) -> tuple[Tests, Array]:
    """Loosen each test as far as lets in no more of these rows. Returns the tests that are left, and their rows."""
    columns = {position: training.codes[:, position][rows] for position in tests}
    failures = np.zeros(len(rows), np.int32)
    for position, allowed in tests.items():
        failures += ~allowed[columns[position]]
    kept = {}
    for position, allowed in tests.items():
        fails = ~allowed[columns[position]]
        kept_out_by_it_alone = columns[position][fails & (failures == 1)]
        for looser in _loosenings(training.features[position], allowed):
            if not looser[kept_out_by_it_alone].any():
                failures -= fails & looser[columns[position]]
                allowed = looser
                break
        if not allowed.all():
            kept[position] = allowed
    return kept, rows[failures == 0]


def condition_of(feature: Feature, allowed: Array) -> Condition:
    codes = np.flatnonzero(allowed).tolist()
    if isinstance(feature, EitherOr):
        return feature.conditions[codes[0]]
    if feature.special:
        return set_condition(feature, set(codes) - {ORDINARY})
    return set_condition(feature, codes) if feature.edges is None else interval_condition(feature, codes[0], codes[-1])


def conditions_of(training: Training, tests: Tests) -> tuple[Condition, ...]:
    conditions = (condition_of(training.features[position], allowed) for position, allowed in tests.items())
    return tuple(sorted(conditions, key=lambda condition: condition.attribute))
