import itertools
import re
from dataclasses import replace

import moocore
import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, assert_refused, dataset, mixed_table
from sklearn import metrics

from pyweka_moea import InputError, InputWarning, VotingRulesClassifier, load
from pyweka_moea.learners.papers.voting.evolution import evolved
from pyweka_moea.learners.papers.voting.learn import posed
from pyweka_moea.learners.papers.voting.settings import EVOLUTIONARY, VotingSettings

OBJECTIVES = ["accuracy", "rmse", "roc_area", "balanced_accuracy", "mcc", "f1", "geometric_mean"]
PINNED = {"enora": [(2, 222), (4, 228), (12, 233)], "nsga2": [(2, 224), (9, 226)]}


def reference_loss(objective, actual, predicted, weights):
    classes = np.unique(actual)
    error = np.average(actual != predicted, weights=weights)
    if objective in ("accuracy", "rmse"):
        return error if objective == "accuracy" else np.sqrt(2 * error / len(classes))
    if objective == "balanced_accuracy":
        return 1 - metrics.balanced_accuracy_score(actual, predicted, sample_weight=weights)
    if objective == "f1":
        return 1 - metrics.f1_score(actual, predicted, average="macro", sample_weight=weights)
    if objective == "geometric_mean":
        return 1 - metrics.recall_score(actual, predicted, average=None, sample_weight=weights).prod() ** (
            1 / len(classes)
        )
    score = metrics.roc_auc_score if objective == "roc_area" else metrics.matthews_corrcoef
    each = [score(actual == label, predicted == label, sample_weight=weights) for label in classes]
    mean = np.average(each, weights=[weights[actual == label].sum() for label in classes])
    return 1 - mean if objective == "roc_area" else (1 - mean) / 2


def maximum_matching(rules, rows, n_classes):
    matches = (rows[:, None, :] == rules[None, :, :-1]).sum(axis=2)
    return (matches @ np.eye(n_classes)[rules[:, -1]]).argmax(axis=1)


SEARCHES = list(itertools.product(EVOLUTIONARY, ["paper", "differential"]))


@pytest.mark.parametrize(("search", "objective"), list(zip(SEARCHES, itertools.cycle(OBJECTIVES))))
@pytest.mark.parametrize(("weighting", "max_conditions"), [("whole", None), ("fractional", None), ("whole", 12)])
def test_inherited_scores_and_the_hypervolume_equal_a_fresh_evaluation(search, max_conditions, weighting, objective):
    algorithm, variation = search
    generator = np.random.default_rng(3)
    weights = generator.integers(1, 5, 150) + (weighting == "fractional") * generator.random(150)
    options = {"max_rules": 9, "max_conditions": max_conditions, "population_size": 15, "generations": 150}
    settings = VotingSettings(
        algorithm=algorithm, variation=variation, objective=objective, discretizer="usd", **options
    )
    decoder, loss = posed(dataset(*mixed_table(1), weights), settings)
    training = decoder.training
    found, volumes = evolved(decoder, settings, loss, generator)
    least, most = (1, 12) if max_conditions else (3, 9)
    volume = moocore.hypervolume([(c.loss, c.size) for c in found], ref=[1, most]) / (most - least)
    assert volumes[-1] == pytest.approx(volume)
    assert volumes[-1] > volumes[0]
    for size, loss, rules in found[::3]:
        assert least <= size <= most
        assert size == (decoder.draft(rules).n_conditions if max_conditions else len(rules))
        predicted = maximum_matching(rules, decoder.columns.T, 3)
        assert loss == pytest.approx(reference_loss(objective, training.labels, predicted, training.weights))


def test_scores_hold_across_many_blocks_and_wide_rules():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.choice(list("ab"), (5000, 140))).add_prefix("x")
    y = pd.Series(generator.choice(list("pq"), 5000), name="y")
    for model in QUICK["enora"](generations=30).fit(X, y).front_:
        assert 1 - model.training_loss == pytest.approx(np.mean(model.predict(X) == y))


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("learner", ["memetic", "sparse", "rulelist"])
def test_each_models_loss_is_that_of_its_predictions(learner, objective):
    (X, y), weights = mixed_table(2), np.random.default_rng(0).random(150) + 1
    front = QUICK[learner](objective=objective).fit(X, y, weights).front_
    losses = [reference_loss(objective, y.to_numpy(), model.predict(X), weights) for model in front]
    assert [model.training_loss for model in front] == pytest.approx(losses)
    assert len(losses) > 1
    assert all(np.diff(losses) < 0)


