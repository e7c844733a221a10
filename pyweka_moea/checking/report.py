"""`check`: a saved model on new rows."""

import html
import json
import numbers
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.checking import printing, tables
from pyweka_moea.checking.alternatives import Alternative, alternatives_of
from pyweka_moea.checking.departures import judgement_of
from pyweka_moea.checking.findings import Finding, finding_of
from pyweka_moea.checking.groups import Groups, groups_of
from pyweka_moea.checking.rows import checked_rows
from pyweka_moea.checking.search_tables import alternative_tables, stability_tables
from pyweka_moea.checking.stability import Stability, stability_of
from pyweka_moea.checking.tables import TextTable
from pyweka_moea.checking.verdict import verdict_of
from pyweka_moea.errors import InputError, option
from pyweka_moea.files import PathLike, is_standard_stream, write_text
from pyweka_moea.models.front import Front
from pyweka_moea.models.given import front_of, table_of


def output_format(path: PathLike) -> str:
    suffix = ".html" if is_standard_stream(path) else Path(path).suffix.lower()
    if suffix not in (".html", ".htm", ".json"):
        raise InputError(f"{path}: a model card's name ends in .html, and a report's in .json")
    return "json" if suffix == ".json" else "html"


RULE_COLUMNS = (
    *("rule", "conditions", "training_rows", "training_share", "training_rate"),
    *("expected", "rows", "share", "rate", "low", "high", "flagged"),
)


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _with_nulls(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_nulls, value))
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _frame(records: list[dict[str, Any]], index: str | None = None, columns: Sequence[str] = ()) -> Any:
    """With no records, as of a card with no lines, it still has these columns."""
    import pandas as pd

    frame = pd.DataFrame(records) if records else pd.DataFrame(columns=[*filter(None, [index]), *columns])
    return frame.set_index(index) if index else frame


