"""From the archive's lists to models: tidied, in the data's own units, and ready to be counted."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import digit_counts
from pyweka_moea.encoding.decoding import interval_condition, set_condition
from pyweka_moea.encoding.training import Feature
from pyweka_moea.learners.archive import EQUAL, Candidate
from pyweka_moea.learners.lists.conditions import (
    AT_LEAST,
    BELOW,
    FEATURE_SHIFT,
    IS,
    IS_NOT,
    KIND_SHIFT,
    MISSING,
    PRESENT,
    unpacked,
)
from pyweka_moea.learners.lists.problem import ListProblem, Premises
from pyweka_moea.learners.lists.state import Genome, new_state
from pyweka_moea.learners.lists.tasks import tidied
from pyweka_moea.learners.lists.tidying import Cuts
from pyweka_moea.learners.threads import TaskThreads
from pyweka_moea.structure.condition import Condition


def _new_cuts(features: Sequence[Feature]) -> Cuts:
    edges = np.concatenate([np.zeros(0), *(np.zeros(f.n_codes + 1) if f.edges is None else f.edges for f in features)])
    return Cuts(edges, digit_counts(edges))


def _ticked_first(problem: ListProblem, candidate: Candidate) -> Candidate:
    """Of a ticked-or-blank column, people say "if ticked ... else", not "if blank ... else"."""
    genome, sums, _ = candidate.genome
    default_rows = sums[-1].sum()
    if not len(genome.rules) or genome.sizes[-1] > 1 or default_rows < max(problem.limits.min_coverage, 1e-9):
        return candidate
    feature, kind, _ = unpacked(int(genome.rules[-1, 0]))
    if kind != MISSING or problem.features[feature].n_codes > 1 or problem.features[feature].edges is not None:
        return candidate
    genome.rules[-1, 0] = feature << FEATURE_SHIFT | PRESENT << KIND_SHIFT
    genome.labels[[-2, -1]] = genome.labels[[-1, -2]]
    genome.sums[[-2, -1]] = genome.sums[[-1, -2]]
    return problem.scored(genome)


def _tidied(problem: ListProblem, cuts: Cuts, price: float, candidate: Candidate, halt: Array) -> Candidate:
    solution = candidate.genome
    if not len(solution.genome.rules):
        return candidate
    state = new_state(problem.true_rows, problem.scoring(solution), problem.limits, len(solution.genome.rules) + 1)
    finished = problem.scored(tidied(state, cuts, price, solution.genome, halt))
    is_spoilt = problem.is_rough and finished.loss > candidate.loss + EQUAL
    return _ticked_first(problem, candidate if is_spoilt else finished)


def tidied_front(problem: ListProblem, front: list[Candidate], favourite: Candidate, n_threads: int) -> list[Candidate]:
    tidy = partial(_tidied, problem, _new_cuts(problem.features), problem.price(favourite))
    with TaskThreads(n_threads) as threads:
        return threads.results([partial(tidy, candidate) for candidate in front])


def _condition(feature: Feature, clause: list[tuple[int, int, int]]) -> Condition:
    kinds = {kind: code for _, kind, code in clause}
    if kinds.keys() == {MISSING}:
        return Condition.missing(feature.index)
    if PRESENT in kinds:
        return Condition.not_missing(feature.index)
    if feature.edges is not None:
        first = kinds.get(AT_LEAST, 0)
        stop = kinds.get(BELOW, feature.n_codes)
        return interval_condition(feature, first, stop - 1, MISSING in kinds)
    listed = {code for _, kind, code in clause if kind in (IS, IS_NOT)}
    return set_condition(feature, listed if IS in kinds else set(range(feature.n_codes)) - listed, MISSING in kinds)


class ListDecoder:
    """The lists of a front share most of their rules, so each is decoded once."""

    def __init__(self, problem: ListProblem) -> None:
        self.problem = problem
        self._decoded = dict[tuple[int, ...], tuple[Condition, ...]]()

    def _premise(self, conditions: tuple[int, ...]) -> tuple[Condition, ...]:
        if conditions not in self._decoded:
            clauses = groupby(map(unpacked, sorted(conditions)), key=lambda parts: parts[0])
            self._decoded[conditions] = tuple(_condition(self.problem.features[f], list(c)) for f, c in clauses)
        return self._decoded[conditions]

    def premises(self, genome: Genome) -> Premises:
        """With the user's before them, and the default rule's after."""
        written = zip(genome.rules, genome.sizes.tolist(), strict=True)
        found = [self._premise(tuple(rule[:size].tolist())) for rule, size in written]
        return [*(rule.conditions for rule in self.problem.start), *found, ()]
