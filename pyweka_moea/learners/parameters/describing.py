"""The parameters' declarations as text: for `help`, for the `learners` command, and for the manual."""

import textwrap
from collections.abc import Iterable

from pyweka_moea.learners.parameters.declaration import Kind, Parameter

PYTHON_TYPES: dict[Kind, str] = {
    "whole": "int",
    "real": "float",
    "reals": "list of float",
    "boolean": "bool",
    "choice": "str",
    "name": "str",
    "names": "list of str",
    "text": "str",
    "weights": "dict or 'balanced'",
    "directions": "dict of str to 1 or -1",
    "codes": "dict of str to list of float",
    "costs": "dict of str or tuple of str to float",
    "folds": "int or str",
    "seed": "int or None",
    "switch": "bool",
}
REFERENCE_OPENING = """# Parameters

A parameter such as `max_rules` is `--max-rules` in a learner string, and `-max-rules` in Weka. In Python, `exclude` and
`require` are lists, and `monotone`, `special` and `class_weight` are dictionaries. An estimator takes only the
parameters that apply to its kind of target, and `verbose=True` shows a progress bar. Each heading below names the
learners that take the parameters under it. `pyweka-moea learners --markdown` writes this page."""


def docstring_section(parameters: Iterable[Parameter]) -> str:
    lines = ["Parameters", "----------"]
    for parameter in parameters:
        kind = PYTHON_TYPES[parameter.kind] + (" or callable" if parameter.takes_function else "")
        lines.append(f"{parameter.name} : {kind}, default={parameter.default!r}")
        lines.append(textwrap.indent(textwrap.fill(parameter.full_help, 100), "    "))
    return "\n".join(lines)


def flag_lines(parameters: Iterable[Parameter]) -> str:
    lines = []
    for parameter in parameters:
        text = f"{parameter.full_help} Default: {parameter.spell(parameter.default) or 'none'}."
        flag = f"  --{parameter.flag}".ljust(29)
        lines.append(textwrap.fill(text, 110, initial_indent=flag, subsequent_indent=" " * len(flag)))
    return "\n".join(lines)


def reference_page(learners: dict[str, list[Parameter]]) -> str:
    """Markdown with a table for each set of learners that declare some parameters alike, the largest set first."""
    owners: dict[Parameter, list[str]] = {}
    for title, parameters in learners.items():
        for parameter in parameters:
            owners.setdefault(parameter, []).append(title)
    sections: dict[tuple[str, ...], list[str]] = {}
    for parameter, titles in sorted(owners.items(), key=lambda item: -len(item[1])):
        row = f"| `{parameter.name}` | {parameter.spell(parameter.default) or 'none'} | {parameter.full_help} |"
        sections.setdefault(tuple(titles), []).append(row)
    parts = [REFERENCE_OPENING]
    for names, rows in sections.items():
        heading = "Every learner" if len(names) == len(learners) else ", ".join(names)
        parts.append("\n".join([f"## {heading}", "", "| Parameter | Default | Meaning |", "|---|---|---|", *rows]))
    return "\n\n".join(parts) + "\n"
