"""What a user should know about a table that is learnt from."""

import traceback
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from pyweka_moea.data.dataset import MISSING, Dataset, checked_weights
from pyweka_moea.data.identifiers import IDENTIFIER_MIN_VALUES, find_identifiers, find_suspects
from pyweka_moea.errors import warn
from pyweka_moea.search.encoding.training import usable_rows

MOST_NAMES = 5
_given_in_folds: set[str] = set()


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(map(repr, names[:MOST_NAMES])) + (f" and {more:,} more" if more > 0 else "")


def _is_in_a_fold() -> bool:
    """Whether scikit-learn's cross-validation is the caller. It gives an estimator no other sign."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("sklearn.model_selection") for module in modules)


def _notes(data: Dataset, left_out: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each note, and the ending of it that may differ from fold to fold."""
    if unlabelled := np.count_nonzero(data.columns[data.class_index] == MISSING):
        yield "rows with no class were left out", f": {unlabelled}"
    data = usable_rows(data)
    target, seen = data.class_attribute, np.flatnonzero(np.bincount(data.columns[data.class_index]))
    if len(seen) == 1:
        yield f"every row has the class {target.values[seen[0]]!r}; is that right? See --class", ""
    if len(seen) > max(IDENTIFIER_MIN_VALUES, len(data) / 2):
        yield f"{target.name!r} has ", f"{len(seen)} values; is it the class? See --class"
    if identifiers := find_identifiers(data, left_out):
        yield f"left out as identifiers: {_listed(identifiers)}", ""
    subjects, many_valued, all_distinct = find_suspects(data, {*left_out, *identifiers})
    remedy = "leave it out with the learner's --exclude (exclude= in Python)"
    if subjects:
        yield (
            (
                f"{_listed(subjects)} may name subjects that have several rows, which would flatter held-out figures; "
                "if so, name it with --group (group= in Python)"
            ),
            "",
        )
    if many_valued:
        yield f"{_listed(many_valued)} has many values with few rows each, which rules may just list; {remedy}", ""
    if all_distinct:
        yield f"{_listed(all_distinct)} has another whole number in every row; if it is an identifier, {remedy}", ""


def note_table(data: Dataset, left_out: Collection[str | None] = ()) -> None:
    """`left_out` are the columns that the user has excluded, or named as the group.

    Python shows a warning once, but forgets that it has whenever the filters change, as they do in each fold of
    scikit-learn's cross-validation. So we remember.
    """
    checked_weights(data)
    names = {name for name in left_out if name is not None}
    for note, ending in _notes(data, names):
        note = f"{data.source}: {note}"
        if _is_in_a_fold():
            if note in _given_in_folds:
                continue
            _given_in_folds.add(note)
        warn(note + ending)
