"""Models of release 0.1, from a file or a pickle."""

import math
from dataclasses import replace
from typing import Any

from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.schema.schema import rarer_class


def _class_weights(choice: Any, names: tuple[str, ...], totals: Any) -> tuple[float, ...]:
    weights = []
    if isinstance(choice, dict):
        weights = [choice.get(name, 1.0) for name in names]
    elif choice and totals is not None and totals.all():
        weights = (totals.mean() / totals).tolist()
    if not all(isinstance(weight, int | float) and 0 < weight < math.inf for weight in weights):
        raise ValueError("a class weight is out of range")
    if not all(1e-100 < weight < 1e100 for weight in weights):  # version 1 had no limit, and only ratios count
        weights = [max(weight / max(weights), 1e-99) for weight in weights]
    return tuple(map(float, weights))


def from_version_1(models: list[Any], options: dict[str, Any]) -> list[Any]:
    """Version 1 kept the objective and class weights among the options alone, and had no positive class."""
    schema, bands = models[0].schema, models[0].bands()
    totals = None if bands is None else bands.sums.sum(axis=0)
    weights = _class_weights(options.get("class_weight"), schema.class_names, totals)
    if totals is not None:
        schema = replace(schema, positive=rarer_class(schema.class_names, totals))
    objective = options.get("objective", "accuracy")
    if objective not in list(OBJECTIVES):
        raise ValueError(f"{objective!r} is not a known objective")
    return [replace(model, schema=schema, objective=objective, class_weights=weights) for model in models]
