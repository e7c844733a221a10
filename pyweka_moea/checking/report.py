"""`check`: a saved model on new rows."""

import html
import json
import numbers
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.checking.findings import Findings, finding_of, with_nulls
from pyweka_moea.checking.inputs import front_of
from pyweka_moea.checking.printing import report_text
from pyweka_moea.checking.rows import scored_rows, table_of
from pyweka_moea.checking.stability import Stability, stability_of
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, is_standard_stream, write_text


def output_format(path: PathLike) -> str:
    suffix = ".html" if is_standard_stream(path) else Path(path).suffix.lower()
    if suffix not in (".html", ".htm", ".json"):
        raise InputError(f"{path}: a model card's name ends in .html, and a report's in .json")
    return "json" if suffix == ".json" else "html"


class Report:
    """What `check` returns. It prints as text; all but `front` is of the model in use."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._labels = findings.front.model_.schema.class_labels.tolist()
        self.figures: dict[str, float] = dict(findings.chosen.figures)
        self.positive: Any = None if findings.positive is None else self._labels[findings.positive]
        self.stability: Stability | None = findings.stability

    def _rule_records(self) -> list[dict[str, Any]]:
        return [line.record(self._labels) for line in self._findings.chosen.lines]

    @property
    def rules(self) -> Any:
        """A DataFrame, a row a rule: its rows, and the rate of `class` among them, in training and now."""
        import pandas as pd

        return pd.DataFrame(self._rule_records())

    @property
    def confusion(self) -> Any:
        """A DataFrame of actual against predicted classes, in the order of `classes_`."""
        import pandas as pd

        axes = (pd.Index(self._labels, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(self._findings.chosen.confusion, *axes).sort_index().sort_index(axis=1)

    @property
    def front(self) -> Any:
        """A DataFrame, a row for each model of the front, with its figures on these rows."""
        import pandas as pd

        return pd.DataFrame(self._findings.front_records())

    def json_text(self) -> str:
        document = {
            "fingerprint": self._findings.fingerprint,
            "positive": self.positive,
            "figures": self.figures,
            "cautions": self._findings.cautions,
            "classes": self._labels,
            "confusion": self._findings.chosen.confusion.tolist(),
            "rules": self._rule_records(),
            "front": self._findings.front_records(),
            "stability": self.stability and asdict(self.stability),
        }
        return json.dumps(with_nulls(document), indent=1)

    def save(self, path: PathLike) -> None:
        """Write the model card as one HTML page, or the report as JSON if the name ends in .json."""
        from pyweka_moea.checking.page.page import card_html

        write_text(path, self.json_text() + "\n" if output_format(path) == "json" else card_html(self._findings))

    def __str__(self) -> str:
        return report_text(self._findings)

    def __repr__(self) -> str:
        return f"Report({self.figures['rows']:g} rows, roc_area={self.figures['roc_area']:.3f})"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def check(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    positive: Any = None,
    stability: int = 0,
    random_state: int = 1,
) -> Report:
    """Score a fitted estimator, a loaded model or a model file on new rows: `X` and `y`, a Dataset or a file.

    `stability` repeats the model's search on that many samples of these rows, drawn by `random_state`.
    """
    if not isinstance(stability, numbers.Integral) or stability < 0 or stability == 1:
        raise InputError(f"stability is a number of refits, at least 2, not {stability!r}")
    front = replace(front_of(model))  # the caller may go on to choose another model
    by_position = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
    rows, chosen = scored_rows(front, table_of(front, X, y, sample_weight, by_position)), front.model_
    label = chosen.threshold.positive if chosen.threshold else chosen.schema.positive
    label = label if positive is None else chosen.schema.class_position(positive)
    rarest = int(np.where(rows.counts() > 0, rows.counts(), np.inf).argmin())
    label = rarest if label is None and rows.n_classes == 2 else label
    focus = rarest if label is None else label
    each = [finding_of(member, rows, label, focus) for member in front.front_]
    refits = stability_of(front, rows, stability, random_state) if stability else None
    return Report(Findings(front, rows.name, label, focus, each, refits))
