"""`reproduce`: Weka's learners give the published figures, and a stopped run resumes."""

import re
import shutil

import pytest
from helpers import arff
from in_process import in_process  # noqa: F401

from pyweka_moea.experiment import experiment, reproduce, reproduce_runs

pytestmark = pytest.mark.slow


@pytest.fixture
def runs(in_process, monkeypatch):  # noqa: F811
    """The folds and Explorer runs that were made, all in this process."""
    monkeypatch.setattr(reproduce_runs, "run_tasks", experiment.run_tasks)
    return in_process


def pairs_in(text, learner):
    """Ours and the published figure, for each cell of the learner's first row."""
    return re.findall(r"(\S+) \[(\S+)\]", re.search(rf"^{learner} .*", text, re.MULTILINE)[0])


def test_wekas_learners_give_every_published_figure_of_table_6(cli, runs, monkeypatch):
    monkeypatch.setattr(reproduce, "HYPERVOLUME_SEEDS", 1)
    out = cli("reproduce", "--only", "figures", "8", "black-boxes", "--generations", "5").out
    for learner in ("PART", "JRip", "OneR", "ZeroR"):
        pairs = pairs_in(out, learner)[1:]
        assert len(pairs) == 10
        for ours, printed in pairs:
            assert float(ours) == pytest.approx(float(printed), abs=0.0011)  # the paper cuts some figures short
    assert pairs_in(out, "JRip")[0] == ("1", "1")
    text = " ".join(out.split())
    for expected in ("hypervolume ratio", "These rules vote", "Figure 3", "Figure 4", "whole table", "RandomForest"):
        assert expected in text
    assert text.count("ran for 5 generations and the paper's for 20,000") == 5  # under every table


def test_table_9_and_its_tests_stand_beside_the_published_ones(cli, runs):
    out = cli("reproduce", "--only", "9", "--generations", "5").out
    for figure in ("68.92", "71.82", "67.15", "70.30", "55298.13", "7664.07", "1524.00", "915.00"):
        assert f"{figure} [{figure}]" in out
    assert re.findall(r"Table A(\d+)", out) == [str(number) for number in range(1, 13)]
    for learner in ("PART", "JRip", "OneR", "ZeroR"):
        ours, printed = pairs_in(out.split("Table A1:")[1], learner)[0]
        assert float(ours) == pytest.approx(float(printed), rel=0.01)
    assert "[0.2597]" in re.search("^ENORA-AUC .*", out.split("Table A3:")[1], re.MULTILINE)[0]


def test_a_stopped_run_resumes_and_another_budget_starts_afresh(cli, runs, tmp_path, monkeypatch):
    shutil.copy(arff("iris"), tmp_path)
    report = tmp_path / "papers.txt"
    command = ["reproduce", "--data", tmp_path, "-o", report, "--only", "5", "encodings", "--generations"]
    run_tasks = experiment.run_tasks

    def stopping(*arguments):
        for outcome in run_tasks(*arguments):
            yield outcome
            if len(runs) in (4, 25):  # among the Explorer's ten runs, and then among the thirty folds
                raise KeyboardInterrupt

    monkeypatch.setattr(reproduce_runs, "run_tasks", stopping)
    monkeypatch.setattr(experiment, "run_tasks", stopping)
    for _ in range(2):
        assert "the same command will resume" in cli(*command, "3").err
        assert not report.exists()
    assert cli(*command, "3").status == 0
    assert len(runs) == 40
    assert {fold.entrant.settings.generations for fold in runs[10:] if fold.entrant.name != "J48"} == {3}
    text = report.read_text(encoding="utf-8")
    assert "hybrid CPU ms" in text
    assert "worse than J48, by Weka's corrected paired t-test" in " ".join(text.split())

    next(tmp_path.glob("papers.txt.runs/*.json")).write_text("{")
    cli(*command, "3")
    assert (len(runs), report.read_text(encoding="utf-8")) == (41, text)
    cli(*command[:-2], "--generations", "4")
    assert len(runs) == 47  # Weka's four learners have no generations


def test_genome_lengths_are_compared(cli):
    text = cli("reproduce", "--only", "lengths").out
    rows = {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words}
    assert rows["iris"] == ["4", "0", "0", "8", "4"]
    assert rows["car"] == ["0", "6", "21", "21", "6"]
    assert "brackets" not in text
