"""A scikit-learn learner to and from text."""

import ast
import hashlib
import inspect
import shlex
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from pyweka_moea.errors import InputError, suggestion

_WORDS = {"true": True, "false": False, "none": None}


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)


def _options(text: str) -> dict[str, Any]:
    """From `--max-depth 3`, `max_depth=3` or `(max_depth=3)`. Values are read, never run."""
    if text.startswith("("):
        call = ast.parse(f"f{text}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError("every option needs its name")
        return {str(keyword.arg): _literal(ast.unparse(keyword.value)) for keyword in call.keywords}
    options, words = {}, shlex.split(text)
    while words:
        name, equals, value = words.pop(0).partition("=")
        if not equals and not words:
            raise ValueError(f"{name} needs a value")
        options[name.lstrip("-").replace("-", "_")] = _literal(value if equals else words.pop(0))
    return options


def imported_estimator(path: str, option_text: str) -> Any:
    """The estimator that an import path names, as a class or as an object such as a ready pipeline."""
    try:
        found = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the learner {path!r}: {error}") from None
    if not (hasattr(found, "fit") and hasattr(found, "get_params")):
        raise InputError(f"{path} is not a scikit-learn estimator")
    try:
        options, estimator = _options(option_text.strip()), found() if isinstance(found, type) else clone(found)
    except (ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"{path}: {error}") from None
    for name in options.keys() - (known := estimator.get_params()).keys():
        raise InputError(f"{path} has no option {name!r}; {suggestion(name, known)}")
    return estimator.set_params(**options)


def _code_name(code: Any) -> str:
    """A class or function. One from the caller's own script may be edited between runs, so its text counts too."""
    name = f"{code.__module__}.{code.__qualname__}"
    if code.__module__ != "__main__" and "<" not in name:
        return name
    parts: list[Any] = [cell.cell_contents for cell in getattr(code, "__closure__", None) or ()]
    parts = [resolved_text(part) for part in parts if part is not code]
    with suppress(OSError, TypeError):
        parts.append(inspect.getsource(code))
    if hasattr(code, "__code__"):
        constants = [value for value in code.__code__.co_consts if not inspect.iscode(value)]
        parts += [code.__code__.co_code, code.__code__.co_names, constants, resolved_text(code.__defaults__)]
    return f"{name}#{hashlib.sha256(repr(parts).encode()).hexdigest()[:8]}"


def resolved_text(value: Any) -> str:
    """Every parameter at every depth, uncut, and the same in every process."""
    if inspect.isclass(value) or inspect.isfunction(value):
        return _code_name(value)
    if hasattr(value, "get_params"):
        options = (f"{name}={resolved_text(item)}" for name, item in value.get_params(deep=False).items())
        return f"{_code_name(type(value))}({', '.join(options)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {resolved_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, np.ndarray | np.generic):
        return resolved_text(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(resolved_text, value))}]"
    text = " ".join(repr(value).split())
    if isinstance(value, str) or not (" at 0x" in text or "..." in text):
        return repr(value) if isinstance(value, str) else text
    try:
        return f"{type(value).__name__}#{joblib.hash(value)[:8]}"
    except Exception:  # it cannot be pickled, so nothing shows that it is the same next time
        return text
