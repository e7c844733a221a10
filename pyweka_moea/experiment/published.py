"""Figures printed by the two papers. They are only ever shown, labelled, beside ours."""

import tomllib
from pathlib import Path

# Aguilar-Ruiz et al., Section V-B: how much shorter natural individuals are. All that follows is Jimenez et al.'s.
PERCENT_SHORTER = 63

GENERATIONS = 20_000
VARIANTS = {
    f"{title}-{short}": f"{algorithm} --objective {objective}"
    for title, algorithm in (("ENORA", "enora"), ("NSGA-II", "nsga2"))
    for short, objective in (("ACC", "accuracy"), ("AUC", "roc_area"), ("RMSE", "rmse"))
}
MAX_RULES = {"breast-cancer": 2, "monk2": 9}  # in Tables 5 to 10
BLACK_BOXES = ("RandomForest", "Logistic")
BLACK_BOX_PERCENT = 70  # Section 5 says only that both stay below this
TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
