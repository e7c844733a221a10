"""The two jobs that Python gives the kernels. They share one entry, since a second would compile their parts again."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.learners.lists.annealing import Schedule, anneal
from pyweka_moea.learners.lists.fitting import Workspace, new_workspace
from pyweka_moea.learners.lists.state import NOWHERE, Genome, ListState, first_rules, load, new_genome
from pyweka_moea.learners.lists.tidying import Cuts, tidy

NO_CUTS = Cuts(np.zeros(0), np.zeros(0, np.int64))
NO_RNG = np.zeros(1, np.uint64)


@kernel
def _run(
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
    workspace = by_reference(workspace)
    load(state, start)
    if schedule.most_steps > 0:
        return anneal(state, workspace, schedule, out, rng, halt)
    return tidy(state, cuts, schedule.price, out, halt)


def annealed(state: ListState, schedule: Schedule, start: Genome, rng: Array, halt: Array) -> Genome | None:
    """The best list within the limits, if any was found. `state` must be new."""
    out = new_genome(state)
    count = _run(state, new_workspace(state), schedule, NO_CUTS, start, out, rng, halt)
    return None if count == NOWHERE else first_rules(out, count)


def tidied(state: ListState, cuts: Cuts, price: float, genome: Genome, halt: Array) -> Genome:
    out = new_genome(state)
    no_steps = Schedule(price, 0, 0, 0.0, 0, 0.0)
    count = _run(state, new_workspace(state), no_steps, cuts, genome, out, NO_RNG, halt)
    # A rule that has lost every condition is the new default.
    return first_rules(out, int(np.append(out.sizes[:count] == 0, True).argmax()))
