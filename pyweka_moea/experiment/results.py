"""Results as their user sees them: a record that can report itself."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.front_quality import with_igd_plus, with_one_box
from pyweka_moea.experiment.merging import merged
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.contents import report_blocks, report_records, summary_blocks
from pyweka_moea.experiment.report.document import render, style_of
from pyweka_moea.experiment.report.statistics import LEVEL
from pyweka_moea.experiment.report.tables import MEASURE, STATISTICS
from pyweka_moea.experiment.results_file import read_frame
from pyweka_moea.experiment.store import Store, open_store, store_path
from pyweka_moea.files import PathLike, is_standard_stream, write_text
from pyweka_moea.formats.saving import save_table
from pyweka_moea.models.storage import loads

_OF_FRONTS = {"hypervolume": with_one_box, "igd_plus": with_igd_plus}  # these depend on which learners are compared


class Results(Record):
    """`metric` is the measure to test against the learner `baseline`, at the significance level `alpha`.

    By default it is percent correct, RMSE, deviance or Harrell's C, by what is predicted. `better` is "higher" or
    "lower", for a column that we do not know. `positive` names the class, or classes, to report on in place of the
    experiment's.
    """

    def _compared(self, metric: str | None, baseline: str | None, alpha: float, better: str | None) -> Comparison:
        measure = _OF_FRONTS.get(str(metric).lower())
        frame, notes = measure(self) if measure else (self._frame, ())
        return replace(Comparison.of(frame, metric, baseline, alpha, better), notes=notes)

    def report(
        self,
        path: PathLike,
        *,
        metric: str | None = None,
        baseline: str | None = None,
        alpha: float = LEVEL,
        table: str | None = None,
        positive: Any = None,
        better: str | None = None,
    ) -> None:
        """Write a report; the name's ending chooses HTML (.html), Markdown (.md), LaTeX (.tex), CSV or plain text.

        `table` asks for one table alone: a metric's name, "pairs", "ranks", "nemenyi" or "holm".
        """
        record, style = self._with_positive(positive), style_of(path)
        kind = STATISTICS.get(str(table), MEASURE)
        shown = table if table and kind is MEASURE else metric
        comparison = record._compared(shown, baseline, alpha, better)
        if Path(path).suffix.lower() in (".csv", ".tsv"):
            import pandas as pd

            from pyweka_moea.formats.frames import from_table

            records = kind.records(comparison) if table else report_records(comparison)
            save_table(from_table(pd.DataFrame(records), keep_text=True), path)
        else:
            blocks = [kind.table(comparison)] if table else report_blocks(record, comparison, style == "html")
            write_text(path, render(blocks, style))

    def plot(
        self,
        path: PathLike,
        *,
        metric: str | None = None,
        baseline: str | None = None,
        positive: Any = None,
        better: str | None = None,
    ) -> None:
        """Draw our learners' held-out fronts against size, with the other learners as points: .png, .svg or .pdf."""
        from pyweka_moea.drawing.canvas import save_figure
        from pyweka_moea.experiment.report.charts import against_size

        record = self._with_positive(positive)
        save_figure(against_size(record, record._compared(metric, baseline, LEVEL, better)).figure(), path)

    def save_figures(
        self,
        folder: PathLike,
        *,
        metric: str | None = None,
        baseline: str | None = None,
        alpha: float = LEVEL,
        positive: Any = None,
        better: str | None = None,
    ) -> None:
        """Write each figure of the HTML report as a PDF file."""
        from pyweka_moea.drawing.canvas import save_figure
        from pyweka_moea.experiment.report.charts import report_figures

        record = self._with_positive(positive)
        comparison = record._compared(metric, baseline, alpha, better)
        if is_standard_stream(folder):
            raise InputError("the figures are several files, and need a folder")
        try:
            Path(folder).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot make the folder: {error.strerror}") from None
        for name, (_, panels) in report_figures(record, comparison).items():
            save_figure(panels.figure(), Path(folder, f"{name}.pdf"))

    def save_predictions(self, path: PathLike) -> None:
        """Write `predictions()` as ARFF or CSV."""
        save_table(self._prediction_table(), path)

    def __str__(self) -> str:
        return render(summary_blocks(self, Comparison.of(self._frame)), "text")

    def __repr__(self) -> str:
        return f"Results({len(self._frame)} folds)"


def with_store(frame: Any, store: Store, source: PathLike) -> Results:
    results = Results(frame)
    if "Fold_id" not in frame:
        return results
    results._stored, n_damaged = store.folds(set(frame["Fold_id"]))
    if n_damaged:
        warn(f"{source}: damaged folds, whose predictions are lost until the experiment is run again: {n_damaged}")
    results.failures = {(dataset, learner): message for dataset, learner, message in store.failures()}
    for row in frame.drop_duplicates(["Dataset", "Learner"]).itertuples():
        if stored := store.model(row.Fold_id):
            results.models[row.Dataset, row.Learner] = stored[0]
            if stored[1]:
                results.fronts[row.Dataset, row.Learner] = loads(stored[1], f"the stored fold {row.Fold_id}")
    return results


def _load(path: PathLike) -> Results:
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise InputError(f"results are opened by their path, not by {type(path).__name__}")
    frame = read_frame(path)
    if not store_path(path).is_file() or not store_path(path).stat().st_size:
        return Results(frame)
    with open_store(store_path(path), to_write=False) as store:
        return with_store(frame, store, store_path(path))


def load_results(path: PathLike, *more: PathLike) -> Results:
    """Open results files, ours or the Experimenter's, as one, each with the store beside it if there is one."""
    paths = (path, *more)
    loaded = [_load(each) for each in paths]
    names = [Path(each).name for each in paths]
    sources = names if len(set(names)) == len(names) else list(map(str, paths))
    return Results(**vars(merged(dict(zip(sources, loaded, strict=True)))))
