"""Fronts are measured alike, or not compared: against pymoo's indicators."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import arff
from pymoo.indicators.hv import HV
from pymoo.indicators.igd_plus import IGDPlus
from pymoo.util.nds.non_dominated_sorting import find_non_dominated
from test_printed_tables import table

from pyweka_moea import Experiment, InputError, load_results
from pyweka_moea.experiment import experiment
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.experiment.report import plots

pytestmark = pytest.mark.slow
SEARCHES = {
    "narrow": "enora --generations 20 --max-rules 4",
    "wide": "nsga2 --generations 20 --max-rules 12",
    "by MCC": "enora --generations 20 --max-rules 4 --objective mcc",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fronts")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "run_tasks", lambda work, folds, *_: ((fold, work(fold)) for fold in folds))
        for name, learner in SEARCHES.items():
            Experiment([arff("breast-cancer")], {name: learner}, on="training", runs=3).run(folder / f"{name}.arff")
    return folder


def fronts(results):
    return {key[1]: [np.c_[s.sizes, s.losses] for s in searches] for key, searches in results._searches().items()}


def test_other_limits_are_measured_again_in_one_box(folder, tmp_path):
    results = load_results(folder / "narrow.arff", folder / "wide.arff")
    sizes = np.concatenate([front[:, 0] for runs in fronts(results).values() for front in runs])
    volume = HV(ref_point=np.array([sizes.max() + 1, 1]))
    expected = [np.mean(list(map(volume, runs))) / (np.ptp(sizes) + 1) for runs in fronts(results).values()]
    assert table(results, tmp_path, metric="hypervolume")["Mean"].tolist() == pytest.approx(expected)
    results.report(tmp_path / "r.md", metric="hypervolume")
    text = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert "in one box" in text
    assert text.count("| :--") == 1  # and no table that was not asked for


def test_igd_plus_is_against_the_best_known_front(folder, tmp_path):
    results = load_results(folder / "narrow.arff", folder / "wide.arff")
    points = np.unique(np.concatenate([front for runs in fronts(results).values() for front in runs]).round(12), axis=0)
    distance = IGDPlus(points[find_non_dominated(points)], zero_to_one=True)
    expected = [np.mean(list(map(distance, runs))) for runs in fronts(results).values()]
    assert max(expected) > 0
    assert table(results, tmp_path, table="igd_plus")["Mean"].tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("metric", ["hypervolume", "igd_plus"])
def test_what_cannot_be_measured_alike_is_refused(folder, tmp_path, metric):
    with pytest.raises(InputError, match="narrow trades accuracy against rules, and by MCC trades MCC"):
        table(load_results(folder / "narrow.arff", folder / "by MCC.arff"), tmp_path, metric=metric)
    alone = [shutil.copy(folder / f"{name}.arff", tmp_path) for name in ("narrow", "wide")]
    with pytest.raises(InputError, match="the store beside the results"):
        table(load_results(*alone), tmp_path, metric=metric)
    assert "hypervolume" not in set(table(load_results(*alone), tmp_path)["Metric"])


@pytest.mark.parametrize("sign", [1, -1], ids=["an error", "an accuracy"])
def test_an_attainment_line_lies_in_its_band_and_never_worsens(sign):
    """Each fold has its own scale of losses, as for a numeric class."""
    generator, searches = np.random.default_rng(0), []
    for scale in (1, 30, 5, 0.2, 9):
        sizes = [0, *np.sort(generator.choice(range(1, 20), 6, replace=False))]
        errors = np.sort(generator.uniform(2, 8, 7))[::-1]
        searches.append(Search("Conditions", sizes, "", list(sign * errors), list(errors / scale), 0, [], None))
    sizes, surfaces = plots.attained(searches)
    within = pd.DataFrame([dict(zip(s.sizes, sign * np.array(s.figures), strict=True)) for s in searches])
    expected = within[sizes].ffill(axis=1).quantile([0, 0.5, 1]).to_numpy()
    np.testing.assert_allclose(sign * surfaces, expected)
    assert (np.diff(sign * surfaces, axis=0) >= 0).all() and (np.diff(sign * surfaces, axis=1) <= 0).all()