class Report:
    """What `check` returns. It prints as text. Its tables are DataFrames, and all but `front` are of the model in use.

    `flags` says, a sentence each, what no longer holds or has drifted. `held_out` has what the fit expected.
    """

    def __init__(
        self,
        front: Front,
        each: dict[int, Finding],
        groups: Groups | None,
        stability: Stability | None,
        alternatives: list[Alternative] | None,
    ):
        self._alternatives = alternatives
        self._front = front
        self._each = each
        self._groups = groups
        self._chosen = each[front.chosen]
        self._labels = front.model_.schema.class_labels.tolist()
        self.figures: dict[str, float] = dict(self._chosen.figures)
        self.held_out: dict[str, float] = dict(self._chosen.held_out)
        self.positive: Any = None if self._chosen.positive is None else self._labels[self._chosen.positive]
        self.verdict, self.flags = self._verdict = verdict_of(self._chosen, groups)
        self.cautions: list[str] = tables.cautions_of(self._chosen, front)
        self.stability: Stability | None = stability

    def _rule_records(self) -> list[dict[str, Any]]:
        return [line.record(self._chosen) for line in judgement_of(self._chosen).lines]

    def _drift_records(self) -> list[dict[str, Any]]:
        return [{"attribute": name} | drift.record() for name, drift in self._chosen.drift.items()]

    def _group_records(self) -> list[dict[str, Any]]:
        pairs = zip(self._groups.labels, self._groups.figures, strict=True) if self._groups else ()
        return [{"group": label} | figures for label, figures in pairs]

    def _curve_records(self) -> list[dict[str, Any]]:
        records = []
        for output, horizon in self._chosen.outputs.items() if self._chosen.has_decision_curve else ():
            curve = self._chosen.decision_curve(output)
            for point in np.column_stack(list(curve.values())).tolist():
                records.append(horizon | dict(zip(curve, point, strict=True)))
        return records

    def _front_records(self) -> list[dict[str, Any]]:
        return [
            {
                "model": index,
                "chosen": index == self._front.chosen,
                "picks": ", ".join(name for name, position in self._front.picks.items() if position == index),
                "rules": finding.model.n_rules,
                "conditions": finding.model.n_conditions,
                **finding.figures,
            }
            for index, finding in self._each.items()
        ]

    @property
    def rules(self) -> Any:
        """A row a rule: its rows, and the rate or mean among them, in training and now."""
        return _frame(self._rule_records(), columns=RULE_COLUMNS)

    @property
    def drift(self) -> Any:
        """A row for each attribute that the model uses: its `shift`, and its missing values and new labels."""
        return _frame(self._drift_records(), "attribute", ["shift", "flagged"])

    @property
    def groups(self) -> Any:
        """The figures for each value of `by`, if it was given."""
        return self._groups and _frame(self._group_records(), "group").rename_axis(self._groups.name)

    @property
    def alternatives(self) -> Any:
        """If they were asked for: each attribute's `stand_ins`, and the held-out `quality_lost` without it."""
        if self._alternatives is None:
            return None
        return _frame([one.record() for one in self._alternatives], "attribute", ["stand_ins", "quality_lost"])

    @property
    def calibration(self) -> Any:
        """A row for each band of prediction: what was expected, and what was observed."""
        return _frame(self._chosen.calibration)

    @property
    def decision_curve(self) -> Any:
        """The net benefit of acting on a risk from each threshold, and that of treating all."""
        return _frame(self._curve_records())

    @property
    def confusion(self) -> Any:
        """Actual against predicted classes, in the order of `classes_`, or None where there are none."""
        import pandas as pd

        if self._chosen.confusion is None:
            return None
        axes = (pd.Index(self._labels, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(self._chosen.confusion, *axes).sort_index().sort_index(axis=1)

    @property
    def front(self) -> Any:
        """A row for each model of the front, with its figures on these rows."""
        return _frame(self._front_records())

    def json_text(self) -> str:
        confusion = self._chosen.confusion
        document = {
            "fingerprint": self._chosen.fingerprint,
            "verdict": self.verdict,
            "flags": self.flags,
            "positive": self.positive,
            "figures": self.figures,
            "held_out": self.held_out,
            "cautions": self.cautions,
            "classes": self._labels,
            "confusion": None if confusion is None else confusion.tolist(),
            "calibration": self._chosen.calibration,
            "decision_curve": self._curve_records(),
            "rules": self._rule_records(),
            "drift": self._drift_records(),
            "groups": self._group_records(),
            "front": self._front_records(),
            "stability": self.stability and asdict(self.stability),
            "alternatives": [one.record() for one in self._alternatives or ()],
        }
        return json.dumps(_with_nulls(document), indent=1)

    def html_text(self, model_file: str = "MODEL.json", saved: int | None = None) -> str:
        """The model card. Its commands name `model_file`, and `saved` is that file's model if it is not this one."""
        from pyweka_moea.checking.page.page import Checked, card_html

        saved = self._front.chosen if saved is None else saved
        checked = Checked(self._front, self._each, self._groups, self._of_searches(), model_file, saved)
        return card_html(checked, self._joined(self._tables_in_detail()))

    def save(self, path: PathLike, **of_file: Any) -> None:
        """Write the model card as one HTML page, or the report as JSON if the name ends in .json."""
        write_text(path, self.json_text() + "\n" if output_format(path) == "json" else self.html_text(**of_file))

    def _of_searches(self) -> dict[str, list[TextTable]]:
        return {
            "stability": stability_tables(self._chosen, self.stability),
            "alternatives": alternative_tables(self._chosen, self._alternatives),
        }

    def _asked_for(self) -> list[TextTable]:
        return [*tables.group_tables(self._chosen, self._groups), *chain(*self._of_searches().values())]

    def _tables_in_detail(self) -> list[TextTable]:
        finding = self._chosen
        return [
            tables.figure_table(finding),
            tables.decision_table(finding)._replace(note=printing.threshold_text(finding)),
            tables.confusion_table(finding),
            tables.calibration_table(finding),
            tables.net_benefit_table(finding),
            tables.line_table(finding),
            tables.drift_table(finding),
            *self._asked_for(),
        ]

    def _joined(self, shown: list[TextTable], ending: str = "") -> str:
        heading = printing.heading_text(self._chosen, self._front.chosen, self._verdict, self.cautions)
        return "\n\n".join(filter(None, [heading, *map(printing.table_text, shown), ending]))

    def text(self, details: bool = False) -> str:
        """What decides the verdict, or with `details` every table, and the figures of the front's other models."""
        finding = self._chosen
        if not details:
            drift = tables.drift_table(finding)
            shown = [tables.deciding_table(finding), tables.line_table(finding)]
            shown += [drift] if drift.flagged or not finding.rows.has_outcomes else []
            hint = option("details", python="report.text(details=True)")
            return self._joined([*shown, *self._asked_for()], f"For every figure and table, use {hint}.")
        if len(self._each) == 1 or not finding.rows.has_outcomes:
            return self._joined(self._tables_in_detail())
        models = tables.spread_over(self._each, self._front)
        front = tables.front_table(models)._replace(flagged=[list(models).index(self._front.chosen)])
        shown = [*self._tables_in_detail(), tables.spending_table(self._each, self._front)]
        return self._joined(shown, printing.table_text(front, ">"))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Report({self.figures['rows']:g} rows, {self.verdict!r})"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def check(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    weight: str | None = None,
    weighting: str = "auto",
    group: str | None = None,
    by: Any = None,
    positive: Any = None,
    stability: int = 0,
    alternatives: bool = False,
    random_state: int = 1,
) -> Report:
    """Score a fitted estimator, a loaded model or a model file on new rows: `X` and `y`, a Dataset or a file.

    With no outcomes, only drift is checked. `weight` and `group` name the columns of weights and of subjects, and
    default to those of the fit; `weighting` is as in `fit`. `by` is a column's name, or a value for each row, for
    whose groups the figures are also given. `stability` repeats the model's search on that many samples of these rows,
    drawn by `random_state`. `alternatives` repeats it without each of the model's attributes in turn.
    """
    if not isinstance(stability, numbers.Integral) or stability < 0 or stability == 1:
        raise InputError(f"stability is a number of refits, at least 2, not {stability!r}")
    front = replace(front_of(model))  # the caller may go on to choose another model
    front.model_.require_counted()
    schema = front.model_.schema
    if positive is not None and not schema.has_classes:
        raise InputError("positive names a class, and this model predicts none")
    label = None if positive is None else schema.class_position(positive)
    by_position = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
    rows = checked_rows(front, table_of(front, X, y, sample_weight, by_position), weight, weighting, group)
    models = {index: one for index, one in enumerate(front.front_) if index == front.chosen or not one.is_stale}
    each = {index: finding_of(one, rows, label) for index, one in models.items()}
    groups = None if by is None else groups_of(each[front.chosen], by)
    repeated = stability_of(front, each[front.chosen], stability, random_state) if stability else None
    return Report(front, each, groups, repeated, alternatives_of(front, rows, random_state) if alternatives else None)
