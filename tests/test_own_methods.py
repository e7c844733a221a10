"""A researcher's own objective, and own algorithm."""

import pickle
import subprocess
import sys

import moocore
import numpy as np
import pytest
from helpers import QUICK, arff, assert_refused, mixed_table
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from sklearn import metrics
from sklearn.model_selection import cross_val_score

from pyweka_moea import InputError, RuleProblem, RuleSearchClassifier, load, load_model

LEARNERS = ["enora", "moead", "mode", "memetic", "rulelist"]


def cost(confusion):
    """A missed recurrence costs five false alarms."""
    return confusion[0, 1] + 5 * confusion[1, 0]


def error(confusion):
    return 1 - confusion.trace() / confusion.sum()


def nsga2(problem, seed):
    return minimize(problem, NSGA2(20), ("n_gen", 5), seed=seed).X


def random_genomes(problem, count):
    return np.random.default_rng(0).integers(problem.xl, problem.xu + 1, (count, problem.n_var))


@pytest.fixture(scope="module")
def cancer():
    return load(arff("breast-cancer")).to_pandas()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_function_is_what_is_made_small_and_its_model_opens_without_it(learner, cancer, cli, tmp_path):
    X, y = cancer
    fitted = QUICK[learner](objective=cost, pick="best").fit(X, y)
    costs = [cost(metrics.confusion_matrix(y, model.predict(X))) for model in fitted.front_]
    assert [model.training_loss for model in fitted.front_] == pytest.approx(costs)
    assert costs[-1] < cost(metrics.confusion_matrix(y, QUICK[learner](pick="best").fit(X, y).predict(X)))
    fitted.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").predict(X).tolist() == fitted.predict(X).tolist()
    shown = cli("show", tmp_path / "model.json")
    assert shown.status == 0
    assert "training cost" in shown.out
    assert_refused(cli("check", tmp_path / "model.json", arff("breast-cancer"), "--stability", "2"), "was a function")


@pytest.mark.parametrize("learner", ["enora", "nsga2", "moead", "mode"])
def test_the_error_as_a_function_gives_the_model_of_accuracy(learner, cancer):
    own, built_in = (QUICK[learner](objective=objective).fit(*cancer) for objective in (error, "accuracy"))
    assert [model.rules for model in own.front_] == [model.rules for model in built_in.front_]


@pytest.mark.parametrize("learner", ["enora", "memetic", "rulelist"])
def test_a_faulty_function_is_reported(learner, cancer):
    with pytest.raises(InputError, match="give a loss"):
        QUICK[learner](objective=lambda confusion: confusion.trace()).fit(*cancer)
    with pytest.raises(InputError, match="must give a finite number"):
        QUICK[learner](objective=lambda c: error(c) if error(c) in (0, 1) else np.nan).fit(*cancer)


@pytest.mark.parametrize("learner", ["memetic", "rulelist"])
def test_a_function_that_is_flat_in_a_class_does_not_rule_it_out(learner, cancer):
    def worst_recall(confusion):
        return 1 - (confusion.diagonal() / confusion.sum(axis=1)).min()

    X, y = cancer
    for model in QUICK[learner](objective=worst_recall).fit(X, y).front_[1:]:
        assert metrics.log_loss(y, model.predict_proba(X)) < 1


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("positive", ["recurrence-events", "no-recurrence-events"])
def test_f1_is_of_the_positive_class(learner, positive, cancer):
    X, y = cancer
    for model in QUICK[learner](objective="f1", positive=positive).fit(X, y).front_:
        assert 1 - model.training_loss == pytest.approx(metrics.f1_score(y, model.predict(X), pos_label=positive))


@pytest.mark.parametrize("options", [{}, {"max_conditions": 9}, {"max_conditions": 9, "size_objective": "rules"}])
def test_a_genomes_objectives_are_those_of_its_classifier(options):
    X, y = mixed_table(1)
    weights = np.random.default_rng(0).random(150) + 1
    problem = RuleProblem(X, y, weights, max_rules=6, discretizer="1r", **options)
    genomes = random_genomes(problem, 12)
    for genome, (loss, size) in zip(genomes, problem.evaluate(genomes), strict=True):
        model = problem.to_classifier(genome).model_
        assert loss == pytest.approx(np.average(model.predict(X) != y, weights=weights))
        assert size == (model.n_conditions if len(options) == 1 else model.n_rules)
        assert model.n_conditions <= options.get("max_conditions", 99)


