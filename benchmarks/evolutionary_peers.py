"""Our learners beside HEROS, ExSTraCS, Ex-Fuzzy and RuleKit, on the standard twenty and the same folds.

It needs `pip install skheros scikit-ExSTraCS ex-fuzzy rulekit`. RuleKit starts a JVM of its own, which cannot share a
process with Weka's, so the folds are scikit-learn's. The results file keeps each fit, and a rerun resumes.
"""

import contextlib
import io
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import STANDARD_TWENTY, geometric_mean, parser, paths, show, table
from sklearn.model_selection import StratifiedKFold

from pyweka_moea import HiderClassifier, RuleListClassifier, VotingRulesClassifier

N_FOLDS = 3
SEED = 1


def _nominal(X):
    return [position for position, name in enumerate(X) if X[name].dtype == "category"]


def _numbered(X):
    """Labels become their codes, and gaps stay gaps."""
    codes = {name: X[name].cat.codes.replace(-1, np.nan) for name in X.columns[_nominal(X)]}
    return X.assign(**codes).to_numpy(float)


# Each learner is a function of the training rows. It returns a function that predicts, and one that gives the size.


def ours(learner, X, y):
    fitted = learner(random_state=SEED, n_jobs=1).fit(X, y)
    return fitted.predict, lambda: (fitted.model_.n_rules, fitted.model_.n_conditions)


def heros(X, y, **budget):
    """Its model is the first of its front, the most accurate on the training rows, as its `predict` assumes."""
    from skheros.heros import HEROS

    fitted = HEROS(random_state=SEED, **budget).fit(_numbered(X), y, cat_feat_indexes=_nominal(X))

    def size():
        rules = fitted.get_model_rules()
        return len(rules), rules["Condition Indexes"].map(len).sum()

    return lambda rows: fitted.predict(_numbered(rows)), size


def exstracs(X, y, **budget):
    from skExSTraCS import ExSTraCS

    kinds = {"discrete_attribute_limit": "d", "specified_attributes": np.array(_nominal(X), int)}
    fitted = ExSTraCS(random_state=SEED, **kinds, **budget).fit(_numbered(X), y)
    rules = fitted.population.popSet
    return (
        lambda rows: fitted.predict(_numbered(rows)),
        lambda: (len(rules), sum(len(rule.specifiedAttList) for rule in rules)),
    )


def ex_fuzzy(X, y):
    """It refuses gaps, so they take the training rows' median, or their commonest label."""
    from ex_fuzzy.evolutionary_fit import BaseFuzzyRulesClassifier

    numbers, nominal = pd.DataFrame(_numbered(X)), _nominal(X)
    fill = numbers.median()
    fill[nominal] = numbers.mode().iloc[0][nominal]

    def filled(rows):
        return pd.DataFrame(_numbered(rows)).fillna(fill).to_numpy()

    mask = np.array([numbers[column].nunique() if column in nominal else 0 for column in numbers])
    fitted = BaseFuzzyRulesClassifier(categorical_mask=mask).fit(filled(X), y)
    rules = fitted.rule_base.get_rules()
    return (
        lambda rows: fitted.predict(filled(rows)),
        lambda: (len(rules), sum(np.count_nonzero(np.array(rule.antecedents) >= 0) for rule in rules)),
    )


def rulekit(X, y):
    from rulekit.classification import RuleClassifier

    def as_text(rows):
        labels = rows.iloc[:, _nominal(rows)].astype(object)
        return rows.assign(**labels.where(labels.notna(), None))

    fitted = RuleClassifier()
    fitted.fit(as_text(X), pd.Series(y, name="target").astype(str))
    rule_set = fitted.model
    n_rules = len(rule_set.rules)

    def predict(rows):
        """RuleKit numbers labels as it meets them, so without the training rows in front it can mix them up."""
        return fitted.predict(as_text(pd.concat([X, rows])))[len(X) :]

    return predict, lambda: (n_rules, round(n_rules * rule_set.stats.conditions_per_rule))


