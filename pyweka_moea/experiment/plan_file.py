"""An experiment's arguments from a TOML file."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.files import PathLike
from pyweka_moea.weka.splits import Protocol

_TEXTS_WITHIN = {"datasets": 2, "learners": 1, "positive": 1}  # how deep in lists and tables a key's texts may lie


def _is_text(value: Any, depth: int) -> bool:
    if depth and isinstance(value, list | dict):
        return all(_is_text(item, depth - 1) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _within(folder: Path, paths: Any) -> Any:
    if isinstance(paths, dict):
        return {name: _within(folder, item) for name, item in paths.items()}
    return [_within(folder, item) for item in paths] if isinstance(paths, list) else folder / paths


def read_plan(path: PathLike, keys: Collection[str]) -> dict[str, Any]:
    """Data paths are relative to the file."""
    try:
        plan = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except RecursionError:
        raise InputError(f"{path}: its lists or tables are nested too deeply") from None
    for key, value in plan.items():
        if key not in keys:
            raise InputError(f"{path}: there is no key {key!r}; {suggestion(key, keys)}")
        if key != "runs" and not _is_text(value, _TEXTS_WITHIN.get(key, 0)):
            raise InputError(f"{path}: {key} must be given as text in quotes")
    plan["datasets"] = _within(Path(path).parent, plan.get("datasets", []))
    if "on" in plan and Protocol.parse(plan["on"]).kind == "file":
        plan["on"] = Path(path).parent / plan["on"]
    return plan
