"""Default fits of simulated tables, against their known truths. The scenarios are in tests/truths/scenarios."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from truths.harness import answers, cases
from truths.tables import SCENARIOS

SOUND = ["flags new rows", "flags a subset", "flags a new mix"]
SOMETIMES = ["in range", "in range, worst group", "flags a new mix"]


def records_of(chosen, n_fits, store):
    """Each scenario gets about so many fits, shared among its cases. Those that the store holds are not run again."""
    known = [json.loads(line) for line in store.read_text().splitlines()] if store and store.exists() else []
    known = {(record["case"], record["seed"]): record for record in known}
    for case in chosen:
        n_cases = sum(other.scenario == case.scenario for other in chosen)
        for seed in range(max(1, round(n_fits / n_cases))):
            record = known.get((str(case), seed))
            if record is None:
                record = {"case": str(case), "seed": seed, **case._asdict(), **answers(case, seed)}
                if store:
                    with store.open("a") as file:
                        print(json.dumps(record), file=file)
            yield record


def percent(share):
    return "" if np.isnan(share) else f"{100 * share:.0f} %"


def summary(fits):
    covers = [is_covered for figures in fits["covers"] for _, is_covered in figures]
    return {
        "Fits": len(fits),
        "Band error": f"{fits['band error'].mean():.2f}",
        "Group error": f"{fits['group error'].mean():.2f}",
        "Total": f"{fits['total'].mean():.2f}",
        "Intervals": percent(np.mean(covers)),
        "Ranges": percent(fits["in range"].mean()),
        "Worst group": percent(fits["in range, worst group"].mean()),
        "False flags": percent(np.nanmean(fits[SOUND].to_numpy(float))),
        "True flags": percent(fits["flags a doubled effect"].mean()),
    }


def show(title, groups):
    frame = pd.DataFrame({name: summary(fits) for name, fits in groups}).T.rename_axis(title)
    print(frame.to_markdown(disable_numparse=True), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold all of these, such as cox card")
    parser.add_argument("--fits", type=int, default=24, help="for each scenario")
    parser.add_argument("--store", type=Path, help="a file that keeps each fit's answers, so that a run can resume")
    given = parser.parse_args()
    chosen = [case for case in cases() if all(word in str(case) for word in given.words)]
    frame = pd.DataFrame(records_of(chosen, given.fits, given.store))
    frame = frame.reindex(columns=frame.columns.union(SOMETIMES))
    by_scenario = frame.groupby("scenario", sort=False)
    show("Scenario", [(SCENARIOS[name].change.__doc__.splitlines()[0], fits) for name, fits in by_scenario])
    show("Model", [*frame.groupby(frame["family"] + " " + frame["form"]), ("all", frame)])
    covers = pd.DataFrame(list(frame["covers"].explode().dropna()), columns=["Figure", "Covered"])
    print(
        covers.groupby("Figure")["Covered"].agg(Intervals="size", Covered=lambda own: percent(own.mean())).to_markdown()
    )


if __name__ == "__main__":
    main()