LEARNERS = {
    "rulelist": partial(ours, RuleListClassifier),
    "hider": partial(ours, HiderClassifier),
    "enora": partial(ours, partial(VotingRulesClassifier, algorithm="enora")),
    "memetic": partial(ours, VotingRulesClassifier),
    "RuleKit": rulekit,
    "Ex-Fuzzy": ex_fuzzy,
    "ExSTraCS": exstracs,
    "HEROS": heros,
    # A tenth of the default iterations. HEROS's settings are those of the example in its README.
    "ExSTraCS-short": partial(exstracs, learning_iterations=10_000),
    "HEROS-short": partial(heros, iterations=10_000, pop_size=500, model_iterations=100),
}


def rows_of(path):
    """No learner sees a column that is empty, or one that names the rows."""
    X, y = table(path).to_pandas()
    names_rows = [name for name in X.columns[_nominal(X)] if X[name].nunique() > 0.9 * len(X)]
    return X.drop(columns=names_rows).dropna(axis=1, how="all"), pd.factorize(y, sort=True)[0]


def measured(learner, X, y, fold):
    train, test = list(StratifiedKFold(N_FOLDS, shuffle=True, random_state=SEED).split(X, y))[fold]
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.process_time()
        predict, size = LEARNERS[learner](X.iloc[train], y[train])
        seconds = time.process_time() - start
        accuracy = 100 * np.mean(np.asarray(predict(X.iloc[test])).astype(int) == y[test])
    return dict(zip(("accuracy", "rules", "conditions", "seconds"), (accuracy, *size(), seconds), strict=True))


def warm_up(learner, X, y):
    """Imports, compiled kernels and a JVM's start are not the learner's time. The slow peers need only the import."""
    if learner.startswith(("HEROS", "ExSTraCS")):
        import skExSTraCS  # noqa: F401
        import skheros.heros  # noqa: F401
    else:
        measured(learner, X, y, 0)


def summary(results, learners):
    """Over the folds that all of these learners have finished."""
    by_fold = results.pivot(index=["data", "fold"], columns="learner").loc[:, (slice(None), learners)].dropna()
    means = by_fold.groupby("data").mean()
    show(means["accuracy"][learners], 1)
    overall = {name: geometric_mean(means[name]) for name in ("rules", "conditions")}
    print(f"{len(by_fold)} folds of {len(means)} tables. Sizes are geometric means.\n")
    show(pd.DataFrame({"accuracy": means["accuracy"].mean(), **overall, "seconds": means["seconds"].mean()}))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("results", type=Path, help="a CSV file")
    arguments.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS)[:8])
    arguments.add_argument("--smallest", type=int, default=20, help="how many of the tables, by rows times columns")
    arguments.add_argument("--folds", type=int, default=N_FOLDS, help=f"how many of the {N_FOLDS} folds")
    chosen = arguments.parse_args()
    tables = {path.stem: rows_of(path) for path in paths(chosen.data, STANDARD_TWENTY)}
    names = sorted(tables, key=lambda name: tables[name][0].size)[: chosen.smallest]
    done = pd.read_csv(chosen.results).to_dict("records") if chosen.results.exists() else []
    finished = {(row["data"], row["fold"], row["learner"]) for row in done}
    fits = [(name, fold, learner) for fold in range(chosen.folds) for name in names for learner in chosen.learners]
    pending = [fit for fit in fits if fit not in finished]
    for learner in {learner for _, _, learner in pending}:
        for name in ("iris", "hepatitis"):
            warm_up(learner, *tables[name])
    for name, fold, learner in pending:
        done.append({"data": name, "fold": fold, "learner": learner} | measured(learner, *tables[name], fold))
        pd.DataFrame(done).to_csv(chosen.results, index=False)
    results = pd.DataFrame(done)
    summary(results[results["data"].isin(names) & (results["fold"] < chosen.folds)], chosen.learners)


if __name__ == "__main__":
    main()
