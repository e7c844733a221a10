"""Figures printed by the two papers. They are only ever shown, labelled, beside ours."""

# Aguilar-Ruiz et al., Section V-B: how much shorter natural individuals are. All that follows is Jimenez et al.'s.
PERCENT_SHORTER = 63

VARIANTS = {
    f"{title}-{short}": f"{algorithm} --objective {objective}"
    for title, algorithm in (("ENORA", "enora"), ("NSGA-II", "nsga2"))
    for short, objective in (("ACC", "accuracy"), ("AUC", "roc_area"), ("RMSE", "rmse"))
}

# Every list runs through the six variants, then PART, JRip, OneR and ZeroR.
TABLE_4_SECONDS = {
    "breast-cancer": [244.92, 294.75, 243.30, 127.13, 197.07, 134.87],
    "monk2": [428.14, 553.11, 414.42, 260.83, 424.83, 278.19],
}
TRAINING: dict[str, dict[str, list[float | None]]] = {
    "breast-cancer": {
        "rules": [2, 2, 2, 2, 2, 2, 15, 3, 1, None],
        "percent_correct": [79.02, 75.87, 77.62, 77.97, 75.52, 79.37, 78.32, 76.92, 72.72, 70.27],
        "mcc": [0.455, 0.402, 0.410, 0.429, 0.399, 0.467, 0.442, 0.389, 0.241, 0],
        "roc_area": [0.671, 0.693, 0.651, 0.640, 0.693, 0.673, 0.777, 0.650, 0.582, 0.5],
        "prc_area": [0.697, 0.696, 0.680, 0.679, 0.696, 0.700, 0.793, 0.680, 0.629, 0.582],
        "rmse": [0.458, 0.491, 0.473, 0.469, 0.495, 0.454, 0.398, 0.421, 0.522, 0.457],
    },
    "monk2": {
        "rules": [7, 7, 7, 7, 7, 7, 47, 1, 1, None],
        "percent_correct": [75.87, 68.71, 77.70, 68.38, 66.38, 68.71, 94.01, 65.72, 65.72, 65.72],
        "mcc": [0.436, 0.523, 0.481, 0.203, 0.497, 0.226, 0.866, 0, 0, 0],
        "roc_area": [0.695, 0.762, 0.708, 0.548, 0.744, 0.548, 0.980, 0.5, 0.5, 0.5],
        "prc_area": [0.680, 0.729, 0.695, 0.580, 0.715, 0.583, 0.979, 0.549, 0.549, 0.549],
        "rmse": [0.491, 0.559, 0.472, 0.562, 0.580, 0.559, 0.218, 0.475, 0.585, 0.475],
    },
}
HELD_OUT = {
    "breast-cancer": {
        "Percent_correct": [73.45, 70.16, 72.39, 72.50, 70.03, 73.34, 68.92, 71.82, 67.15, 70.30],
        "Area_under_ROC": [0.61, 0.62, 0.60, 0.60, 0.61, 0.60, 0.61, 0.61, 0.55, 0.50],
        "Serialized_Model_Size": [9554.8, 9554.63, 9557.77, 9556.2, 9555.7, 9558.6, 55298.13, 7664.07, 1524, 915],
    },
    "monk2": {
        "Percent_correct": [76.69, 72.82, 75.66, 70.07, 67.08, 67.63, 73.51, 64.05, 65.72, 65.72],
        "Area_under_ROC": [0.70, 0.79, 0.68, 0.59, 0.70, 0.54, 0.79, 0.50, 0.50, 0.50],
        "Serialized_Model_Size": [9586.5, 9589.3, 9585.3, 9590.6, 9619.7, 9565.9, 73115.9, 5956.9, 1313, 888],
    },
}
# Friedman's p-value in Tables A2, A6 and so on, for the measures of HELD_OUT in order.
FRIEDMAN = {"breast-cancer": [5.111e-4, 8.232e-10, 2.2e-16], "monk2": [1.292e-7, 1.051e-8, 2.657e-13]}
# The variant that Table 15 shows, then the rules and percent correct of it and of the four baselines.
TABLE_15 = {
    "monk2": ("ENORA-ACC", [7, 47, 1, 1, None], [77.70, 79.53, 62.90, 65.72, 65.72]),
    "tic-tac-toe": ("ENORA-ACC", [2, 49, 9, 1, None], [98.33, 94.26, 97.81, 69.94, 65.35]),
    "car": ("ENORA-RMSE", [14, 68, 49, 1, None], [86.57, 95.78, 86.46, 70.02, 70.02]),
    "kr-vs-kp": ("ENORA-RMSE", [10, 23, 16, 1, None], [94.87, 99.06, 99.19, 66.46, 52.22]),
    "nursery": ("ENORA-ACC", [15, 220, 131, 1, None], [88.41, 99.21, 96.84, 70.97, 33.33]),
}
