"""What an experiment keeps, and that nothing kept is lost."""

import shutil
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, arff
from in_process import in_process  # noqa: F401
from sklearn import metrics

from pyweka_moea import Experiment, InputError, InputWarning, load, load_results
from pyweka_moea.experiment.entrants import own

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]
STORED = FIXTURES / "formats"


def copied(name, folder):
    shutil.copy(STORED / f"{name}.store", folder)
    return shutil.copy(STORED / name, folder)


def small(learners, output=None, on="cv:2"):
    return Experiment([arff("iris")], learners, on=on, runs=1).run(output)


def test_a_version_2_store_opens_whole():
    results = load_results(STORED / "results-2.arff")
    assert (len(results.to_pandas()), len(results.models), len(results.fronts)) == (18, 6, 2)
    predictions = results.predictions()
    correct = (predictions["Actual"] == predictions["Predicted"]).groupby(
        [predictions[key] for key in ("Dataset", "Learner", "Fold")], sort=False
    )
    assert (100 * correct.mean()).tolist() == pytest.approx(results.to_pandas()["Percent_correct"].tolist())
    assert results.held_out_fronts()["Chosen"].sum() == 6


def test_a_version_1_store_is_read_untouched_and_migrated_to_be_written(tmp_path):
    output = copied("results-1.arff", tmp_path)
    with pytest.raises(InputError, match="no predictions"):
        load_results(output).predictions()
    assert (tmp_path / "results-1.arff.store").read_bytes() == (STORED / "results-1.arff.store").read_bytes()
    with pytest.warns(InputWarning, match="held 24 folds that this run lacks"):
        assert len(small("OneR", output).predictions()) == 150
    earlier = load_results(tmp_path / "results-1.earlier-1.arff")
    assert (len(earlier.to_pandas()), len(earlier.models), len(earlier.fronts)) == (24, 8, 4)


def test_every_model_of_a_front_is_scored_on_the_test_rows():
    X, y = load(arff("breast-cancer")).to_pandas()
    results = Experiment([arff("breast-cancer")], "rulelist --effort 0.05", on="split:66", runs=1).run()
    (front,), rows, scored = results.fronts.values(), results.predictions()["Row"], results.held_out_fronts()
    X, y = X.iloc[rows], y.iloc[rows].astype(str)
    assert len(scored) == len(front.front_) > 2
    for model, row in zip(front.front_, scored.itertuples(), strict=True):
        expected = [model.n_conditions, 100 * np.mean(model.predict(X) == y)]
        expected += [
            metrics.roc_auc_score(y, model.predict_proba(X)[:, 1]),
            metrics.log_loss(y, model.predict_proba(X)),
        ]
        assert [row.Conditions, row.Percent_correct, row.Weighted_avg_area_under_ROC, row.Log_loss] == pytest.approx(
            expected
        )


def test_cpu_time_counts_the_threads_of_a_search(monkeypatch):
    def burn():
        while time.thread_time() < 0.2:
            pass

    def learn(*arguments, learn=own.learn, **options):
        (thread := threading.Thread(target=burn)).start()
        thread.join()
        return learn(*arguments, **options)

    monkeypatch.setattr(own, "learn", learn)
    assert small("hider --generations 2", on="split:66").to_pandas()["UserCPU_Time_training"][0] >= 0.2


def test_files_merge_and_what_cannot_be_paired_is_named_apart(cli, tmp_path):
    a, b, c, d = (tmp_path / name for name in ("a.arff", "b.csv", "c.arff", "d.arff"))
    small(["OneR", "T=J48"], a), small(["OneR", "ZeroR"], b), small("T=J48 -M 9", c), small("OneR", d, "split:66")
    merged = load_results(a, b)
    pd.testing.assert_frame_equal(merged.predictions(), small(["OneR", "T=J48", "ZeroR"]).predictions())
    ran = cli("report", a, c, d)
    assert ran.status == 0
    for name in ("T (c.arff)", "iris (d.arff)"):
        assert name in ran.out
        assert f"is shown as {name!r}" in ran.err


def test_compare_reads_as_fit_does_and_takes_test_files(cli, tmp_path):
    (tmp_path / "t.csv").write_text("dose;y\n" + "".join(f"{i},5;{i // 10}\n" for i in range(20)), "utf-16")
    reading = "--nominal", "y", "--decimal", ",", "--encoding", "utf-16"
    ran = cli("compare", tmp_path / "t.csv", "--test", tmp_path / "t.csv", "-l", "IBk", *reading, "-o", "-")
    assert ran.out.startswith("@relation InstanceResultListener")
    assert "100.00" in ran.err


def test_a_damaged_fold_runs_again(tmp_path, in_process):  # noqa: F811
    whole = small("OneR", tmp_path / "r.arff")
    content = (tmp_path / "r.arff.store").read_bytes()
    for damaged in (b'"Percent_correct": \xff', b'"Percent_correct": 1'):
        (tmp_path / "r.arff.store").write_bytes(content.replace(b'"Percent_correct": 9', damaged, 1))
        in_process.clear()
        with pytest.warns(InputWarning, match="damaged folds, which run again: 1"):
            again = small("OneR", tmp_path / "r.arff")
        assert len(in_process) == 1
        assert again.to_pandas()["Percent_correct"].equals(whole.to_pandas()["Percent_correct"])


def damaged(folder, column, junk):
    (table, name), output = column.split("."), copied("results-2.arff", folder)
    with closing(sqlite3.connect(f"{output}.store")) as store, store:
        first = load_results(output).to_pandas()["Fold_id"][0]
        store.execute(f"UPDATE {table} SET {name} = {junk} WHERE id = ?", [first])
    return output


@pytest.mark.parametrize("junk", ["x'ff'", "7"])
@pytest.mark.parametrize("column", ["folds.measures", "held_out.figures", "held_out.predictions"])
def test_a_damaged_fold_is_noted_and_the_rest_open(tmp_path, column, junk):
    output = damaged(tmp_path, column, junk)
    with pytest.warns(InputWarning, match="damaged folds, whose predictions are lost.*: 1$"):
        results = load_results(output)
    with pytest.warns(InputWarning, match="1 of 18 folds have no predictions"):
        assert results.predictions().groupby(["Dataset", "Learner", "Fold"]).ngroups == 17
    assert len(results.models) == 6


@pytest.mark.parametrize("column", ["folds.model", "folds.front"])
def test_a_damaged_model_is_refused(tmp_path, column):
    with pytest.raises(InputError, match="the result store is damaged"):
        load_results(damaged(tmp_path, column, "x'ff'"))


def test_a_table_is_known_by_the_hash_that_release_0_2_gave_it():
    stored = load_results(STORED / "results-2.arff").to_pandas().query("Dataset == 'iris'")
    assert set(small("ZeroR").to_pandas()["Table_id"]) == set(stored["Table_id"])
