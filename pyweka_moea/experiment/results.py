"""An experiment's results: the Experimenter's table, and what the store adds to it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, to_frame
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.store import Store, open_store, store_path
from pyweka_moea.files import PathLike, write_text
from pyweka_moea.formats.loading import load_like
from pyweka_moea.formats.saving import save_table
from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import loads

_KEYS = ("Key_Dataset", "Key_Run", "Key_Fold", "Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID")
_OUR_LABELS = ("Dataset", "Learner", "Protocol", "Package_version", "Fold_id")
_REQUIRED = ("Key_Dataset", "Key_Run", "Key_Scheme", "Number_of_training_instances", "Number_of_testing_instances")


@dataclass(repr=False)
class Results:
    """`models` and `fronts` hold the first fold of each (data set, learner); `failures` holds what went wrong."""

    _frame: Any
    models: dict[tuple[str, str], str] = field(default_factory=dict)
    fronts: dict[tuple[str, str], Front] = field(default_factory=dict)
    failures: dict[tuple[str, str], str] = field(default_factory=dict)

    def to_pandas(self) -> Any:
        """A row for each fold, with the Experimenter's column names."""
        return self._frame.copy()

    def report(self, path: PathLike, *, metric: str = "Percent_correct", baseline: str | None = None) -> None:
        """Write a report; the name's ending chooses HTML (.html), Markdown (.md), LaTeX (.tex) or plain text."""
        from pyweka_moea.experiment.report.contents import report_blocks
        from pyweka_moea.experiment.report.document import render, style_of

        style = style_of(path)
        write_text(path, render(report_blocks(self, metric, baseline, illustrated=style == "html"), style))

    def __str__(self) -> str:
        from pyweka_moea.experiment.report.contents import summary_blocks
        from pyweka_moea.experiment.report.document import render

        return render(summary_blocks(self, "Percent_correct", None), "text")

    def __repr__(self) -> str:
        return f"Results({len(self._frame)} folds)"


def write_rows(rows: list[dict[str, Any]], path: PathLike | None) -> Dataset:
    """The rows as a table: Weka's keys, its measures, then our labels. It is saved if there is a path."""
    names = sorted(dict.fromkeys(name for row in rows for name in row), key=_OUR_LABELS.__contains__)
    attributes, columns = [], []
    for name in names:
        cells = [row.get(name) for row in rows]
        if name in _KEYS + _OUR_LABELS:
            codes = {str(label): code for code, label in enumerate(dict.fromkeys(cells))}
            attributes.append(Attribute(name, "string" if name == "Fold_id" else "nominal", tuple(codes)))
            columns.append(np.array([codes[str(cell)] for cell in cells], np.int32))
        else:
            attributes.append(Attribute(name, "numeric"))
            columns.append(np.array(cells, np.float64))
    table = Dataset("InstanceResultListener", tuple(attributes), tuple(columns), np.ones(len(rows)))
    if path is not None:
        save_table(table, path)
    return table


def collect(table: Dataset, store: Store | None) -> Results:
    frame = to_frame(table)
    for name in _REQUIRED:
        if name not in frame:
            raise InputError(f"{table.source}: not an experiment's results: it has no column {name!r}")
    if frame.empty:
        raise InputError(f"{table.source}: there are no results in it")
    for name in frame.columns.intersection(_KEYS + _OUR_LABELS):
        frame[name] = frame[name].astype(object).fillna("").astype(str)
    # Results from Weka's own Experimenter lack our labels.
    if "Dataset" not in frame:
        frame["Dataset"] = frame["Key_Dataset"]
    if "Learner" not in frame:
        short = frame["Key_Scheme"].str.rpartition(".")[2]
        full = (short + " " + frame.get("Key_Scheme_options", "")).str.strip()
        frame["Learner"] = short if short.nunique() == full.nunique() else full
    results = Results(frame)
    if store and "Fold_id" in frame:
        results.failures = {(dataset, learner): message for dataset, learner, message in store.failures()}
        for row in frame.drop_duplicates(["Dataset", "Learner"]).itertuples():
            if stored := store.model(row.Fold_id):
                results.models[row.Dataset, row.Learner] = stored[0]
                if stored[1]:
                    results.fronts[row.Dataset, row.Learner] = loads(stored[1], f"the stored fold {row.Fold_id}")
    return results


def load_results(path: PathLike) -> Results:
    """Open a results file, ours or the Experimenter's, with the store beside it if there is one."""
    table = load_like(path, [Attribute(name, "nominal") for name in _KEYS + _OUR_LABELS])
    if not store_path(path).is_file():
        return collect(table, None)
    with open_store(store_path(path)) as store:
        return collect(table, store)
