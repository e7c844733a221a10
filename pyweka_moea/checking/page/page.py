"""Puts the page together, with its style and scripts inside it."""

import base64
import datetime
import hashlib
from importlib.resources import files

from jinja2 import Environment

from pyweka_moea.checking.findings import Findings, with_nulls
from pyweka_moea.checking.lines import training_counts
from pyweka_moea.checking.page.contents import contents_of
from pyweka_moea.checking.printing import MOST_ATTRIBUTES, report_text
from pyweka_moea.checking.stability import SAMPLE_SHARE
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import printable
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.registry import BY_NAME
from pyweka_moea.models.front import Front
from pyweka_moea.version import __version__

SCRIPTS = ("elements.js", "predict.js", "plots.js", "model.js", "decisions.js", "case.js", "main.js")


def _own_file(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _rows_text(names: tuple[str, ...], counts: Array | None) -> str:
    if counts is None:
        return "the model does not record how many rows"

    def amount(weight: float) -> str:
        return f"{weight:,.1f}".removesuffix(".0")

    shares = (
        f"{amount(n)} {printable(name)} ({100 * n / counts.sum():.1f} %)" for name, n in zip(names, counts, strict=True)
    )
    return f"{amount(counts.sum())} rows: {', '.join(shares)}"


def _options(front: Front) -> list[str]:
    """The seed, and those that were not left at their defaults."""
    if front.learner not in BY_NAME:
        return [printable(f"{name}: {value}") for name, value in front.options.items()]
    learner = BY_NAME[front.learner]
    usual = {p.name: p.default for p in parameters_of(learner.settings)} | learner.aliases[front.learner]
    usual.pop("random_state", None)
    return [printable(f"{name}: {value}") for name, value in front.options.items() if value != usual.get(name)]


def card_html(findings: Findings) -> str:
    front, model, names = findings.front, findings.front.model_, findings.front.model_.schema.class_names
    script = "\n" + "\n".join(['"use strict";', *map(_own_file, SCRIPTS)])
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters["printable"] = printable
    return environment.from_string(_own_file("card.html.jinja")).render(
        style=_own_file("card.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        contents=with_nulls(contents_of(findings)),
        findings=findings,
        front=front,
        schema=model.schema,
        focus=printable(names[findings.focus]),
        trained=_rows_text(names, training_counts(model)),
        checked=_rows_text(names, findings.counts),
        options=_options(front),
        plain_text=f"{model}\n\n{report_text(findings)}",
        sample_percent=round(100 * SAMPLE_SHARE),
        most_attributes=MOST_ATTRIBUTES,
        today=datetime.date.today().isoformat(),
        version=__version__,
    )
