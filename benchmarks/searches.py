"""The searches for voting rules beside each other, and beside pymoo's, on the first paper's six sets."""

import itertools
import time
from functools import partial

import moocore
import numpy as np
import pandas as pd
from common import PAPER_SIX, paths, run_parts, show, table
from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.decomposition.tchebicheff import Tchebicheff
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import IntegerRandomSampling
from pymoo.optimize import minimize
from sklearn.model_selection import train_test_split

from pyweka_moea import (
    EnoraSelection,
    EnoraSurvival,
    RuleCrossover,
    RuleMutation,
    RuleProblem,
    RuleSampling,
    VotingRulesClassifier,
)
from pyweka_moea.learners.papers.voting.evolution import evolved
from pyweka_moea.learners.papers.voting.learn import posed
from pyweka_moea.learners.papers.voting.settings import EVOLUTIONARY, VotingSettings
from pyweka_moea.learners.registry import warm_up

POPULATION = 50
SEEDS = range(1, 11)
VARIATIONS = {
    "paper": {"variation": "paper"},
    "differential": {"variation": "differential"},
    "F = 0": {"variation": "differential", "scale_factor": 0},
}
PAPERS_RULES = (2, 7, 2, 14, 10, 15)
SHORT_GENERATIONS = {"enora": 100, "moead": 100, "mode": 300}  # pymoo would take most of a day at the paper's 20,000


class ScaledTchebycheff(Tchebicheff):
    """pymoo's MOEA/D does not scale its objectives, and would see little but the number of rules."""

    def _do(self, objectives, weights, **options):
        return super()._do(objectives, weights * [1, 0.01], **options)


def _moead():
    """On five other sets, these operators did better than exchanging rules and redrawing a gene."""
    weights = np.linspace([0, 1], [1, 0], POPULATION)
    operators = {"sampling": IntegerRandomSampling(), "crossover": SBX(prob=1.0, eta=3), "mutation": PM(eta=3)}
    return MOEAD(weights, decomposition=ScaledTchebycheff(), **operators)


PEERS = {
    "moead": {"MOEAD": _moead},
    "mode": {"GDE3, CR 0.5": lambda: GDE3(POPULATION), "GDE3, CR 0.1": lambda: GDE3(POPULATION, CR=0.1)},
}


def _timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def _means(rows, values, digits):
    frame = pd.DataFrame(rows).pivot_table(values, "data", "search", sort=False)
    frame.loc["mean"] = frame.mean()
    print(f"{values}\n")
    show(frame, digits)


def at_the_papers_budget(folder):
    """A million evaluations on two thirds of the rows, and the accuracy on the rest. Means of five seeds and splits."""
    rows = []
    for path in paths(folder, PAPER_SIX):
        X, y = table(path).to_pandas()
        for seed in SEEDS[:5]:
            X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
            for algorithm, variation in itertools.product(EVOLUTIONARY, VARIATIONS):
                if variation == "F = 0" and algorithm != "mode":
                    continue
                warm_up(algorithm)
                learner = VotingRulesClassifier(algorithm=algorithm, random_state=seed, **VARIATIONS[variation])
                _, seconds = _timed(learner.fit, X_train, y_train)
                figures = {"hypervolume": learner.hypervolume_[-1], "held-out %": 100 * learner.score(X_test, y_test)}
                rows.append(
                    {"data": path.stem, "search": f"{algorithm}, {variation}", "CPU seconds": seconds} | figures
                )
    for values, digits in (("hypervolume", 3), ("held-out %", 1), ("CPU seconds", 2)):
        _means(rows, values, digits)
    by_search = pd.DataFrame(rows).groupby(["search", "data"], sort=False)["hypervolume"].sem() ** 2
    print("The standard error of each mean hypervolume, from the seeds\n")
    show(np.sqrt(by_search.groupby("search", sort=False).sum()) / len(PAPER_SIX), 3)


def _by_pymoo(data, name, label, seed):
    """The hypervolume of all that it evaluated, which is at least that of what it returns."""
    problem = RuleProblem(*data.to_pandas())
    budget = ("n_eval", POPULATION * (SHORT_GENERATIONS[name] + 1))
    result, seconds = _timed(partial(minimize, problem, PEERS[name][label](), budget, seed=seed))
    return problem.to_classifier(result.X).hypervolume_.max(), seconds


