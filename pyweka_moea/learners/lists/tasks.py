"""The jobs that Python gives the kernels. They share one entry, since a second would compile their parts again."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.learners.lists.annealing import Schedule, anneal
from pyweka_moea.learners.lists.fitting import Workspace, new_workspace
from pyweka_moea.learners.lists.state import NOWHERE, Genome, ListState, first_rules, load, new_genome
from pyweka_moea.learners.lists.tidying import Cuts, tidy

LOAD, ANNEAL, TIDY = range(3)
NO_STEPS = Schedule(0.0, 0, 0, 0.0, 0, 0.0)
NO_CUTS = Cuts(np.zeros(0), np.zeros(0, np.int64))
NO_RNG = np.zeros(1, np.uint64)
NO_HALT = np.zeros(1, np.uint8)


@kernel
def _run(
    job: int,
    state: ListState,
    workspace: Workspace,
    schedule: Schedule,
    cuts: Cuts,
    start: Genome,
    out: Genome,
    rng: Array,
    halt: Array,
) -> int:
    state = by_reference(state)
    load(state, start)
    if job == ANNEAL:
        return anneal(state, by_reference(workspace), schedule, out, rng, halt)
    if job == TIDY:
        return tidy(state, cuts, schedule.price, out, halt)
    return NOWHERE


def deciding_rules(state: ListState, genome: Genome) -> Array:
    """The place of the rule that decides each row. Here and below, `state` must be new."""
    _run(LOAD, state, new_workspace(state), NO_STEPS, NO_CUTS, genome, genome, NO_RNG, NO_HALT)
    return state.place.take(state.owner)


def annealed(state: ListState, schedule: Schedule, start: Genome, rng: Array, halt: Array) -> Genome | None:
    """The best list within the limits, if any was found."""
    out = new_genome(state)
    count = _run(ANNEAL, state, new_workspace(state), schedule, NO_CUTS, start, out, rng, halt)
    return None if count == NOWHERE else first_rules(out, count)


def tidied(state: ListState, cuts: Cuts, price: float, genome: Genome, halt: Array) -> Genome:
    out = new_genome(state)
    count = _run(TIDY, state, new_workspace(state), NO_STEPS._replace(price=price), cuts, genome, out, NO_RNG, halt)
    # A rule that has lost every condition is the new default.
    return first_rules(out, [*out.sizes[:count].tolist(), 0].index(0))