@pytest.mark.parametrize("seed", range(4))
def test_memetic_finds_the_true_front_of_a_small_problem(seed):
    generator = np.random.default_rng(seed)
    rows = generator.integers(0, [3, 2, 2], (60, 3))
    labels = (generator.normal(size=(3, 3))[range(3), rows].sum(axis=1) + generator.normal(size=60) / 2 > 0) * 1
    rules = np.array(list(itertools.product(range(3), range(2), range(2), range(2))))
    # Of two classes, the second wins where the rules' votes for it, less those against, are positive.
    votes = ((rules[:, None, :-1] == rows).sum(axis=2) * (2 * rules[:, -1:] - 1)).astype(np.int8)
    best, truth = max(np.bincount(labels)), []
    for size in range(2, 6):
        rule_sets = np.array(list(itertools.combinations_with_replacement(range(len(rules)), size)))
        right = ((sum(votes[column] for column in rule_sets.T) > 0) == labels).sum(axis=1).max()
        truth += [(size, right)] if right > best else []
        best = max(best, right)
    front = VotingRulesClassifier(max_rules=5).fit(pd.DataFrame(rows).astype(str), labels).front_
    assert [(model.n_rules, round(60 * model.training_accuracy)) for model in front[1:]] == truth


@pytest.mark.parametrize(
    ("name", "rules", "percent"), [("tic-tac-toe", 2, 98.32), ("breast-cancer", 2, 79.67), ("monk2", 7, 77.7)]
)
def test_memetic_reaches_the_papers_figures(name, rules, percent):
    fitted = VotingRulesClassifier().fit(*load(arff(name)).to_pandas()).choose(max_rules=rules)
    assert 100 * fitted.model_.training_accuracy >= percent


@pytest.mark.parametrize("algorithm", ["enora", "nsga2"])
def test_the_papers_searches_keep_their_results_pick_and_hard_predictions(algorithm):
    """People publish under these names, so a change to what a seed gives must be deliberate."""
    X, y = load(arff("breast-cancer")).to_pandas()
    fitted = VotingRulesClassifier(algorithm=algorithm, generations=500).fit(X, y)
    front = [(model.n_rules, round(286 * model.training_accuracy)) for model in fitted.front_]
    assert front == PINNED[algorithm]
    assert fitted.model_ is fitted.front_[-1]
    assert set(fitted.predict_proba(X).ravel()) == {0, 1}
    assert len(fitted.hypervolume_) == 501
    assert fitted.hypervolume_[-1] > fitted.hypervolume_[0]


@pytest.mark.parametrize(("name", "rules", "percent"), [("tic-tac-toe", None, 98.32), ("monk2", 9, 77.7)])
def test_enora_reaches_the_papers_figures(name, rules, percent):
    fitted = VotingRulesClassifier(algorithm="enora", max_rules=rules).fit(*load(arff(name)).to_pandas())
    assert 100 * fitted.model_.training_accuracy >= percent


def test_the_points_table_and_explanations_add_up_to_the_prediction():
    X, y = load(arff("car")).to_pandas()
    model = QUICK["memetic"]().fit(X, y).model_
    points, sample = model.to_frame(), X.sample(40, random_state=0)
    points.index = points.index.str.removesuffix(" (or missing)")
    for (_, row), label, why in zip(sample.iterrows(), model.predict(sample), model.explain(sample), strict=True):
        totals = points.reindex([f"{name} = {value}" for name, value in row.items()]).sum()
        assert totals.idxmax() == label
        assert why.startswith(f"{label} ({totals.max():.0f})")
    assert "vote" in str(model)


def test_a_missing_or_unknown_value_is_the_training_mode():
    X, y = load(arff("breast-cancer")).to_pandas()
    fitted = QUICK["memetic"]().fit(X, y)
    expected = fitted.predict_proba(X.assign(**{"deg-malig": X["deg-malig"].mode()[0]}))
    for value in (None, "never seen"):
        np.testing.assert_array_equal(fitted.predict_proba(X.assign(**{"deg-malig": value})), expected)


