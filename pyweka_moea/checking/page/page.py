"""Puts the page together, with its style and scripts inside it."""

import base64
import datetime
import hashlib
import shlex
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment

from pyweka_moea.checking import tables
from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.groups import Groups
from pyweka_moea.checking.lines import training_sums
from pyweka_moea.checking.page.contents import Tests, model_entry, table_entry
from pyweka_moea.checking.page.plots import front_plot
from pyweka_moea.checking.page.words import condition_entry, field_entry
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import printable
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.registry import BY_NAME
from pyweka_moea.models.front import Front
from pyweka_moea.printing.numbers import counted
from pyweka_moea.version import __version__

SCRIPTS = ("elements.js", "predict.js", "plots.js", "model.js", "decisions.js", "case.js", "main.js")


class Checked(NamedTuple):
    front: Front
    each: dict[int, Finding]
    groups: Groups | None
    of_searches: dict[str, list[tables.TextTable]]  # by their section
    model_file: str
    saved: int  # the model that the file uses, which `--pick` may have passed over


def _own_file(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _rows_text(finding: Finding, sums: Array | None) -> str:
    model = finding.model
    if sums is None:
        return "the model does not record how many rows"
    rows = counted(float(model.family.rows(sums)), "row")
    if not model.schema.has_classes:
        return f"{rows}, {model.family.observed_text(sums)}"
    if len(sums) > tables.MOST_MATRIX_CLASSES:
        return f"{rows} of {len(sums)} classes"
    shares = enumerate(sums / sums.sum())
    return f"{rows}: " + ", ".join(f"{tables.SHARE.text(share)} {finding.class_name(label)}" for label, share in shares)


def _options(front: Front) -> list[str]:
    """The seed, and those that were not left at their defaults."""
    if front.learner not in BY_NAME:
        return [printable(f"{name}: {value}") for name, value in front.options.items()]
    learner = BY_NAME[front.learner]
    given = []
    for one in parameters_of(learner.settings):
        value, usual = front.options.get(one.name), learner.aliases[front.learner].get(one.name, one.default)
        if value is not None and (value != usual or one.name == "random_state"):
            given.append(printable(f"{one.name}: {one.spell(value)}"))
    return given


def _title(finding: Finding) -> str:
    schema = finding.model.schema
    target = printable(schema.target.name)
    if len(schema.seen) == 2 and not finding.is_only_a_class:
        noun = "Risk" if finding.output == schema.positive else "Chance"
        return f"{noun} of {target} = {printable(schema.class_names[finding.output])}"
    return f"Risk of {target} = {printable(schema.event)} over time" if schema.event else f"Predicting {target}"


def contents_of(checked: Checked) -> dict[str, Any]:
    front = checked.front
    finding, schema = checked.each[front.chosen], front.model_.schema
    shown = tables.spread_over(checked.each, front, checked.saved)
    tests: Tests = {}
    models = [model_entry(number, one, front, checked.groups, tests) for number, one in shown.items()]
    used = {index for one in shown.values() if one.model.rules for index in one.model.used_attributes}
    fields = {
        index: field_entry(attribute, schema.profiles.get(index), [test for test in tests if test.attribute == index])
        for index, attribute in enumerate(schema.attributes)
        if index in used or index == schema.exposure
    }
    model_file = f"./{checked.model_file}" if checked.model_file.startswith("-") else checked.model_file
    return {
        "classes": list(map(finding.class_name, range(len(schema.seen)))),
        "identity": " ".join(one.fingerprint for one in shown.values()) + f" {front.chosen} {finding.output}",
        "nScores": finding.model.family.n_scores,
        "focus": finding.output,
        "isFocusNamed": finding.positive is not None,
        "exposure": schema.exposure,
        "towards": schema.positive or 0,
        "horizons": [printable(schema.time_text(horizon)) for horizon in schema.horizons],
        "target": printable(schema.target.name),
        "span": schema.span and printable(schema.span.name),
        "rows": counted(len(finding.rows), "row"),
        "checked": front.chosen,
        "saved": checked.saved,
        "shell": {
            "model": shlex.quote(model_file),
            "positive": shlex.quote(f"--positive={schema.class_names[finding.output]}") if schema.has_classes else "",
        },
        "tests": [condition_entry(test, schema.attributes[test.attribute]) for test in tests],
        "fields": fields,
        "models": models,
        "front": table_entry(tables.front_table(shown)),
        "spending": table_entry(tables.spending_table(checked.each, front)),
        "frontPlot": front_plot(shown) if len(shown) > 1 else None,
        "groups": list(map(table_entry, tables.group_tables(finding, checked.groups))),
        **{section: [table_entry(one) for one in own if one.rows] for section, own in checked.of_searches.items()},
    }


def card_html(checked: Checked, report_text: str) -> str:
    finding = checked.each[checked.front.chosen]
    model, rows = finding.model, finding.rows
    script = "\n" + "\n".join(['"use strict";', *map(_own_file, SCRIPTS)])
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters["printable"] = printable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    contents = contents_of(checked)
    checked_rows = contents["rows"]
    if rows.has_outcomes and model.rules:
        checked_rows = _rows_text(finding, model.family.sums(rows.outcomes, 0 * rows.outcome_numbers, 1)[0])
    return environment.from_string(_own_file("card.html.jinja")).render(
        style=_own_file("card.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        contents=contents,
        front=checked.front,
        schema=model.schema,
        rows=rows,
        title=_title(finding),
        trained=_rows_text(finding, training_sums(model)),
        checked=checked_rows,
        options=_options(checked.front),
        plain_text=f"{finding.text}\n\n{report_text}",
        today=datetime.date.today().isoformat(),
        version=__version__,
    )
