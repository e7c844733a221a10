"""Cards and lists for numbers, amounts, counts and ordered classes, beside their peers. Every figure is held out.

python benchmarks/outcomes.py DATA [numbers amounts ordered ...] [--only card] [--sets wages gifts] [--cache FOLDER]

DATA holds the folders `numeric`, `amounts`, `ordered` and `survival`. Their CSV files end with the target, or with
`time` and `event`.
"""

import argparse
import ast
import inspect
import time
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import PoissonRegressor, RidgeCV, TweedieRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.tree import SurvivalTree
from sksurv.util import Surv
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pyweka_moea
from pyweka_moea.formats.frames import from_table

N_FOLDS = 3  # the first of five
LEAST_LEAF = 10
BOOSTING = {"learning_rate": 0.06, "max_leaf_nodes": 16, "l2_regularization": 1, "max_features": 0.5}
POLICIES = 20_000
ORDERS = {"poverty-views": ["Too Little", "About Right", "Too Much"]}  # the other tables' classes sort in order


def encoded(estimator):
    """With medians for missing numbers, and a column for each label."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    labels = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=labels)
    return make_pipeline(columns, estimator)


# A learner takes the training X and y and the test X, and returns its predictions, its size and any further columns.


def ours(name, options, X, y, test):
    fitted = getattr(pyweka_moea, name)(n_jobs=1, **options).fit(X, y)
    return fitted.predict(test), fitted.model_.n_conditions, fitted.model_.distribution(test)


def plain(estimator, X, y, test):
    fitted = encoded(estimator).fit(X, y)
    model = fitted[-1]
    size = model.tree_.n_leaves - 1 if hasattr(model, "tree_") else np.size(getattr(model, "coef_", [])) or np.nan
    return fitted.predict(test), size, None


def tree_of_size(tree, list_name, X, y, test):
    """A tree with as many splits as our default list has conditions on the same rows."""
    conditions = getattr(pyweka_moea, list_name)(n_jobs=1, validation=0).fit(X, y).model_.n_conditions
    return plain(tree.set_params(max_leaf_nodes=max(conditions, 1) + 1), X, y, test)


def boosting(X, y, test):
    model = HistGradientBoostingRegressor(**BOOSTING, min_samples_leaf=10, early_stopping=False, random_state=1)
    return model.fit(X, y).predict(test), np.nan, None


def stopped_boosting(X, y, test):
    """With as many trees as a tenth of the training rows call for."""
    model = HistGradientBoostingRegressor(**BOOSTING, min_samples_leaf=10, early_stopping=True, max_iter=2000)
    return model.set_params(random_state=1).fit(X, y).predict(test), np.nan, None


def cubist(X, y, test):
    from cubist import Cubist

    def plainly_named(table):
        """Cubist refuses odd names, and labels that training lacked, which become the commonest."""
        labels = {name: table[name] for name in table.select_dtypes("category")}
        labels = {name: cells.where(cells.isin(X[name]), X[name].mode()[0]) for name, cells in labels.items()}
        codes = {name: cells.cat.codes.map("v{}".format) for name, cells in labels.items()}
        return table.assign(**codes).set_axis([f"x{n}" for n in range(table.shape[1])], axis=1).reset_index(drop=True)

    fitted = Cubist(random_state=1).fit(plainly_named(X), y)
    terms = fitted.coeffs_.filter(regex=r"^x\d+$").fillna(0).astype(bool).sum().sum()
    return fitted.predict(plainly_named(test)), len(fitted.splits_) + terms, None


def m5rules(X, y, test):
    from pyweka_moea.weka.classifiers import java_classifier
    from pyweka_moea.weka.instances import to_instances
    from pyweka_moea.weka.sizes import model_size

    data = from_table(pd.concat([X.assign(target=y), test]))
    model = java_classifier("M5Rules")
    model.buildClassifier(to_instances(data.take(slice(len(X)))))
    predicted = [model.classifyInstance(row) for row in to_instances(data.take(slice(len(X), None)))]
    return np.array(predicted), model_size(model)[1], None


def poisson_regression(X, y, test):
    model = encoded(PoissonRegressor(alpha=1e-6, max_iter=1000))
    model.fit(X.drop(columns="years"), y / X["years"], poissonregressor__sample_weight=X["years"])
    return model.predict(test) * test["years"].to_numpy(), model[-1].coef_.size, None


def our_counts(name, options, X, y, test):
    _, size, outputs = ours(name, {"family": "poisson", "exposure": "years"} | options, X, y, test)
    return outputs[:, 0] * test["years"].to_numpy(), size, None


def our_classes(name, options, X, y, test):
    fitted = getattr(pyweka_moea, name)(n_jobs=1, **options).fit(X, y)
    return fitted.predict_proba(test), fitted.model_.n_conditions, None


def proportional_odds(X, y, test):
    columns = encoded("passthrough").set_params(columntransformer__remainder__drop="first").fit(X)
    terms = columns.transform(X)
    fitted = OrderedModel(y, terms, distr="logit").fit(method="bfgs", maxiter=500, disp=False)
    return fitted.predict(columns.transform(test)), terms.shape[1], None


def read_tables(folder, names):
    for path in sorted(folder.glob("*.csv")):
        if not names or path.stem in names:
            table = pd.read_csv(path, keep_default_na=False, na_values=[""])
            yield path.stem, table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def numeric_tables(arguments):
    tables = read_tables(arguments.data / "numeric", arguments.sets)
    return {name: (table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)) for name, table in tables}


def amount_tables(arguments):
    tables = dict(read_tables(arguments.data / "amounts", arguments.sets))
    tables |= read_tables(arguments.data / "numeric", {"diamonds"} & set(arguments.sets or ["diamonds"]) or [""])
    return {name: (table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)) for name, table in tables.items()}


def ordered_tables(arguments):
    tables = {}
    for name, table in read_tables(arguments.data / "ordered", arguments.sets):
        classes = table.iloc[:, -1].tolist()
        tables[name] = table.iloc[:, :-1], pd.Categorical(classes, ORDERS.get(name, sorted(set(classes)))).codes
    return tables


def survival_tables(arguments):
    tables = read_tables(arguments.data / "survival", arguments.sets)
    return {name: (table.iloc[:, :-2], Surv.from_arrays(table["event"], table["time"])) for name, table in tables}


def policies(interaction):
    """Simulated claims. The log rate is linear in the columns, but for the young drivers of powerful cars."""
    generator = np.random.default_rng(7)
    X = pd.DataFrame({"age": generator.integers(18, 80, POLICIES), "power": generator.integers(40, 200, POLICIES)})
    X["region"] = pd.Categorical(generator.choice(["north", "south", "city"], POLICIES))
    X["noise"] = generator.normal(size=POLICIES)
    X["years"] = generator.uniform(0.1, 3, POLICIES)
    log_rate = -1.5 - 0.015 * (X["age"] - 45) + 0.005 * (X["power"] - 100) + 0.4 * (X["region"] == "city")
    log_rate += interaction * ((X["age"] < 30) & (X["power"] > 130))
    return X, generator.poisson(np.exp(log_rate) * X["years"]).astype(float)


def r2(y, predicted, outputs):
    figures = {"R2": metrics.r2_score(y, predicted)}
    return figures if outputs is None else figures | {"coverage": np.mean((outputs[:, 1] <= y) & (y <= outputs[:, 2]))}


def tweedie_explained(y, predicted, outputs):
    explained = metrics.d2_tweedie_score(y, predicted.clip(1e-3 * y.mean()), power=1.5)
    return {"deviance explained": explained, "total": predicted.sum() / y.sum()} | r2(y, predicted, outputs)


def log_loss(y, probabilities, _):
    return {"log-loss": metrics.log_loss(y, probabilities, labels=range(probabilities.shape[1]))}


def harrells_c(y, predicted, _):
    return {"Harrell's C": concordance_index_censored(y["event"], y["time"], predicted)[0]}


def deviance(y, predicted, _):
    return {"deviance": metrics.mean_poisson_deviance(y, predicted)}


def predictions(learner, X, y):
    """The test rows and the learner's answer in each fold."""
    folds = list(KFold(5, shuffle=True, random_state=7).split(X))[:N_FOLDS]
    return [(test, learner(X.iloc[train], y[train], X.iloc[test])) for train, test in folds]


