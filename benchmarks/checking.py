"""CPU seconds of the `check` command with its page, beside those of the `fit` that made its model."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

ROWS = 200_000
MANY_CLASSES = 500
CASES = {
    "card": ("two", ["-l", "scorecard"]),
    "risk list": ("two", ["-l", "risklist"]),
    "rule list": ("two", ["-l", "rulelist"]),
    "card for a number": ("number", ["-l", "scorecard"]),
    "card for a count": ("count", ["-l", "scorecard", "--exposure", "years"]),
    "survival card": ("survival", ["-l", "scorecard", "--time", "days", "--event", "y"]),
    "500 classes": ("many", ["-l", "rulelist"]),
}


def table(kind, seed):
    """Fourteen numbers and six labels, of which half bear on the outcome. The table of many classes has 5,000 rows."""
    generator = np.random.default_rng(seed)
    n_rows = 10 * MANY_CLASSES if kind == "many" else ROWS
    X = pd.DataFrame(generator.normal(size=(n_rows, 14)).round(2)).add_prefix("x")
    for number in range(6):
        X[f"c{number}"] = generator.choice(list("abcdef"), n_rows)
    score = X.iloc[:, :7] @ np.linspace(0.7, 0.1, 7) + 0.5 * X[["c0", "c1", "c2"]].isin(["a", "b"]).sum(axis=1) - 2
    if kind == "many":
        codes = np.where(generator.random(n_rows) < 0.9, X.index, generator.permutation(n_rows)) % MANY_CLASSES
        return X.assign(x0=X.index % MANY_CLASSES, y=[f"class {code}" for code in codes])
    if kind == "count":
        years = generator.uniform(0.1, 1, n_rows).round(2)
        return X.assign(years=years, y=generator.poisson(years * np.exp(score)))
    if kind == "survival":
        days, seen = generator.exponential(1000 * np.exp(-score)), generator.uniform(1, 3650, n_rows)
        return X.assign(days=np.ceil(np.minimum(days, seen)), y=1 * (days < seen))
    noisy = score + generator.logistic(size=n_rows)
    return X.assign(y=noisy.round(2) if kind == "number" else 1 * (noisy > 0))


def seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run([sys.executable, "-m", "pyweka_moea", *map(str, arguments)], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measured(folder, case):
    kind, options = CASES[case]
    past, new, few, model, page = (folder / name for name in ("a.csv", "b.csv", "c.csv", "m.json", "card.html"))
    table(kind, 0).to_csv(past, index=False)
    table(kind, 1).to_csv(new, index=False)
    table("two" if kind == "many" else kind, 2)[:300].to_csv(few, index=False)
    seconds("fit", few, *options)  # so that nothing is compiled in the timed fit
    fit = seconds("fit", past, *options, "-o", model)
    check = seconds("check", model, new, "-o", page)
    return [case, fit, check, check / fit, page.stat().st_size / 1e6]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of {', '.join(CASES)}")
    with tempfile.TemporaryDirectory() as name:
        rows = [measured(Path(name), case) for case in parser.parse_args().cases]
    print(tabulate(rows, ["Model", "fit", "check", "Ratio", "Page, MB"], "github", floatfmt=".2f"))
