"""From the best genome of a run to a rule: without its idle conditions, and in the data's own units."""

from collections.abc import Iterator

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.papers.hider.genes import WORD_BITS, Genes
from pyweka_moea.learners.papers.hider.presence import ABSENT, Presence
from pyweka_moea.search.encoding.decoding import interval_condition, set_condition
from pyweka_moea.search.encoding.training import Feature, Training
from pyweka_moea.structure.condition import Condition

Tests = dict[int, Array]  # for each restricted feature's position: whether each code passes, the missing one last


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
    yield any_value
    if feature.edges is not None:
        no_lower_bound = np.logical_or.accumulate(allowed[::-1])[::-1]
        no_upper_bound = np.logical_or.accumulate(allowed) & any_value
        yield no_lower_bound
        yield no_upper_bound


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
    if isinstance(feature, Presence):
        return Condition.missing(feature.index) if codes == [ABSENT] else Condition.not_missing(feature.index)
    return set_condition(feature, codes) if feature.edges is None else interval_condition(feature, codes[0], codes[-1])


def conditions_of(training: Training, tests: Tests) -> tuple[Condition, ...]:
    conditions = (condition_of(training.features[position], allowed) for position, allowed in tests.items())
    return tuple(sorted(conditions, key=lambda condition: condition.attribute))
