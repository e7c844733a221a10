"""Several results files as one. Folds that cannot be paired never share a name."""

from collections.abc import Mapping
from typing import Any

from pyweka_moea.data.dataset import unused_name
from pyweka_moea.errors import warn
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.results_file import LABELS

# What must agree, where both files say it, for a name to mean one thing.
_IDENTITY = {
    "Dataset": ("Protocol", "Group", "Filter", "Table_id"),
    "Learner": ("Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID", "Package_version"),
}


def _differs(earlier: Any, later: Any, columns: tuple[str, ...]) -> bool:
    said = [(set(earlier[c]) - {""}, set(later[c]) - {""}) for c in columns if c in earlier and c in later]
    return any(one and other and one != other for one, other in said)


def _new_names(earlier: Any, later: Any, kind: str, source: str) -> dict[str, str]:
    names = {}
    for name, rows in later.groupby(kind, sort=False):
        if _differs(earlier[earlier[kind] == name], rows, _IDENTITY[kind]):
            names[name] = unused_name(f"{name} ({source})", set(earlier[kind]))
            how = "has other rows or folds" if kind == "Dataset" else "has other options or another version"
            warn(f"{source}: {name!r} {how} than in an earlier file, and is shown as {names[name]!r}")
    return names


def merged(records: Mapping[str, Record]) -> Record:
    """`records` are by file name. A fold that two files share counts once."""
    import pandas as pd

    (_, whole), *others = records.items()
    for source, record in others:
        earlier, later = whole.to_pandas(), record.to_pandas()
        datasets, learners = (_new_names(earlier, later, kind, source) for kind in _IDENTITY)
        frame = pd.concat([earlier, later.replace({"Dataset": datasets, "Learner": learners})], ignore_index=True)
        labels = frame.columns.intersection(LABELS)
        frame[labels] = frame[labels].fillna("")
        if "Key_Fold" in frame:
            frame["Key_Fold"] = frame["Key_Fold"].replace("", "1")
        fold = frame.columns.intersection(["Dataset", "Learner", "Key_Run", "Key_Fold"])
        whole._frame = frame.drop_duplicates(fold, ignore_index=True)
        whole._stored |= record._stored
        for member in ("models", "fronts", "failures"):
            for (dataset, learner), value in getattr(record, member).items():
                key = datasets.get(dataset, dataset), learners.get(learner, learner)
                getattr(whole, member).setdefault(key, value)
    return whole
