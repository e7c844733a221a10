"""Opens model files of every version."""

import json
from pathlib import Path

from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike
from pyweka_moea.models.description import FORMAT, VERSION, from_version_1, model_from_json, schema_from_json
from pyweka_moea.models.front import Front
from pyweka_moea.structure import json_checks as checks


def dumps(front: Front) -> str:
    return front.json_text()


def _front(document: checks.Json) -> Front:
    version = checks.position(document.get("format_version"), range(1, VERSION + 1), "format version") + 1
    schema, options = schema_from_json(document), dict(document["options"])
    json.dumps(options, allow_nan=False)  # or the front could not be saved again
    models = [model_from_json(entry, schema, version > 1) for entry in document["front"]]
    positions = range(len(models))
    chosen = checks.position(document["chosen"], positions, "model")
    steps = [(int(generation), checks.number(volume)) for generation, volume in document["hypervolume"]]
    checks.require(steps == sorted(steps), "the hypervolume's generations are out of order")
    front = Front(
        from_version_1(models, options) if version == 1 else models,
        chosen,
        {name: checks.position(index, positions, "model") for name, index in document["picks"].items()},
        steps,
        str(document["learner"]),
        options,
        str(document["package_version"]),
        source=str(document.get("source", "")),
        was_unsealed=version == 1 or bool(document.get("was_unsealed")),
    )
    if version < VERSION:
        _front(json.loads(front.json_text()))  # what a migration makes must pass today's checks too
    return front


def loads(text: str | bytes, source: str) -> Front:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not a model file, or a damaged one: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{source}: not a model file: it is not JSON text") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{source}: not a pyweka-moea model file")
    version = document.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{source}: model format {version} is newer than this release reads ({VERSION}); upgrade")
    try:
        return _front(document)
    except KeyError as error:
        raise InputError(f"{source}: the model file is damaged: {error} is missing") from None
    except RecursionError:
        raise InputError(f"{source}: the model file is damaged: it is nested too deeply") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{source}: the model file is damaged: {error}") from None


def load_model(path: PathLike) -> Front:
    """Open a saved front. It needs neither Numba nor Java, and runs no code from the file."""
    try:
        front = loads(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    if edited := [str(index) for index, model in enumerate(front.front_) if model.is_stale]:
        warn(f"{path}: model {', '.join(edited)} was changed by hand, and keeps its old probabilities until a refit")
    return front
