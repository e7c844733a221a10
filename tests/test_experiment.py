import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import warnings
from contextlib import closing, suppress

import pandas as pd
import pytest
from helpers import QUICK, arff, assert_refused
from in_process import in_process  # noqa: F401

from pyweka_moea import Experiment, InputError, InputWarning, as_weka, load, load_results
from pyweka_moea.data.dataset import to_frame
from pyweka_moea.experiment import experiment
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.weka.instances import from_instances
from pyweka_moea.weka.jvm import java

pytestmark = pytest.mark.slow
LEARNERS = ["JRip", "hider --generations 10"]
here = pytest.mark.usefixtures("in_process")
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals")


def figures(results):
    frame = results.to_pandas()
    return frame.drop(columns=[name for name in frame if "time" in name.lower()])


def stored(output):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{output}.store?mode=ro", uri=True)) as store:
        return dict(store.execute("SELECT id, measures FROM folds"))
    return {}


def wait_for_folds(output, count):
    deadline = time.monotonic() + 240
    while len(stored(output)) < count and time.monotonic() < deadline:
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unbroken():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "run_tasks", lambda work, folds, *_: ((fold, work(fold)) for fold in folds))
        return figures(Experiment([arff("iris")], LEARNERS).run())


@here
@pytest.mark.parametrize("on", ["cv:4", "split:66"])
def test_every_fold_equals_wekas_own_experiment(tmp_path, on):
    java("weka.core.Instances")
    from weka.experiments import SimpleCrossValidationExperiment, SimpleRandomSplitExperiment

    files, output = [str(arff("iris")), str(arff("breast-cancer"))], str(tmp_path / "weka.arff")
    shared = {"datasets": files, "classifiers": list(map(as_weka, LEARNERS)), "runs": 2, "result": output}
    wekas = (
        SimpleCrossValidationExperiment(folds=4, **shared)
        if on == "cv:4"
        else SimpleRandomSplitExperiment(percentage=66, **shared)
    )
    wekas.setup()
    wekas.run()
    theirs, ours = figures(load_results(output)), figures(Experiment(files, LEARNERS, on=on, runs=2).run())
    keys = [name for name in theirs if name.startswith("Key_")]
    columns = keys + [name for name in theirs.select_dtypes("number") if theirs[name].notna().any()]
    assert {"Serialized_Model_Size", "Percent_correct", "Area_under_PRC", "measureNumRules"} < set(columns)
    ours, theirs = (frame.sort_values(keys, ignore_index=True)[columns] for frame in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)


@here
def test_wekas_tester_opens_the_results_and_agrees(tmp_path):
    results = Experiment([arff("iris"), arff("diabetes")], ["OneR", "ZeroR", QUICK["hider"]()], on="cv:4", runs=2).run(
        tmp_path / "r.arff"
    )
    table = java("weka.core.Instances")(java("java.io.FileReader")(str(tmp_path / "r.arff")))
    tester = java("weka.experiment.PairedCorrectedTTester")()
    tester.setInstances(table)
    tester.setOptions(["-D", "1", "-R", "2", "-F", "3", "-G", "4,5,6"])
    tester.setResultMatrix(java("weka.experiment.ResultMatrixPlainText")())
    tallies = (
        tester.multiResultsetFull(0, table.attribute("Percent_correct").index()).split("(v/ /*)")[1].split("\n")[0]
    )
    ours = next(line for line in str(results).splitlines() if line.startswith("win/tie/loss"))
    assert ours.split()[1:] == [tally.strip("()") for tally in tallies.split() if "/" in tally]
    assert "0/0/2" in ours
    assert len(to_frame(from_instances(table, "r"))) == 48


@pytest.mark.filterwarnings("ignore:.*folds that this run lacks")
@here
def test_only_what_is_new_or_changed_runs_again(tmp_path):
    data, output = shutil.copy(arff("iris"), tmp_path), tmp_path / "r.csv"

    def new_folds(*learners):
        before = stored(output)
        results = Experiment([data], learners, on="cv:3", runs=1).run(output, n_jobs=1)
        assert before.items() <= stored(output).items()
        pd.testing.assert_frame_equal(figures(load_results(output)), figures(results))
        return len(stored(output)) - len(before)

    assert [new_folds("J48"), new_folds("J48"), new_folds("J48", "OneR"), new_folds("J48 -M 9", "OneR")] == [3, 0, 3, 3]
    with open(data, "a") as file:
        file.write("5,3,1,0.2,Iris-setosa\n")
    assert new_folds("OneR") == 3


