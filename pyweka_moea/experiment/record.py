"""An experiment's results as data: the Experimenter's table, and what the store adds to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pyweka_moea.data.dataset import Dataset, to_frame
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, suggestion, warn
from pyweka_moea.experiment.columns import as_columns, positive_figures
from pyweka_moea.experiment.predictions import Search, prediction_table
from pyweka_moea.experiment.store import StoredFold
from pyweka_moea.models.front import Front

_NOT_STORED = "they are kept in the store beside the results, from release 0.2.0 on"


def labels_of(positive: Any) -> list[str]:
    listed = positive if isinstance(positive, list | tuple) else [] if positive is None else [positive]
    return [label_text(label) for label in listed]


def check_labels(wanted: Sequence[str], classes: Sequence[str]) -> None:
    for label in wanted:
        if label not in classes:
            raise InputError(f"there is no class {label!r} to be positive; {suggestion(label, dict.fromkeys(classes))}")


@dataclass(repr=False)
class Record:
    """`models` and `fronts` hold the first fold of each (data set, learner); `failures` holds what went wrong."""

    _frame: Any
    models: dict[tuple[str, str], str] = field(default_factory=dict)
    fronts: dict[tuple[str, str], Front] = field(default_factory=dict)
    failures: dict[tuple[str, str], str] = field(default_factory=dict)
    _stored: dict[str, StoredFold] = field(default_factory=dict)

    def to_pandas(self) -> Any:
        """A row for each fold, with the Experimenter's column names."""
        return self._frame.copy()

    def _stored_folds(self) -> Iterator[tuple[Any, tuple[str, str, int, int], StoredFold]]:
        """Each fold that the store has: its row of the frame, and its data set, learner, run and number."""
        for row in self._frame.itertuples() if self._stored else ():
            if row.Fold_id in self._stored:
                key = row.Dataset, row.Learner, int(row.Key_Run), int(getattr(row, "Key_Fold", "") or 1)
                yield row, key, self._stored[row.Fold_id]

    def _prediction_table(self) -> Dataset:
        folds = [(*key, stored.held_out()) for _, key, stored in self._stored_folds()]
        if not folds:
            raise InputError(f"these results have no predictions: {_NOT_STORED}")
        if lacking := len(self._frame) - len(folds):
            warn(f"{lacking} of {len(self._frame)} folds have no predictions: {_NOT_STORED}")
        return prediction_table(folds)

    def predictions(self) -> Any:
        """Every held-out prediction: Dataset, Learner, Run, Fold, Row, Actual, Predicted, then further outputs.

        Row is the position in the table, from 0. For classes, the further outputs are the probabilities.
        """
        kinds = dict.fromkeys(("Run", "Fold", "Row"), int) | dict.fromkeys(("Dataset", "Learner"), str)
        return to_frame(self._prediction_table()).astype(kinds)

    def held_out_fronts(self) -> Any:
        """A row for every model of every fold's front, with its size and its figures on that fold's test rows."""
        import pandas as pd

        names, rows = ["Dataset", "Learner", "Run", "Fold", "Model", "Chosen"], []
        for row, key, stored in self._stored_folds():
            for position, model in enumerate(stored.figures()["front"]):
                figures = model["figures"] | positive_figures(model["per_class"], getattr(row, "Positive_class", ""))
                rows.append(dict(zip(names, (*key, position, model["chosen"]), strict=True)) | as_columns(figures))
        frame = pd.DataFrame(rows, columns=None if rows else names)
        return frame.astype(dict.fromkeys(frame.columns[len(names) :], float))

    def _searched_folds(self) -> Iterator[tuple[Any, Search]]:
        """The row of the frame and the search, of each fold that has a front."""
        for row, _, stored in self._stored_folds():
            if search := stored.figures().get("search"):
                yield row, Search(**search)

    def _searches(self) -> dict[tuple[str, str], list[Search]]:
        """Each fold's search, by data set and learner. Stores before version 3 give only the first fold's."""
        searches: dict[tuple[str, str], list[Search]] = {}
        for row, search in self._searched_folds():
            searches.setdefault((row.Dataset, row.Learner), []).append(search)
        return {key: [Search.of(front)] for key, front in self.fronts.items()} | searches

    def _with_positive(self, positive: Any) -> Self:
        """With another positive class, in each data set that has one of these labels."""
        frame, wanted = self.to_pandas(), labels_of(positive)
        if set(wanted) <= set(frame.get("Positive_class", ())) and (not wanted or not self._stored):
            return self
        rates = {row.Index: stored.figures()["per_class"] for row, _, stored in self._stored_folds()}
        if len(rates) < len(frame):
            raise InputError(f"these results lack the figures of each class: {_NOT_STORED}")
        check_labels(wanted, [label for per_class in rates.values() for label in per_class])
        for index, per_class in rates.items():
            if (label := next((label for label in wanted if label in per_class), None)) is not None:
                for column, value in as_columns(positive_figures(per_class, label)).items():
                    frame.loc[index, column] = float("nan") if value is None else value
                frame.loc[index, "Positive_class"] = label
        return replace(self, _frame=frame)