@pytest.mark.parametrize("sizes", [["rules", "conditions"], ["conditions", "rules"]])
def test_several_losses_and_both_sizes_are_those_of_each_genomes_classifier(cancer, sizes):
    X, y = cancer
    problem = RuleProblem(X, y, objective=["f1", "accuracy", cost], size_objective=sizes, max_rules=5)
    genomes = random_genomes(problem, 6)
    for genome, objectives in zip(genomes, problem.evaluate(genomes), strict=True):
        model = problem.to_classifier(genome).model_
        predicted = model.predict(X)
        f1 = metrics.f1_score(y, predicted, pos_label="recurrence-events")
        scaled_cost = cost(metrics.confusion_matrix(y, predicted)) / (201 + 5 * 85)
        counts = [getattr(model, f"n_{size}") for size in sizes]
        assert objectives.tolist() == pytest.approx([1 - f1, np.mean(predicted != y), scaled_cost, *counts])
        assert model.training_loss == pytest.approx(1 - f1)
    fitted = RuleSearchClassifier(search=nsga2, objective=["accuracy", "mcc"], size_objective=sizes).fit(X, y)
    assert np.all(np.diff([getattr(model, f"n_{sizes[0]}") for model in fitted.front_]) > 0)


def test_a_genome_of_blanks_predicts_the_first_class(cancer):
    problem = RuleProblem(*cancer, size_objective="conditions")
    assert problem.evaluate(problem.xu).tolist() == pytest.approx([85 / 286, 0])
    assert set(problem.to_classifier(problem.xu).predict(cancer[0])) == {"no-recurrence-events"}


def test_pymoos_result_becomes_a_classifier_that_prints_saves_and_exports(cancer, cli, tmp_path):
    X, y = cancer
    problem = pickle.loads(pickle.dumps(RuleProblem(X, y, max_rules=8)))
    result = minimize(problem, NSGA2(20), ("n_gen", 10), seed=1)
    fitted = problem.to_classifier(result.X)
    points = [(1 - np.mean(model.predict(X) == y), model.n_rules) for model in fitted.front_]
    np.testing.assert_allclose(sorted(points), np.unique(result.F, axis=0))
    assert fitted.evaluations_ == 200
    assert fitted.hypervolume_[-1] == pytest.approx(moocore.hypervolume(result.F, ref=[1, 8]) / 6)
    assert pickle.loads(pickle.dumps(fitted)).predict(X).tolist() == fitted.predict(X).tolist()
    fitted.save(tmp_path / "model.json")
    assert str(fitted.model_) in cli("show", tmp_path / "model.json").out
    assert "CASE" in cli("show", tmp_path / "model.json", "--sql", "--dialect", "sqlite").out


def test_a_search_of_ones_own_is_a_scikit_learn_classifier(cancer):
    own = RuleSearchClassifier(search=nsga2, objective=cost, max_rules=4)
    scores = cross_val_score(own, *cancer, cv=3)
    assert scores.tolist() == cross_val_score(own, *cancer, cv=3).tolist()
    assert scores.tolist() != cross_val_score(own.set_params(random_state=2), *cancer, cv=3).tolist()


def test_bad_genomes_and_options_are_refused(cancer):
    problem = RuleProblem(*cancer, max_rules=2)
    genome = problem.xl.copy()
    for value in (-1, 9, np.nan):
        genome[0] = value
        with pytest.raises(InputError, match="gene 0 of genome 0 .* must be from 0 to 8"):
            problem.evaluate(genome)
    for genomes in (None, genome[1:], "rules"):
        with pytest.raises(InputError, match="genomes must be"):
            problem.to_classifier(genomes)
    with pytest.raises(InputError, match="no option 'max_rule'.*max_rules"):
        RuleProblem(*cancer, max_rule=3)
    for options in ({"objective": []}, {"objective": ["f1", "fl"]}, {"size_objective": ["rules", "auto"]}):
        with pytest.raises(InputError, match="empty list|objective|several sizes"):
            RuleProblem(*cancer, **options)
    with pytest.raises(InputError, match="search must be a function"):
        RuleSearchClassifier().fit(*cancer)


@pytest.mark.slow
def test_only_the_problem_needs_pymoo():
    script = "import sys; sys.modules['pymoo'] = None\nfrom pyweka_moea import *\nprint('imported')\n"
    command = [sys.executable, "-c", script + "from pyweka_moea import RuleProblem"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.stdout == "imported\n"
    assert "pip install 'pyweka-moea[pymoo]'" in ran.stderr
