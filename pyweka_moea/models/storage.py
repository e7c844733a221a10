"""Opens model files of every version."""

import json
from pathlib import Path
from typing import Any

import msgspec

from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike
from pyweka_moea.migrations.version_1 import from_version_1
from pyweka_moea.models.document import FORMAT, VERSION, Document
from pyweka_moea.models.entries import model_of, schema_of
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import require


def dumps(front: Front) -> str:
    return front.json_text()


def _front(values: dict[str, Any]) -> Front:
    try:
        json.dumps(values, allow_nan=False)
    except ValueError:
        raise ValueError("a number is infinite, or NaN") from None
    stored = msgspec.convert(values, Document)
    schema, is_first_version = schema_of(stored), stored.format_version == 1
    models = [model_of(entry, schema, is_sealed=not is_first_version) for entry in stored.front]
    require(
        max([stored.chosen, *stored.picks.values(), *stored.spending]) < len(models), "a pick is not among the models"
    )
    require(stored.hypervolume == sorted(stored.hypervolume), "the hypervolume's generations are out of order")
    front = Front(
        from_version_1(models, stored.options) if is_first_version else models,
        stored.chosen,
        stored.picks,
        stored.hypervolume,
        stored.learner,
        stored.options,
        stored.package_version,
        source=stored.source,
        was_unsealed=is_first_version or stored.was_unsealed,
        evaluations=stored.evaluations,
        spending=stored.spending,
    )
    if is_first_version:
        _front(json.loads(front.json_text()))  # what a migration makes must pass today's checks too
    return front


def loads(text: str | bytes, source: str) -> Front:
    try:
        values = json.loads(text)  # msgspec's own parser refuses the lone surrogates that a Python name may hold
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not a model file, or a damaged one: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{source}: not a model file: it is not JSON text") from None
    if not isinstance(values, dict) or values.get("format") != FORMAT:
        raise InputError(f"{source}: not a pyweka-moea model file")
    version = values.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{source}: model format {version} is newer than this release reads ({VERSION}); upgrade")
    try:
        return _front(values)
    except RecursionError:
        raise InputError(f"{source}: the model file is damaged: it is nested too deeply") from None
    except (msgspec.ValidationError, ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{source}: the model file is damaged: {error}") from None


def load_model(path: PathLike) -> Front:
    """Open a saved front. It needs neither Numba nor Java, and runs no code from the file."""
    try:
        front = loads(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    if edited := [str(index) for index, model in enumerate(front.front_) if model.is_stale]:
        warn(f"{path}: model {', '.join(edited)} was changed by hand; it prints, but predicts only after a refit")
    return front
