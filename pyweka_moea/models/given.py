"""What Python callers may pass as a model."""

import os
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.storage import load_model


def front_of(model: Any) -> Front:
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    if isinstance(model, Model):
        return Front([model], 0, {})
    front = model if isinstance(model, Front) else getattr(model, "_fitted", None)
    if front is None and hasattr(type(model), "_fitted"):
        raise InputError(f"this {type(model).__name__} is not fitted yet")
    if not isinstance(front, Front):
        kind = type(model).__name__
        raise InputError(f"expected a fitted estimator, a model or a model file of this package, and got a {kind}")
    return front
