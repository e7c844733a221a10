"""Dates, units and ordered labels mean the same inside Weka, in any time zone."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, QUICK, dataset
from test_weka import plain_weka

from pyweka_moea import load
from pyweka_moea.formats.saving import save_table
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.locations import JAR

pytestmark = pytest.mark.slow
HEADER = '@relation r\n@attribute at date "yyyy-MM-dd HH:mm"\n@attribute y {early,late}\n@data\n'
HOURS = HEADER + "".join(f"'2024-03-30 {hour:02}:00',{'late' if hour >= 10 else 'early'}\n" for hour in range(20))


def test_a_saved_model_scores_alike_in_another_zone(cli, tmp_path):
    (naive := tmp_path / "naive.arff").write_text(HOURS)
    assert cli("fit", naive, "-l", "hider", "-o", tmp_path / "m.model").status == 0
    (tmp_path / "gap.arff").write_text(HOURS + "'2024-03-31 02:30',late\n")  # Berlin's clocks skip this time
    save_table(load(tmp_path / "gap.arff"), ours := tmp_path / "ours.arff")
    for table, n_rows in ((naive, 20), (ours, 21)):
        command = ("-Duser.timezone=Europe/Berlin", "weka.classifiers.rules.Hider", "-l", tmp_path / "m.model")
        assert re.search(
            rf"Correctly Classified Instances +{n_rows} +100 ", plain_weka(*command, "-T", table, jars=[JAR])
        )


def test_training_in_another_zone_prints_the_dates_as_written():
    zones, classifier = java("java.util.TimeZone"), java_classifier(QUICK["hider"]())
    usual = zones.getDefault()
    zones.setDefault(zones.getTimeZone("Asia/Tokyo"))
    try:
        instances = java("weka.core.Instances")(java("java.io.StringReader")(HOURS))
        instances.setClassIndex(1)
        classifier.buildClassifier(instances)
        assert [classifier.classifyInstance(row) for row in instances] == [0] * 10 + [1] * 10
    finally:
        zones.setDefault(usual)
    assert "2024-03-30 10:00:00 THEN" in str(classifier)


def test_units_and_order_reach_a_learner_through_weka():
    steps = np.arange(24)
    y = pd.Series(np.where(steps >= 12, "late", "early"), name="y")
    for cells in (
        pd.Categorical.from_codes(steps // 4, ["XS", "S", "M", "L", "XL", "XXL"], ordered=True),
        pd.date_range("2024-03-01", periods=24, tz="Asia/Tokyo"),
        pd.date_range("2024-03-01", periods=24),
        pd.to_timedelta(steps, unit="h"),
    ):
        X, classifier = pd.DataFrame({"x": cells}), java_classifier(QUICK["hider"]())
        classifier.buildClassifier(to_instances(dataset(X, y)))
        assert str(QUICK["hider"]().fit(X, y).model_) in str(classifier)


def test_a_saved_model_reads_times_of_day(cli, tmp_path):
    table = FIXTURES / "real-tables" / "clock.csv"
    cli("fit", table, "-l", "hider", "-o", tmp_path / "m.model")
    printed = cli("predict", tmp_path / "m.model", table).out
    assert printed.count(",early,early\n") == printed.count(",late,late\n") == 24
