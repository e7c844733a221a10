"""What a reader takes from the figure of `show --plot` is what the model gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import arff
from typed_models import table, typed

from pyweka_moea import load, refit
from pyweka_moea.drawing.model_picture import model_figure
from pyweka_moea.models.held_out import HeldOut


def rulers(axes):
    """Each ruler's name, and where each of its labels stands, as they are drawn."""
    levels, read = axes.get_yticks(), [(label.get_text().replace("\n", " "), {}) for label in axes.get_yticklabels()]
    for text in axes.texts:
        points, height = text.get_position()
        read[np.abs(levels - height).argmin()][1][text.get_text()] = points
    return read


@pytest.mark.parametrize("family", ["classes", "normal", "poisson", "cox"])
def test_a_reader_adds_up_the_rulers_to_the_models_total_and_prediction(family):
    front = typed(family, "card")
    points_axes, _, total_axes = model_figure(front, "card").axes
    row = pd.DataFrame({"age": [61], "ratio": [0.05], "months": [-7], "size": ["L"], "shop": ["shop 9"], "years": [1]})
    met = {"age": "60", "ratio": "0", "months": "code -7", "size": "L", "always": "-10"}
    met["shop"] = "other known labels"
    met |= {"age, if size = L": "60", "age >= 50 AND ratio < 0.2 AND shop != shop 7": "yes"}
    met |= {"months, if ratio < 0": "otherwise", "size, if age < 30": "otherwise"}
    drawn = dict(rulers(points_axes))
    assert drawn.keys() == met.keys()
    assert sum(drawn[name][label] for name, label in met.items()) == front.model_.points(row)[0] == 13
    row["age"] = 70  # a total with a tick
    scales = [{total: text for text, total in marks.items()} for _, marks in rulers(total_axes)]
    assert scales[0][front.model_.points(row)[0]] == "15"
    number, *percent = scales[1][15].split()
    expected = front.model_.distribution(row)[0, {"classes": 1, "cox": 1}.get(family, 0)]
    assert float(number) / (100 if percent else 1) == pytest.approx(expected, rel=0.01)


def test_points_that_fall_and_rise_get_a_ruler_for_each_way():
    text = "Number: y\n-1 for each 10 of age from 20 to 50\n+2 for each 10 of age from 50 to 70"
    falling, rising = rulers(model_figure(refit(text, table("normal")), "card").axes[0])
    assert falling == ("age", {"under 30": 0, "30": -1, "40": -2, "50 to under 60": -3})
    assert rising == ("age", {"50 to under 60": -3, "60": -1, "70 or more": 1})


def test_each_class_has_its_rulers_even_with_no_line():
    text = "Points for class = Iris-setosa:\npetalwidth < 0.8:  +4\n"
    text += "Points for class = Iris-virginica:\npetalwidth >= 1.7:  +3"
    drawn = rulers(model_figure(refit(text, load(arff("iris"))), "iris").axes[0])
    assert [name for name, _ in drawn[::2]] == [
        f"class = Iris-{name}" for name in ("setosa", "versicolor", "virginica")
    ]
    assert [marks for _, marks in drawn[1::2]] == [
        {"under 0.8": 4, "0.8 or more": 0},
        {"0": 0},
        {"under 1.7": 0, "1.7 or more": 3},
    ]


def test_the_front_shows_training_and_held_out_figures():
    front = typed("normal", "list")
    tested = replace(front.model_, held_out=HeldOut(5, {"rmse": 25.0, "rmse_low": 23.0, "rmse_high": 27.0}, 25.0))
    curves, figures = model_figure(replace(front, front_=[tested]), "list").axes
    drawn = {line.get_label(): line.get_ydata()[0] for line in curves.lines}
    assert (drawn["training"], drawn["held-out"]) == (tested.measure.figure, 25.0)
    assert "RMSE 25" in figures.texts[0].get_text()


@pytest.mark.slow
def test_show_draws_a_card_with_no_lines_and_an_edited_one(cli, tmp_path):
    bare = refit("Number: y\nalways:  +1", table("normal"))
    edited = typed("classes", "card")
    for front in (bare, replace(edited, front_=[replace(edited.model_, is_stale=True)])):
        front.save(tmp_path / "m.json")
        assert cli("show", tmp_path / "m.json", "--plot", tmp_path / "m.svg").status == 0
        assert "always" in (tmp_path / "m.svg").read_text()
