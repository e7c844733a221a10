"""Cost matrices, read by Weka."""

import math
from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.weka.jvm import java, java_errors


def _read(given: str) -> Any:
    try:
        text = given if given.lstrip().startswith("[") else Path(given).read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"{given}: cannot read: {getattr(error, 'strerror', None) or error}") from None
    if not text.lstrip().startswith("["):
        return java("weka.classifiers.CostMatrix")(java("java.io.StringReader")(text))
    rows = [row.replace(",", " ").split() for row in text.strip().strip("[]").split(";")]
    if any(len(row) != len(rows) for row in rows):  # Weka would fill the gaps, or drop the excess
        raise InputError(f"{given}: a cost matrix needs as many costs in each row as it has rows")
    return java("weka.classifiers.CostMatrix").parseMatlab(f"[{'; '.join(map(' '.join, rows))}]")


def cost_matrix(given: str, n_classes: int) -> Any:
    """From a file that Weka saved, or from text such as "[0 1; 5 0]", with a row for each actual class."""
    with java_errors(f"{given}: not a cost matrix"):
        costs = _read(given)
        if costs.size() != n_classes:
            raise InputError(f"{given}: the cost matrix is for {costs.size()} classes, and there are {n_classes}")
        cells = [costs.getCell(actual, predicted) for actual in range(n_classes) for predicted in range(n_classes)]
    for cell in cells:
        if not isinstance(cell, float) or not math.isfinite(cell):
            raise InputError(f"{given}: a cost must be a number, not {str(cell)!r}")
    return costs
