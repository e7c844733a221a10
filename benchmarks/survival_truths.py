"""How far each fifth of a survival model's risks is from the truth, at its worst horizon, on simulated tables.

python benchmarks/survival_truths.py [--fits 10]
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from truths.harness import FORMS, Case, Trial
from truths.scenarios.survival import NAMES, worst_fifth


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fits", type=int, default=10, help="training tables for each scenario and form")
    seeds = range(parser.parse_args().fits)
    warnings.simplefilter("ignore")
    rows = {name: {} for name in NAMES}
    for name, row in rows.items():
        for form in FORMS:
            errors = [worst_fifth(Trial(Case(name, "cox", form), seed), 20_000) for seed in seeds]
            row |= {f"{form}, mean": np.mean(errors), f"{form}, worst": max(errors)}
            row[f"{form}, within .04"] = np.mean(np.array(errors) < 0.04)
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
