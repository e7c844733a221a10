"""The results file: the Experimenter's table, with some labels of ours."""

import shutil
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, to_frame
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.store import store_path
from pyweka_moea.files import PathLike, replacing
from pyweka_moea.formats.loading import load_like

_KEYS = ("Key_Dataset", "Key_Run", "Key_Fold", "Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID")
_OF_THE_DESIGN = ("Dataset", "Learner", "Protocol", "Repeats", "Group", "Filter", "Positive_class")
_OUR_LABELS = (*_OF_THE_DESIGN, "Package_version", "Table_id", "Fold_id")
LABELS = _KEYS + _OUR_LABELS
_REQUIRED = ("Key_Dataset", "Key_Run", "Key_Scheme", "Number_of_training_instances", "Number_of_testing_instances")


def results_table(rows: list[dict[str, Any]]) -> Dataset:
    """The rows as a table: Weka's keys, its measures, then our labels."""
    names = sorted(dict.fromkeys(name for row in rows for name in row), key=_OUR_LABELS.__contains__)
    attributes, columns = [], []
    for name in names:
        cells: list[Any] = [row.get(name, "" if name in LABELS else None) for row in rows]
        if name in LABELS:
            codes = {str(label): code for code, label in enumerate(dict.fromkeys(cells))}
            attributes.append(Attribute(name, "string" if name == "Fold_id" else "nominal", tuple(codes)))
            columns.append(np.array([codes[str(cell)] for cell in cells], np.int32))
        else:
            attributes.append(Attribute(name, "numeric"))
            columns.append(np.array(cells, np.float64))
    return Dataset("InstanceResultListener", tuple(attributes), tuple(columns), np.ones(len(rows)))


def results_frame(table: Dataset) -> Any:
    frame = to_frame(table)
    for name in _REQUIRED:
        if name not in frame:
            raise InputError(f"{table.source}: not an experiment's results: it has no column {name!r}")
    if frame.empty:
        raise InputError(f"{table.source}: there are no results in it")
    for name in frame.columns.intersection(LABELS):
        frame[name] = frame[name].astype(object).fillna("").astype(str)
    # Results from Weka's own Experimenter lack our labels.
    if "Dataset" not in frame:
        frame["Dataset"] = frame["Key_Dataset"]
    if "Learner" not in frame:
        short = frame["Key_Scheme"].str.rpartition(".")[2]
        full = (short + " " + frame.get("Key_Scheme_options", "")).str.strip()
        frame["Learner"] = short if short.nunique() == full.nunique() else full
    return frame


def read_frame(path: PathLike) -> Any:
    return results_frame(load_like(path, [Attribute(name, "nominal") for name in LABELS]))


def keep_earlier_rows(path: PathLike, fold_ids: set[str]) -> None:
    """Copy a results file, with its store, before a run that lacks some of its folds takes its place."""
    try:
        earlier = read_frame(path) if Path(path).is_file() else None
    except InputError:
        return  # not results, so it is replaced like any other output
    if earlier is None:
        return
    lacking = earlier[~earlier["Fold_id"].isin(fold_ids)] if "Fold_id" in earlier else earlier
    if lacking.empty:
        return
    name = Path(path).name
    ending = Path(name.removesuffix(".gz")).suffix + (".gz" if name.endswith(".gz") else "")
    copies = (Path(path).with_name(f"{name.removesuffix(ending)}.earlier-{n}{ending}") for n in count(1))
    copy = next(candidate for candidate in copies if not candidate.exists())
    for source, target in ((store_path(path), store_path(copy)), (Path(path), copy)):
        with replacing(target) as scratch:
            shutil.copyfile(source, scratch)
    warn(
        f"{path} held {len(lacking)} folds that this run lacks, such as {lacking['Learner'].iloc[0]} on "
        f"{lacking['Dataset'].iloc[0]}; the earlier results are now {copy}, and `report` takes both files"
    )
