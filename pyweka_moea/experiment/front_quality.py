"""How good the searches' fronts are, measured alike for all the learners on a data set.

A front is a set of points (size, loss), both to be made small. Its hypervolume is the share of a box that it dominates.
Its IGD+ (Ishibuchi et al., 2015) is the mean, over the points z of a reference front, of the least |max(a - z, 0)| over
its own points a.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.experiment.record import Record
from pyweka_moea.learners.archive import Archive, Candidate, non_dominated

Boxes = Mapping[tuple[str, str], str]  # by data set and learner
# The options that set a search's box, as Weka spells them or as Python does.
_OF_THE_BOX = re.compile(r"""(objective|class.weight|max.rules|max.conditions)(?: |': |=)("[^"]*"|\{[^}]*\}|[^ ,]+)""")


def boxes(frame: Any) -> Boxes:
    """Text that two learners share only if they measured their own hypervolumes in one box."""
    rows = frame.dropna(subset="Hypervolume").itertuples() if "Hypervolume" in frame else ()
    return {(r.Dataset, r.Learner): f"{r.Key_Scheme} {_OF_THE_BOX.findall(r.Key_Scheme_options)}" for r in rows}


def _points(search: Search) -> list[Candidate]:
    return [Candidate(size, loss, None) for size, loss in zip(search.sizes, search.losses, strict=True)]


def hypervolume(search: Search, least_size: int, most_size: int, worst_loss: float) -> float:
    archive = Archive(least_size, most_size)
    for point in _points(search):
        archive.offer(point._replace(loss=point.loss / worst_loss))
    return archive.hypervolume()


def igd_plus(search: Search, rivals: list[Search]) -> float:
    """Against the best that any of the rivals found, in units of that front's range of sizes and of losses."""
    best = non_dominated(point for rival in rivals for point in _points(rival))
    reference: Array = np.array([(point.size, point.loss) for point in best])
    ranges = np.ptp(reference, axis=0)
    excess = (np.column_stack([search.sizes, search.losses])[:, None] - reference) / np.where(ranges > 0, ranges, 1)
    return float(np.linalg.norm(excess.clip(0), axis=2).min(axis=0).mean())


def _searches(record: Record, dataset: str) -> list[tuple[Any, Search]]:
    """Each fold's row of the results and its search, if all of them traded the same loss against the same size."""
    found = [(row, search) for row, search in record._searched_folds() if row.Dataset == dataset]
    aims = {}
    for row, search in found:
        weights = record.fronts[dataset, row.Learner].options.get("class_weight")
        aim = f"{search.title.removeprefix('Training ').removesuffix(' %')} against {search.size_title.lower()}"
        aims[f"{aim}, with the class weights {weights}" if weights else aim] = row.Learner
    if len(aims) > 1:
        stated = ", and ".join(f"{learner} trades {aim}" for aim, learner in aims.items())
        raise InputError(f"the fronts on {dataset} cannot be compared: {stated}; compare a figure such as log_loss")
    return found


def with_one_box(record: Record) -> tuple[Any, tuple[str, ...]]:
    """The results' frame, and a note for each data set whose hypervolumes had to be measured again."""
    frame, notes = record.to_pandas(), []
    for dataset, rows in frame.groupby("Dataset", sort=False):
        if len(set(boxes(rows).values())) < 2:
            continue
        found = _searches(record, dataset)
        if len(found) < rows["Hypervolume"].count():
            raise InputError(
                f"the searches on {dataset} differ in objective or limits, so their hypervolumes must be measured "
                "again, which needs the store beside the results"
            )
        points = [point for _, search in found for point in _points(search)]
        # The box ends just past the largest model, so that this one counts too.
        least, most = min(point.size for point in points), max(point.size for point in points) + 1
        worst = max(1.0, *(point.loss for point in points))
        for row, search in found:
            frame.loc[row.Index, "Hypervolume"] = hypervolume(search, least, most, worst)
        sizes = f"{least} to {most} {found[0][1].size_title.lower()}"
        notes.append(f"The searches on {dataset} had different limits. All are measured here in one box, of {sizes}.")
    return frame, tuple(notes)


def with_igd_plus(record: Record) -> tuple[Any, tuple[str, ...]]:
    """The results' frame with that column, and a note on its reference."""
    frame = record.to_pandas()
    on_same_rows: dict[tuple[str, str, str], list[tuple[Any, Search]]] = {}
    for dataset in frame["Dataset"].unique():
        for row, search in _searches(record, dataset):
            run = "" if getattr(row, "Repeats", "") else row.Key_Run  # runs that differ in the seed share their rows
            on_same_rows.setdefault((dataset, run, getattr(row, "Key_Fold", "")), []).append((row, search))
    if not on_same_rows:
        raise InputError("IGD+ needs the fronts of our learners, which are kept in the store beside the results")
    for found in on_same_rows.values():
        for row, search in found:
            frame.loc[row.Index, "Igd_plus"] = igd_plus(search, [rival for _, rival in found])
    return frame, ("The reference is the best front that all these runs together found on the same training rows.",)
