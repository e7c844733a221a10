"""Tables and small conversions that many tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

from pyweka_moea import HiderClassifier, RuleListClassifier, ScorecardClassifier, VotingRulesClassifier
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.formats.frames import from_series, from_table

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
NASTY = ["it's", 'say "hi"', "a,b", "50%", "{x}", "?", "back\\slash", "two\nlines", "tab\there", "é漢", " pad ", "=1+1"]
QUICK = {
    "rulelist": lambda **options: RuleListClassifier(**{"effort": 0.15} | options),
    "risklist": lambda **options: RuleListClassifier(
        **{"effort": 0.15, "objective": "log_loss"} | _unvalidated(options)
    ),
    "scorecard": lambda **options: ScorecardClassifier(**{"effort": 0.3, "max_conditions": 15} | _unvalidated(options)),
    "hider": lambda **options: HiderClassifier(**{"generations": 20} | options),
    "hybrid": lambda **options: HiderClassifier(**{"generations": 20, "encoding": "hybrid"} | options),
    "memetic": lambda **options: VotingRulesClassifier(**{"effort": 0.1} | options),
    "sparse": lambda **options: VotingRulesClassifier(**{"effort": 0.1, "size_objective": "conditions"} | options),
    "enora": lambda **options: VotingRulesClassifier(**{"algorithm": "enora", "generations": 200} | options),
    "nsga2": lambda **options: VotingRulesClassifier(**{"algorithm": "nsga2", "generations": 200} | options),
    "moead": lambda **options: VotingRulesClassifier(**{"algorithm": "moead", "generations": 200} | options),
    "mode": lambda **options: VotingRulesClassifier(**{"algorithm": "mode", "generations": 200} | options),
}


def _unvalidated(options):
    """Validation triples a fit's time, so a test asks for it."""
    return options if options.get("pick") == "validated" else {"validation": 0} | options


def arff(name):
    return ROOT / "arff" / f"{name}.arff"


def mixed_table(seed, n_rows=150, n_classes=3):
    """Numbers, labels and dates with gaps, and a class that depends on them, with noise."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "height": generator.normal(size=n_rows).round(2),
            "count": generator.integers(0, 8, n_rows).astype(float),
            "soil": pd.Categorical(generator.choice(list("abcde"), n_rows), list("edcbaz")),
            "wet": pd.Categorical(generator.choice(["yes", "no"], n_rows)),
            "planted": pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(0, 900, n_rows), "D"),
        }
    )
    signal = (X["height"] > 0.3) * 1 + X["soil"].isin(["a", "c"]) + (X["planted"] > "2021-09-01") * 2
    codes = np.where(generator.random(n_rows) < 0.1, generator.integers(0, 9, n_rows), signal) % n_classes
    labels = ["keep", "cull", "prune", "graft", "fell"][:n_classes]
    y = pd.Series(pd.Categorical.from_codes(codes + 1, ["unused", *labels]), name="fate")
    return X.mask(generator.random(X.shape) < 0.06), y


def dataset(X, y, weights=None):
    inputs, (target, codes) = from_table(X), from_series(y.name, y)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    return Dataset("table", (*inputs.attributes, target), (*inputs.columns, codes), weights)


def rows_of(data):
    """Plain values, with None for missing."""
    columns = [
        [None if code < 0 else attribute.values[code] for code in column]
        if attribute.is_coded
        else [None if value != value else value for value in column.tolist()]
        for attribute, column in zip(data.attributes, data.columns, strict=True)
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def read_by_weka(path):
    """(names, rows, weights) as Weka's own loader has them."""
    from pyweka_moea.weka.jvm import java

    instances = java("weka.core.Instances")(java("java.io.FileReader")(str(path)))
    attributes = [instances.attribute(index) for index in range(instances.numAttributes())]
    rows = [
        [None if row.isMissing(a) else float(row.value(a)) if a.isNumeric() else row.stringValue(a) for a in attributes]
        for row in instances
    ]
    return [a.name() for a in attributes], rows, [row.weight() for row in instances]


def assert_refused(ran, *words):
    assert ran.status != 0
    assert len(ran.err.splitlines()) == 1, ran.err
    for word in words:
        assert word in ran.err
