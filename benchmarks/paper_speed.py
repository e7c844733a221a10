"""Children a second at the paper's budget, beside the same problem in pymoo's NSGA-II, on one core."""

import time

import numpy as np
import pandas as pd
from common import PAPER_SIX, parser, paths, show
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.operators.sampling.rnd import IntegerRandomSampling
from pymoo.optimize import minimize
from threadpoolctl import threadpool_limits

from pyweka_moea import load
from pyweka_moea.learners.papers.voting.decoding import RuleDecoder
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.registry import learn, settled, warm_up

POPULATION = 50
PEER_GENERATIONS = 200
SEEDS = range(1, 6)


class VotingProblem(Problem):
    """A genome is the most rules allowed, then how many of them count. One matrix product scores a population."""

    def __init__(self, training, columns):
        domain = [feature.n_codes for feature in training.features]
        self.training, self.max_rules = training, training.n_classes + 10
        self.offsets = np.cumsum(domain) - domain
        self.one_hot = np.zeros((sum(domain), columns.shape[1]), np.float32)
        self.one_hot[columns + self.offsets[:, None], np.arange(columns.shape[1])] = 1
        upper = np.append(np.tile([*domain, training.n_classes], self.max_rules) - 1, self.max_rules)
        lower = np.append(np.zeros(len(upper) - 1), training.n_classes)
        super().__init__(n_var=len(upper), n_obj=2, xl=lower, xu=upper, vtype=int)

    def _evaluate(self, genomes, out, *args, **kwargs):
        n_classes, sizes = self.training.n_classes, genomes[:, -1].astype(int)
        rules = genomes[:, :-1].astype(int).reshape(len(genomes), self.max_rules, -1)
        owner, rule = np.nonzero(np.arange(self.max_rules) < sizes[:, None])
        points = np.zeros((n_classes, len(genomes), len(self.one_hot)), np.float32)
        np.add.at(points, (rules[owner, rule, -1:], owner[:, None], rules[owner, rule, :-1] + self.offsets), 1)
        scores = (points.reshape(-1, len(self.one_hot)) @ self.one_hot).reshape(n_classes, len(genomes), -1)
        right = (scores.argmax(axis=0) == self.training.labels) @ self.training.weights
        out["F"] = np.column_stack([1 - right / self.training.weights.sum(), sizes])


class ExchangeRules(Crossover):
    def __init__(self):
        super().__init__(2, 2)

    def _do(self, problem, parents, *args, random_state, **kwargs):
        width = (problem.n_var - 1) // problem.max_rules
        genes = random_state.integers(0, problem.max_rules, (parents.shape[1], 1)) * width + np.arange(width)
        children, pairs = parents.copy(), np.arange(parents.shape[1])[:, None]
        children[:, pairs, genes] = parents[::-1][:, pairs, genes]
        return children


class RedrawOneGene(Mutation):
    def _do(self, problem, genomes, *args, random_state, **kwargs):
        genes, mutants = random_state.integers(0, problem.n_var, len(genomes)), genomes.copy()
        mutants[np.arange(len(genomes)), genes] = random_state.integers(problem.xl[genes], problem.xu[genes] + 1)
        return mutants


def pymoo_seconds(training, columns, seed):
    problem = VotingProblem(training, columns)
    algorithm = NSGA2(POPULATION, IntegerRandomSampling(), crossover=ExchangeRules(), mutation=RedrawOneGene(),
                      eliminate_duplicates=False)  # fmt: skip
    start = time.process_time()
    minimize(problem, algorithm, ("n_gen", PEER_GENERATIONS), seed=seed)
    return time.process_time() - start


def measure(path):
    data = load(path)
    decoder = RuleDecoder(data, settled(data, VotingSettings(algorithm="enora")))
    runs = []
    for seed in SEEDS:
        peer = POPULATION * PEER_GENERATIONS / pymoo_seconds(decoder.training, decoder.columns, seed)
        run = {"pymoo children/s": peer}
        for algorithm in ("enora", "nsga2"):
            warm_up(algorithm)
            start = time.process_time()
            front = learn(data, VotingSettings(algorithm=algorithm, random_state=seed))
            ours = front.evaluations / (time.process_time() - start)
            run |= {f"{algorithm} children/s": ours, f"{algorithm} / pymoo": ours / peer}
        runs.append(run)
    return pd.DataFrame(runs).median()


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    with threadpool_limits(1):
        show(pd.DataFrame({path.stem: measure(path) for path in paths(folder, [*PAPER_SIX, "splice"])}).T, 0)