def test_probabilities_rank_rows_better_than_hard_predictions():
    X, y = load(arff("diabetes")).to_pandas()
    fitted = QUICK["memetic"]().fit(X[:500], y[:500])
    truth, shares = y[500:] == fitted.classes_[1], fitted.predict_proba(X[500:])[:, 1]
    assert metrics.roc_auc_score(truth, shares) > metrics.roc_auc_score(truth, shares > 0.5) + 0.03
    assert metrics.log_loss(truth, shares) < metrics.log_loss(truth, np.full(len(truth), truth.mean()))


def test_rules_may_leave_attributes_out():
    front = QUICK["sparse"](max_conditions=8).fit(*load(arff("diabetes")).to_pandas()).front_
    sizes = [model.n_conditions for model in front]
    assert sizes == sorted(set(sizes))
    assert sizes[:2] == [0, 1]
    assert sizes[-1] <= 8


def test_too_few_rules_or_too_large_a_population_is_refused():
    X, y = load(arff("car")).to_pandas()
    with pytest.raises(InputError, match="at least the number of classes, 4"):
        VotingRulesClassifier(max_rules=3).fit(X, y)
    with pytest.raises(InputError, match="population_size must be at most the limit"):
        VotingRulesClassifier(algorithm="enora", population_size=10**9).fit(X, y)


@pytest.mark.parametrize("size_objective", ["auto", "rules"])
def test_max_conditions_holds_whatever_the_size_counts(size_objective):
    fitted = QUICK["memetic"](max_conditions=5, size_objective=size_objective)
    front = fitted.fit(*load(arff("car")).to_pandas()).front_
    assert max(model.n_conditions for model in front) <= 5
    assert front[-1].training_accuracy > 0.75
    sizes = [model.n_rules if size_objective == "rules" else model.n_conditions for model in front[1:]]
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize("learner", ["memetic", "sparse"])
def test_no_point_goes_to_a_label_that_no_row_has_and_no_rule_prints_twice(learner):
    data = load(arff("breast-cancer"))
    front = QUICK[learner]().fit(*data.to_pandas()).front_
    for model in front:
        assert all(c.holds(data.columns[c.attribute]).any() for rule in model.rules for c in rule.conditions)
        printed = re.findall(r"^R\d+(?: \(votes (\d+) times\))?: (.*)", str(model), re.MULTILINE)
        assert len({text for _, text in printed}) == len(printed)
        assert sum(int(times or 1) for times, _ in printed) == model.n_rules * (model.n_conditions > 0)
    tripled = replace(front[-1], rules=front[-1].rules[:1] * 3)
    assert re.findall("^R.*?:", str(tripled), re.MULTILINE) == ["R1 (votes 3 times):"]


@pytest.mark.parametrize("learner", ["memetic", "sparse"])
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"objective": "mcc"}])
def test_noise_with_gaps_earns_no_rule(learner, options):
    generator = np.random.default_rng(0)
    X, _ = mixed_table(0, 300)
    X = X.join(pd.DataFrame(generator.choice(list("abcd"), (300, 8))).add_prefix("x"))
    for share in (0.03, 0.3):
        assert QUICK[learner](**options).fit(X, generator.random(300) < share).model_.n_conditions == 0