def _by_us(data, name, generations):
    """The hypervolume after each generation, and the seconds, as means of the seeds."""
    warm_up(name)
    settings = VotingSettings(algorithm=name, generations=generations)
    decoder, objective = posed(data, settings)
    runs = [_timed(evolved, decoder, settings, objective, np.random.default_rng(seed)) for seed in SEEDS[:5]]
    return np.mean([volumes for (_, volumes), _ in runs], axis=0), np.mean([seconds for _, seconds in runs])


def against_pymoo(folder):
    """On all the rows, as means of five seeds. The times are of the search alone.

    `faster` is at equal evaluations. For `sooner`, ours stops at the generation where it has matched pymoo's result.
    """
    rows = []
    for path in paths(folder, PAPER_SIX):
        data = table(path)
        for name, peers in PEERS.items():
            theirs = [np.mean([_by_pymoo(data, name, label, seed) for seed in SEEDS[:5]], axis=0) for label in peers]
            their_volume, their_seconds = max(map(tuple, theirs))
            volumes, seconds = _by_us(data, name, SHORT_GENERATIONS[name])
            row = {"data": path.stem, "search": name, "ours": volumes[-1], "pymoo's": their_volume}
            row["faster"] = their_seconds / seconds
            if volumes[-1] >= their_volume:
                generations = max(1, int(np.argmax(volumes >= their_volume)))
                row["sooner"] = their_seconds / _by_us(data, name, generations)[1]
            rows.append(row)
    show(pd.DataFrame(rows).set_index("data"), 3)


def the_papers_parts(folder):
    """The training hypervolume of `enora`, and of pymoo with the paper's parts, after 100 generations."""
    rows = []
    for path in paths(folder, PAPER_SIX[:3]):
        X, y = table(path).to_pandas()
        problem, generations = RuleProblem(X, y), SHORT_GENERATIONS["enora"]
        parts = {"crossover": RuleCrossover(), "mutation": RuleMutation(), "survival": EnoraSurvival()}
        enora = GeneticAlgorithm(POPULATION, RuleSampling(), EnoraSelection(), **parts, eliminate_duplicates=False)
        fronts = [minimize(problem, enora, ("n_gen", generations + 1), seed=seed).F for seed in SEEDS[:5]]
        width = problem.max_rules - problem.xl[-1]
        theirs = pd.Series([moocore.hypervolume(front, ref=[1, problem.max_rules]) / width for front in fronts])
        own = VotingRulesClassifier(algorithm="enora", generations=generations)
        ours = pd.Series([own.set_params(random_state=seed).fit(X, y).hypervolume_[-1] for seed in range(30)])
        error = ours.std() * np.sqrt(1 / len(ours) + 1 / len(theirs))
        rows.append({"data": path.stem, "enora": ours.mean(), "pymoo": theirs.mean(), "standard error": error})
    show(pd.DataFrame(rows).set_index("data"), 4)


def memetic(folder):
    """Training accuracy within the paper's number of rules. Medians of ten seeds."""
    for path, n_rules in zip(paths(folder, PAPER_SIX), PAPERS_RULES, strict=True):
        fits = [VotingRulesClassifier(random_state=seed).fit(*table(path).to_pandas()) for seed in SEEDS]
        accuracies = [fitted.choose(max_rules=n_rules).model_.training_accuracy for fitted in fits]
        print(f"{path.stem}, {n_rules} rules: {100 * np.median(accuracies):.2f} %")


def evaluations(folder):
    """RuleProblem.evaluate on breast-cancer, in populations of 100 random genomes."""
    problem = RuleProblem(*table(*paths(folder, ["breast-cancer"])).to_pandas())
    populations = np.random.default_rng(1).integers(problem.xl, problem.xu + 1, (1000, 100, problem.n_var))
    problem.evaluate(populations[0])
    _, seconds = _timed(lambda: [problem.evaluate(population) for population in populations])
    print(f"{100 * len(populations) / seconds:,.0f} evaluations a CPU second\n")


if __name__ == "__main__":
    parts = (evaluations, against_pymoo, the_papers_parts, at_the_papers_budget, memetic)
    run_parts(__doc__, {part.__name__: part for part in parts})