@posix_only
def test_a_run_that_is_broken_in_every_way_resumes_to_the_same_results(tmp_path, unbroken):
    output = tmp_path / "r.arff"
    arguments = ["compare", arff("iris"), "-l", LEARNERS[0], "-l", LEARNERS[1], "-o", output]
    for blow in ("full disk", "SIGINT", "SIGKILL"):
        script = "import resource, signal, sys; from pyweka_moea.cli.main import main\n"
        script += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        script += "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n" if blow == "full disk" else ""
        script += "sys.exit(main(sys.argv[1:]))"
        kept = stored(output)
        command = [sys.executable, "-c", script, *arguments, "--jobs", "1"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            if blow != "full disk":
                wait_for_folds(output, len(kept) + 2)
                process.send_signal(getattr(signal, blow))
            message = process.communicate(timeout=240)[1]
        assert process.returncode != 0
        assert blow == "SIGKILL" or ("will resume" in message and "Traceback" not in message)
        assert kept.items() <= stored(output).items()
        assert not output.exists()

    kept = stored(output)
    (scratch := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "JAVA_TOOL_OPTIONS": f"-Djava.io.tmpdir={scratch}"}
    command = [sys.executable, "-m", "pyweka_moea", *arguments, "--jobs", "2"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert not list(scratch.iterdir())
    pd.testing.assert_frame_equal(figures(load_results(output)), unbroken)
    assert kept.items() < stored(output).items()


@posix_only
def test_a_dask_cluster_takes_every_kind_of_learner_and_survives_the_loss_of_a_worker(tmp_path, unbroken):
    from distributed import Client, LocalCluster
    from sklearn.model_selection import KFold
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.tree import DecisionTreeClassifier

    def from_objects(**where):
        learners = [make_pipeline(FunctionTransformer(lambda X: -X), DecisionTreeClassifier()), as_weka("OneR")]
        tables = {"iris": load(arff("iris")).to_pandas()}
        return Experiment(tables, learners, on=KFold(2, shuffle=True)).run(tmp_path / "objects.arff", **where)

    output, killed = tmp_path / "r.arff", []
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client:
            (victim,) = client.run(os.getpid).values()

        def kill():
            wait_for_folds(output, 3)
            os.kill(victim, signal.SIGKILL)
            killed.append(len(stored(output)))

        (killer := threading.Thread(target=kill)).start()
        results = Experiment([arff("iris")], LEARNERS).run(output, scheduler=cluster.scheduler_address)
        killer.join()
        remote = from_objects(scheduler=cluster.scheduler_address)
    assert killed[0] < 60
    pd.testing.assert_frame_equal(figures(results), unbroken)
    assert len(remote.predictions()) == 300
    pd.testing.assert_frame_equal(from_objects().to_pandas(), remote.to_pandas())  # the times too: nothing ran again


def test_a_task_that_kills_its_worker_fails_alone():
    outcomes = dict(run_tasks(lambda n: os._exit(1) if n == 2 else n * n, range(5), 2))
    assert isinstance(outcomes.pop(2), Failure)
    assert outcomes == {0: 0, 1: 1, 3: 9, 4: 16}


@here
def test_a_failing_learner_is_recorded_and_the_rest_go_on(tmp_path):
    with pytest.warns(InputWarning, match="LinearRegression failed on iris"):
        Experiment([arff("iris")], ["LinearRegression", "OneR"], on="cv:3", runs=1).run(tmp_path / "r.arff", n_jobs=1)
    results = load_results(tmp_path / "r.arff")
    assert results.to_pandas()["Learner"].tolist() == ["OneR"] * 3
    assert "nominal class" in results.failures["iris", "LinearRegression"]


@here
def test_a_plan_comes_from_a_toml_file(cli, tmp_path):
    shutil.copy(arff("breast-cancer"), tmp_path)
    plan = 'datasets = ["breast-cancer.arff"]\nlearners = ["OneR", "ZeroR"]\n'
    plan += 'filter = "ReplaceMissingValues"\non = "cv:2"\n'
    (tmp_path / "plan.toml").write_text(plan)
    assert (
        "(3 x cv:2, with ReplaceMissingValues)" in cli("compare", tmp_path / "plan.toml", "-o", tmp_path / "r.arff").out
    )
    (tmp_path / "plan.toml").write_text(plan + "run = 3\n")
    assert_refused(
        cli("compare", tmp_path / "plan.toml", "-o", tmp_path / "r.arff"), "plan.toml", "did you mean 'runs'"
    )


def test_a_scheduler_with_no_workers_says_so():
    from distributed import LocalCluster

    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as cluster,
        warnings.catch_warnings(action="error", category=InputWarning),
        pytest.raises(InputWarning, match="the scheduler has no workers"),
    ):
        next(run_tasks(abs, [1], 1, cluster.scheduler_address))


def test_a_bad_plan_is_refused_before_any_fold(tmp_path):
    with pytest.raises(InputError, match="no learner 'J49'"):
        Experiment([arff("iris")], ["OneR", "J49"]).run(tmp_path / "r.arff")
    assert not list(tmp_path.iterdir())