@pytest.mark.parametrize(
    ("learner", "option"),
    [
        ("nsga2", {"effort": 2}),
        ("enora", {"neighbours": 5}),
        ("moead", {"scale_factor": 0.9}),
        ("mode", {"crossover_rate": 0.9, "variation": "paper"}),
        ("memetic", {"variation": "paper"}),
        ("mode", {"crowding": "printed"}),
        ("memetic", {"generations": 5}),
        ("hybrid", {"discretizer": "mdl"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(learner, option):
    with pytest.raises(InputError, match=f"{next(iter(option))} does nothing in"):
        QUICK[learner](**option).fit(*mixed_table(0))


@pytest.mark.parametrize("learner", [*EVOLUTIONARY, "memetic", "hider"])
def test_a_number_a_count_and_survival_are_refused_by_name(learner, cli, tmp_path):
    X, _ = mixed_table(0)
    X.dropna().to_csv(tmp_path / "plants.csv", index=False)
    assert_refused(cli("fit", tmp_path / "plants.csv", "--class", "height", "-l", learner), learner, "only classes")
    for option in ("--family poisson", "--exposure count", "--time count"):
        assert_refused(cli("fit", arff("iris"), "-l", f"{learner} {option}"), learner, option.split()[0])


@pytest.mark.parametrize(("algorithm", "usual"), [("enora", "paper"), ("moead", "paper"), ("mode", "differential")])
def test_each_search_has_its_usual_variation_and_can_take_the_other(algorithm, usual):
    curves = {
        variation: QUICK[algorithm](variation=variation).fit(*mixed_table(0)).hypervolume_.tolist()
        for variation in ("auto", "paper", "differential")
    }
    assert curves["auto"] == curves[usual]
    assert curves["paper"] != curves["differential"]


@pytest.mark.parametrize("option", ["population_size", "neighbours"])
def test_differential_variation_needs_four_rule_sets(option):
    QUICK["moead"](variation="differential", **{option: 4}).fit(*mixed_table(0))
    with pytest.raises(InputError, match=f"{option} must be at least 4"):
        QUICK["moead"](variation="differential", **{option: 3}).fit(*mixed_table(0))


@pytest.mark.parametrize(("algorithm", "variation"), SEARCHES)
def test_every_search_reaches_the_true_optimum_of_a_planted_vote(algorithm, variation):
    generator = np.random.default_rng(0)
    rows = generator.integers(0, 3, (400, 6))
    labels = maximum_matching(np.array([[0, 1, 2, 0, 1, 2, 0], [1, 2, 0, 1, 2, 0, 1]]), rows, 2)
    smallest = (
        QUICK[algorithm](generations=500, variation=variation).fit(pd.DataFrame(rows).astype(str), labels).front_[0]
    )
    assert (smallest.n_rules, smallest.training_accuracy) == (2, 1)


@pytest.mark.parametrize("algorithm", EVOLUTIONARY)
def test_a_time_limit_keeps_the_generations_that_ran(algorithm):
    fitted = QUICK[algorithm](generations=10**6, time_limit=0.05).fit(*mixed_table(0))
    assert 0 < len(fitted.hypervolume_) < 10**6
    assert fitted.hypervolume_.min() > 0


def coded_table(with_cut):
    """The code -7 is risky and -8 is safe. Ordinary values matter too, or do not."""
    generator = np.random.default_rng(0)
    months = generator.choice([-8, -7, *range(40)], 1500, p=[0.15, 0.15, *[0.7 / 40] * 40]).astype(float)
    is_bad = (months == -7) | (with_cut & (months >= 0) & (months < 15))
    return pd.DataFrame({"months": months}), is_bad


@pytest.mark.parametrize("with_cut", [True, False])
@pytest.mark.parametrize("learner", ["memetic", "sparse", "enora", "hider", "hybrid"])
def test_special_codes_are_not_cut_as_numbers(learner, with_cut):
    X, y = coded_table(with_cut)
    fitted = QUICK[learner]().fit(X, y)
    assert fitted.model_.schema.attributes[0].special == (-8, -7)
    assert fitted.score(X, y) == fitted.model_.training_accuracy == 1
    bounds = [bound for rule in fitted.model_.rules for condition in rule.conditions for bound in condition.bounds]
    assert all(bound >= 0 for bound in bounds)


@pytest.mark.parametrize("learner", ["memetic", "enora"])
def test_a_gap_that_training_lacked_is_the_commonest_interval_alone(learner):
    x = np.repeat([1.0, 2, 3, 4, 5, 6, 7], [20, 20, 20, 20, 20, 30, 40])  # the median is 5, in a rarer interval
    fitted = QUICK[learner](pick="best").fit(pd.DataFrame({"x": x}), np.searchsorted([2.5, 5.5], x) % 2 + (x > 5) * 2)
    later = pd.DataFrame({"x": [np.nan, 7]})
    assert fitted.explain(later)[0] == fitted.explain(later)[1]
    assert fitted.predict(later).tolist() == [2, 2]


def test_a_gap_that_training_never_had_earns_a_note():
    X, y = load(arff("iris")).to_pandas()
    fitted = QUICK["enora"](generations=20).fit(X, y)
    with pytest.warns(InputWarning, match=r"never missing in training.*commonest value \(2 of 2 rows\)"):
        fitted.predict(X[:2] * np.nan)


@pytest.mark.parametrize(("code", "unseen"), [(-9, 2), (999, 500)])
def test_an_amount_outside_trainings_range_is_still_no_code(code, unseen):
    X = pd.DataFrame({"months": np.tile([code, 20.0], 40)})
    fitted = QUICK["enora"](generations=20, special={"months": [code]}).fit(X, np.tile(["code", "plain"], 40))
    assert fitted.predict(pd.DataFrame({"months": [code, 20, unseen]})).tolist() == ["code", "plain", "plain"]