def cached_predictions(learner, X, y, folder):
    """Kept under a hash of the learner's code and options, and of the table."""
    code = inspect.getsource(getattr(learner, "func", learner)) + inspect.getsource(encoded)
    path = folder / joblib.hash((code, repr(getattr(learner, "args", ())), X.to_csv(), y.tobytes()))
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        joblib.dump(predictions(learner, X, y), path)
    return joblib.load(path)


def compare(tables, fresh, peers, score, arguments):
    rows = []
    for name, (X, y) in tables.items():
        for title, learner in (fresh | peers).items():
            if title in fresh and arguments.only and title not in arguments.only:
                continue
            is_kept = title in peers and arguments.cache
            folds = cached_predictions(learner, X, y, arguments.cache) if is_kept else predictions(learner, X, y)
            for test, (predicted, size, outputs) in folds:
                rows.append({"table": name, "learner": title, "size": size} | score(y[test], predicted, outputs))
    means = pd.DataFrame(rows).groupby(["table", "learner"], sort=False).mean()
    for measure in means:
        table = means[measure].unstack(sort=False).dropna(axis=1, how="all")
        table.loc["mean"] = np.exp(np.log(table.clip(lower=1)).mean()) if measure == "size" else table.mean()
        print(table.rename_axis(measure).to_markdown(floatfmt=".1f" if measure == "size" else ".4f"), end="\n\n")


