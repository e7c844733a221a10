"""Results as their user sees them: a record that can report itself."""

from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.merging import merged
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report.contents import report_blocks, summary_blocks
from pyweka_moea.experiment.report.document import render, style_of
from pyweka_moea.experiment.results_file import read_frame
from pyweka_moea.experiment.store import Store, open_store, store_path
from pyweka_moea.files import PathLike, write_text
from pyweka_moea.formats.saving import save_table
from pyweka_moea.models.storage import loads


class Results(Record):
    def report(self, path: PathLike, *, metric: str = "Percent_correct", baseline: str | None = None) -> None:
        """Write a report; the name's ending chooses HTML (.html), Markdown (.md), LaTeX (.tex) or plain text."""
        style = style_of(path)
        write_text(path, render(report_blocks(self, metric, baseline, illustrated=style == "html"), style))

    def save_predictions(self, path: PathLike) -> None:
        """Write `predictions()` as ARFF or CSV."""
        save_table(self._prediction_table(), path)

    def __str__(self) -> str:
        return render(summary_blocks(self, "Percent_correct", None), "text")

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
