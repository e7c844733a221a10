"""HIDER*'s two encodings against J48 and C5.0's rule mode. C5.0 needs `Rscript` with the C50 package on the PATH."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    SEVENTEEN,
    STANDARD_TWENTY,
    by_dataset,
    cross_validate,
    folds_of,
    paths,
    run_parts,
    show,
    table,
    timed_fit,
    weka_fold,
)

from pyweka_moea.experiment.reproduce_encodings import LEARNERS


def _c50(files):
    """On Weka's folds. C5.0 is fussy about names, so columns and labels are numbered."""
    tasks = folds_of(files, 1)
    with tempfile.TemporaryDirectory() as folder:
        for number, task in enumerate(tasks):
            parts = weka_fold(*task)
            frame = pd.DataFrame({"test": np.repeat([False, True], list(map(len, parts))).astype(int)})
            for index, attribute in enumerate(parts[0].attributes):
                column = pd.Series(np.concatenate([part.columns[index] for part in parts]))
                frame[f"a{index}"] = column.map("v{}".format).where(column >= 0) if attribute.is_coded else column
            frame.dropna(axis=1, how="all").to_csv(Path(folder, f"{number}.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name("c50.R"), folder, str(len(tasks))]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    frame = pd.read_csv(io.StringIO(output), sep=" ", names=["Percent_incorrect", "Rules"])
    return frame.assign(Dataset=[path.stem for path, _, _ in tasks], Learner="C5.0")


def _show_errors_and_rules(frame):
    tables = {"error": by_dataset(frame, "Percent_incorrect"), "rules": by_dataset(frame, "Rules")}
    both = pd.concat([table.add_suffix(f" {name}") for name, table in tables.items()], axis=1)
    both.loc["mean"], both.loc["median"] = both.mean(), both.median()
    show(both, 1)


def encodings(folder):
    """Held-out error and mean rules (the default rule included), 10-fold."""
    files = paths(folder, [*STANDARD_TWENTY, "bupa"])
    _show_errors_and_rules(pd.concat([cross_validate(files, LEARNERS, 1), _c50(files)]))


def further_sets(folder):
    """The same on seventeen sets that chose no setting, without C5.0."""
    _show_errors_and_rules(cross_validate(paths(folder, SEVENTEEN), LEARNERS, 1))


def speed(folder):
    """Median seconds of 10 warm fits on diabetes, and 10 x 10-fold held-out figures."""
    data = table(*paths(folder, ["diabetes"]))
    print(f"{np.median([timed_fit(data, 'hider', random_state=seed)[1] for seed in range(10)]):.3f} s\n")
    frame = cross_validate(paths(folder, ["iris", "diabetes"]), ["hider"], 10)
    show(frame.groupby("Dataset")[["Percent_correct", "Rules"]].mean())


if __name__ == "__main__":
    run_parts(__doc__, {"speed": speed, "encodings": encodings, "further_sets": further_sets})