def numbers(arguments):
    tree = DecisionTreeRegressor(max_leaf_nodes=16, min_samples_leaf=LEAST_LEAF, random_state=1)
    peers = {"CART, 16 leaves": partial(plain, tree), "Cubist": cubist}
    peers |= {"ridge": partial(plain, RidgeCV(np.logspace(-2, 3, 11))), "M5Rules": m5rules, "boosting": boosting}
    peers["boosting, stopped early"] = stopped_boosting
    fresh = {
        "card": partial(ours, "ScorecardRegressor", arguments.options),
        "list": partial(ours, "RuleListRegressor", arguments.options),
        "tree": partial(tree_of_size, DecisionTreeRegressor(**tree.get_params()), "RuleListRegressor"),
    }
    compare(numeric_tables(arguments), fresh, peers, r2, arguments)


def survival(arguments):
    tree = SurvivalTree(max_leaf_nodes=8, min_samples_leaf=LEAST_LEAF, low_memory=True, random_state=1)
    forest = RandomSurvivalForest(min_samples_leaf=15, low_memory=True, random_state=1)
    peers = {"tree, 8 leaves": tree, "Cox": CoxPHSurvivalAnalysis(alpha=1), "forest": forest}
    fresh = {
        "card": partial(ours, "ScorecardSurvival", arguments.options),
        "list": partial(ours, "RuleListSurvival", arguments.options),
        "tree": partial(tree_of_size, SurvivalTree(**tree.get_params()), "RuleListSurvival"),
    }
    peers = {title: partial(plain, estimator) for title, estimator in peers.items()}
    compare(survival_tables(arguments), fresh, peers, harrells_c, arguments)


def amounts(arguments):
    fresh = {
        "card": partial(ours, "ScorecardRegressor", arguments.options),
        "list": partial(ours, "RuleListRegressor", arguments.options),
        "normal card": partial(ours, "ScorecardRegressor", arguments.options | {"family": "normal"}),
    }
    peers = {"Tweedie GLM": partial(plain, TweedieRegressor(power=1.5, alpha=1e-3, max_iter=1000))}
    compare(amount_tables(arguments), fresh, peers, tweedie_explained, arguments)


def ordered(arguments):
    fresh = {
        "card": partial(our_classes, "ScorecardClassifier", arguments.options | {"family": "ordinal"}),
        "list": partial(our_classes, "RuleListClassifier", arguments.options | {"family": "ordinal"}),
        "card by class": partial(our_classes, "ScorecardClassifier", arguments.options),
    }
    compare(ordered_tables(arguments), fresh, {"proportional odds": proportional_odds}, log_loss, arguments)


def counts(arguments):
    fresh = {
        "card": partial(our_counts, "ScorecardRegressor", arguments.options),
        "list": partial(our_counts, "RuleListRegressor", arguments.options),
    }
    tables = {"log-linear": policies(0), "interaction": policies(1)}
    compare(tables, fresh, {"Poisson regression": poisson_regression}, deviance, arguments)


def cpu_seconds(name, X, y, **options):
    estimator = getattr(pyweka_moea, name)(n_jobs=1, **options)
    started = time.process_time()
    estimator.fit(X, y)
    return time.process_time() - started


def speed(arguments):
    """CPU time of a fit on all the rows, as a ratio to a fit for two classes: above the median, or with an event."""
    tables = [("Regressor", name, X, y, y > np.median(y)) for name, (X, y) in numeric_tables(arguments).items()]
    tables += [("Survival", name, X, y, y["event"]) for name, (X, y) in survival_tables(arguments).items()]
    tables += [("Regressor", name, X, y, y > np.median(y)) for name, (X, y) in amount_tables(arguments).items()]
    for name, (X, y) in ordered_tables(arguments).items():
        tables.append(("Classifier", name, X, pd.Categorical(y, ordered=True), y >= np.median(y).clip(1)))
    forms = {"card": ("Scorecard", {}), "list": ("RuleList", {"objective": "log_loss"})}
    ratios = {}
    for title, (form, for_classes) in forms.items():
        if arguments.only and title not in arguments.only:
            continue
        warm = set()
        for kind, name, X, y, classes in tables:
            for _ in range(1 if kind in warm else 2):  # the first fit loads the kernels
                seconds = cpu_seconds(form + kind, X, y, **arguments.options)
                two_classes = cpu_seconds(form + "Classifier", X, classes, **for_classes | arguments.options)
            warm.add(kind)
            ratios[name, title] = seconds / two_classes
    table = pd.Series(ratios).unstack(sort=False)
    table.loc["mean"] = np.exp(np.log(table).mean())
    print(table.to_markdown(floatfmt=".2f"), end="\n\n")


def main():
    parts = {part.__name__: part for part in (numbers, amounts, ordered, survival, counts, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--only", nargs="+", choices=["card", "list", "tree", "peers"], help="what to fit afresh")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="only these tables")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the peers' predictions there")
    parser.add_argument("--options", type=ast.literal_eval, default={}, help="""ours, such as "{'effort': 2}" """)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts or parts:
        print(f"## {name}\n", flush=True)
        parts[name](arguments)


if __name__ == "__main__":
    main()
