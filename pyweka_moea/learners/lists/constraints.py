"""Whether a list keeps to its user's limits.

A list is monotone if each rule with a bound on a limited feature has the highest risk of all the rules from it on, when
meeting it should raise the risk, or else the lowest. A row that enters or leaves the rule trades it for one of those.
"""

import numpy as np

from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import AT_LEAST, BELOW, feature_of, kind_of
from pyweka_moea.learners.lists.scoring import EXPOSURE, HITS, by_likelihood, has_mean
from pyweka_moea.learners.lists.state import NOWHERE, TRIAL, ListState, n_rules, take_out

NO_WEIGHT = 1e-7  # running sums of fractional weights do not return to exactly zero


@inlined
def is_owed(state: ListState, feature: int) -> bool:
    """Whether a feature is required, and the list lacks it."""
    owed = False
    for required in state.limits.required:
        owed |= required == feature and state.uses[feature] == 0
    return owed


@inlined
def n_owed(state: ListState) -> int:
    count = 0
    for feature in state.limits.required:
        count += state.uses[feature] == 0
    return count


@inlined
def _risk(state: ListState, slot: int) -> float:
    """What the finished model will predict, or something in the same order."""
    limits = state.limits
    if has_mean(state.scoring):
        return (state.sums[slot, HITS] + limits.prior_hits) / (state.sums[slot, EXPOSURE] + limits.prior_weight)
    return (state.sums[slot, limits.positive] + limits.prior_hits) / (state.decided[slot] + limits.prior_weight)


@inner
def misplaced(state: ListState) -> int:
    """The place of the last rule that breaks the monotone limits, or NOWHERE."""
    limits = state.limits
    lowest = np.inf
    highest = -np.inf
    if limits.positive == NOWHERE:
        return NOWHERE
    for place in range(n_rules(state), -1, -1):
        slot = state.order[place]
        if state.decided[slot] < NO_WEIGHT and place < n_rules(state):
            continue
        risk = _risk(state, slot)
        if not limits.least_risk <= risk <= limits.most_risk:
            return place
        # A rule's own class always leads its probabilities, so its class outranks its rate.
        risk += not by_likelihood(state.scoring) and state.label[slot] == limits.positive
        for index in range(state.size[slot]):
            condition = state.rules[slot, index]
            side = signed(kind_of(condition) == AT_LEAST) - signed(kind_of(condition) == BELOW)
            push = side * limits.directions[feature_of(condition)]
            if (push > 0 and risk < highest) or (push < 0 and risk > lowest):
                return place
        lowest = min(lowest, risk)
        highest = max(highest, risk)
    return NOWHERE


@inner
def drop_unfit(state: ListState) -> None:
    """Remove the rules that decide too few rows, or none, or that break the monotone limits."""
    least = max(state.limits.min_coverage - NO_WEIGHT, NO_WEIGHT)
    for _ in range(n_rules(state)):
        unfit = misplaced(state)
        for place in range(n_rules(state) - 1, -1, -1):
            if state.decided[state.order[place]] < least:
                unfit = place  # the first, since its rows may feed the others
        if unfit in (NOWHERE, n_rules(state)):  # the default rule cannot go
            break
        take_out(state, unfit, signed(TRIAL))
