"""The first paper's parts for pymoo, which are also the slow twins of the kernels."""

import moocore
import numpy as np
import pytest
from helpers import arff
from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.population import Population
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from test_selection import entered, random_points

from pyweka_moea import (
    EnoraSelection,
    EnoraSurvival,
    InputError,
    RuleCrossover,
    RuleMutation,
    RuleProblem,
    RuleSampling,
    VotingRulesClassifier,
    load,
)
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting import genomes, selection
from pyweka_moea.learners.papers.voting.pymoo_selection import slots
from pyweka_moea.learners.papers.voting.pymoo_variation import Chromosome


class KernelsRandom:
    """The kernels' random numbers behind NumPy's names, so that both sides make the same choices."""

    def __init__(self, state):
        self.state = state.copy()

    def integers(self, bound):
        return below(self.state, bound)

    def random(self):
        return uniform(self.state)


@pytest.fixture(scope="module")
def cancer():
    return load(arff("breast-cancer")).to_pandas()


def enora(size):
    parts = {"crossover": RuleCrossover(), "mutation": RuleMutation(), "survival": EnoraSurvival()}
    return GeneticAlgorithm(size, RuleSampling(), EnoraSelection(), **parts, eliminate_duplicates=False)


@pytest.mark.parametrize("coarseness", [1, 6, 100])  # of the losses: with few ties, with many, and all equal
def test_the_kernels_keep_the_same_survivors_and_choose_the_same_parents(cancer, coarseness):
    problem = RuleProblem(*cancer)
    for seed in range(10):
        points = random_points(seed)
        points[:, 0] = np.floor(points[:, 0] * 30 / coarseness) / 30
        ranking = entered(points, 31)
        selection.survive(ranking, 60, 31)
        survivors = EnoraSurvival().do(problem, Population.new(F=points, X=np.arange(60)), n_survive=31)
        members = ranking.members[:31]
        assert survivors.get("X").tolist() == sorted(members)
        is_dominated = ~moocore.is_nondominated(survivors.get("F"), keep_weakly=True)
        assert (survivors.get("rank") - is_dominated).tolist() == ranking.level[members.argsort()].tolist()
        np.testing.assert_allclose(survivors.get("crowding"), ranking.crowding[members.argsort()])

        state = np.array([seed], np.uint64)
        parents = EnoraSelection().do(
            problem, survivors[members.argsort().argsort()], 10, 2, random_state=KernelsRandom(state)
        )
        assert [p.X for p in parents.ravel()] == [members[selection.tournament(ranking, 31, state)] for _ in range(20)]


def test_the_kernels_breed_the_same_children(cancer):
    problem = RuleProblem(*cancer, max_rules=6)
    theirs = genomes.initial_genomes(problem._evaluator.alphabet, 6, 200, np.random.default_rng(0))

    def chromosome(member):
        rules = theirs.rules[member, : theirs.n_rules[member]].tolist()
        return Chromosome(rules, theirs.crossover[member], theirs.mutation[member])

    state = np.array([1], np.uint64)
    random = KernelsRandom(state)
    for pair in np.arange(200).reshape(-1, 2).tolist():
        parents = Population([chromosome(member).individual(problem) for member in pair])
        children = RuleCrossover().do(problem, parents, [[0, 1]], random_state=random)
        children = RuleMutation().do(problem, children, random_state=random)
        genomes.cross(theirs, *pair, state)
        for member, child in zip(pair, children, strict=True):
            genomes.mutate(theirs, member, state)
            assert Chromosome.of(child, problem, None) == chromosome(member)


def test_the_first_population_has_every_size_and_each_class_has_a_rule():
    problem = RuleProblem(*load(arff("iris")).to_pandas(), max_rules=7)
    first = [Chromosome.of(individual, problem, None) for individual in RuleSampling().do(problem, 40, seed=1)]
    assert [len(member.rules) for member in first[:5]] == [3, 4, 5, 6, 7]
    assert {tuple(rule[-1] for rule in member.rules[:3]) for member in first} == {(0, 1, 2)}
    assert {member.crossover for member in first} == {member.mutation for member in first} == {0, 1, 2}


def test_three_objectives_have_a_grid_of_slots():
    corners = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [0.1, 0, 1], [0, 0.9, 0]])
    assert slots(corners, 16, "worst").tolist() == [2 + 4 * 2, 0 + 4 * 3, 3 + 4 * 0, 2 + 4 * 0, 0 + 4 * 3]


@pytest.mark.slow
def test_pymoo_reaches_enoras_hypervolume_with_the_papers_parts(cancer):
    def by_pymoo(seed):
        front = minimize(RuleProblem(*cancer), enora(20), ("n_gen", 41), seed=seed).F
        return moocore.hypervolume(front, ref=[1, 12]) / 10

    own = VotingRulesClassifier(algorithm="enora", population_size=20, generations=40)
    curves = np.array([own.set_params(random_state=seed).fit(*cancer).hypervolume_ for seed in range(12)])
    margin = 3 * curves[:, -1].std() * np.sqrt(1 / 12 + 1 / 6)
    assert np.mean([by_pymoo(seed) for seed in range(6)]) == pytest.approx(curves[:, -1].mean(), abs=margin)
    assert curves[:, 0].mean() < curves[:, -1].mean() - 2 * margin  # so a search that learnt nothing would fail


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options", "distance"), [("zdt1", {"n_var": 6}, 0.05), ("bnh", {}, 3)])
def test_enoras_selection_solves_other_problems(name, options, distance):
    problem = get_problem(name, **options)
    algorithm = NSGA2(40, selection=EnoraSelection(), survival=EnoraSurvival())
    result = minimize(problem, algorithm, ("n_gen", 60), seed=1)
    assert IGD(problem.pareto_front())(result.F) < distance
    assert moocore.is_nondominated(result.F, keep_weakly=True).all()
    assert result.pop.get("FEAS").all()


@pytest.mark.parametrize(
    "part", [{"sampling": RuleSampling()}, {"crossover": RuleCrossover()}, {"mutation": RuleMutation()}]
)
def test_each_operator_works_among_pymoos_own_and_refuses_another_problem(cancer, part):
    problem = RuleProblem(*cancer, size_objective=["conditions", "rules"])
    assert minimize(problem, NSGA2(8, **part), ("n_gen", 3), seed=1).F.shape[1] == 3
    with pytest.raises(InputError, match="need a RuleProblem, not ZDT1"):
        minimize(get_problem("zdt1"), NSGA2(8, **part), ("n_gen", 3), seed=1)
