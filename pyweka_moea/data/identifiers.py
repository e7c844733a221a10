"""Columns that name rows or subjects, and so would let a model learn its training rows by heart.

A name such as `id` or `mrn` is one sign. The others are in the values: a serial number is dealt out, so that no two
rows share one however close the numbers lie, and a subject's rows are far more alike than its neighbours'.
"""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.evidence import input_likenesses, is_present, likeness, weighting_of

IDENTIFIER_MIN_VALUES = 20
IDENTIFIER_SHARE = 0.9
MANY_VALUES_SHARE = 0.1
SUBJECT_MIN_VALUES = 10
MOST_ROWS_OF_A_SUBJECT = 100  # on average; a value with more is a kind of thing, unless its name says otherwise
SERIAL_LEAST = 100  # numbers that stay within so many steps of zero are more often a depth or an age
SERIAL_NEIGHBOURS = 40  # a measurement with so many values one step apart would have some twenty ties
LOTTERY_SPREAD = 100  # numbers to choose from, for each that is drawn
NEIGHBOURHOOD = 8  # values
MOST_SUBJECTS_COMPARED = 200
SAME = 0.9  # the likeness of rows that repeat one another

_NUMBER = r"(no|nr|nbr|num|number|key|ref|#)"
_SUBJECT = r"(patient|subject|subj|participant|respondent|person|customer|cust|client|user|member|account)"
_SUBJECT_NAME = re.compile(rf"(?i)mrn|ssn|[ps]?id|u?subjid|ptid|seqn|eid|{_SUBJECT}[\W_]?(id|code|{_NUMBER})?")
_IDENTIFIER_NAME = re.compile(
    r"[a-z]I[Dd]$|(?i:(^|[\W_])(id|mrn|uuid|guid)$|^id[\W_]|^(index|idx|rownames|unnamed: 0|serial|row|obs)$"
    rf"|^(row|record|case|serial|sample|loan|order|invoice|policy|application)[\W_]?(id|{_NUMBER})$)"
)
_MEASURE_NAME = re.compile(
    r"(?i)(^|[\W_])(age|year|month|week|day|hour|minute|second|time|date|duration|depth|height|length|distance|dose"
    r"|amount|price|income|score|rank|size)s?($|[\W_])"
)
_FIRST_ROWS = 64  # enough to see that most numeric columns are not whole
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Identifiers(NamedTuple):
    names: list[str]  # to leave out
    subject: str | None  # the one among them whose values come again
    many_valued: list[str]  # text that stays in use, though it has few rows for each value


def _cell_hashes(index: int, column: Array) -> Array:
    bits = np.where(column == column, column + 0.0, np.nan).view(np.uint64) + np.uint64(index + 1)
    for _ in range(3):
        bits ^= bits >> np.uint64(32)
        bits *= _MIXER
    return bits


def _n_distinct(values: Array) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(values))


def _is_whole(attribute: Attribute, column: Array) -> bool:
    if attribute.kind != "numeric" or attribute.unit:
        return False
    return not any((np.floor(part) < part).any() for part in (column[:_FIRST_ROWS], column))


class _Inspection:
    """A table whose columns are under suspicion."""

    def __init__(self, data: Dataset, left_out: Collection[str], weighting: str) -> None:
        self.data = data
        self.inputs = [i for i, a in enumerate(data.attributes) if i != data.class_index and a.name not in left_out]
        self.is_aggregated = bool(np.ptp(data.weights)) and weighting_of(data, weighting) == "counts"

    @cached_property
    def hashes(self) -> Array:
        """Equal for rows with equal inputs. A row's hash is the sum of its cells'."""
        hashes = np.zeros(len(self.data), np.uint64)
        for index in self.inputs:
            hashes += _cell_hashes(index, self.data.columns[index])
        return hashes

    def suspects(self) -> Iterator["_Suspect"]:
        for index in self.inputs:
            attribute = self.data.attributes[index]
            column = self.data.columns[index]
            if attribute.is_coded:
                if len(attribute.values) >= SUBJECT_MIN_VALUES and not attribute.ordered:
                    yield _Suspect(self, index)
            elif _is_whole(attribute, column) and np.fmax.reduce(column) - np.fmin.reduce(column) >= SUBJECT_MIN_VALUES:
                yield _Suspect(self, index)


class _Suspect:
    """A column of labels or whole numbers."""

    def __init__(self, table: _Inspection, index: int) -> None:
        self.table = table
        self.index = index
        self.attribute = table.data.attributes[index]
        self.present = is_present(self.attribute, table.data.columns[index])
        self.cells = table.data.columns[index][self.present]
        self.values, self.counts = np.unique(self.cells, return_counts=True)
        self.names_subjects = bool(_SUBJECT_NAME.fullmatch(self.attribute.name))
        self.is_named = self.names_subjects or bool(_IDENTIFIER_NAME.search(self.attribute.name))

    @property
    def repeats(self) -> bool:
        return len(self.values) < len(self.cells)

    def _n_neighbours(self) -> int:
        """How many values lie one step above another, if they lie far enough from zero to be serial numbers."""
        distances = np.diff(self.values.astype(np.int64))
        step = np.gcd.reduce(distances)
        return int(np.count_nonzero(distances == step)) if self.values[-1] >= SERIAL_LEAST * step else 0

    def _is_drawn_at_random(self) -> bool:
        """Long numbers, spread as evenly as a lottery's, by Kolmogorov's test at 1 %."""
        spread = self.values[-1] - self.values[0]
        unevenness = np.abs((self.values - self.values[0]) / spread - np.linspace(0, 1, len(self.values))).max()
        return bool(spread >= LOTTERY_SPREAD * len(self.values) and unevenness < 1.63 / np.sqrt(len(self.values)))

    def _others_tell_rows_apart(self) -> bool:
        """If they cannot, equal rows are no copies: this column is all that the table knows."""
        by_others = self.table.hashes[self.present] - _cell_hashes(self.index, self.cells)
        return 2 * _n_distinct(by_others) >= len(self.values)

    def _is_one_to_a_row(self, share: float) -> bool:
        """Copies of a row count once."""
        if len(self.values) >= share * len(self.cells) and not self.table.is_aggregated:
            return True
        n_rows = _n_distinct(self.table.hashes[self.present])
        return len(self.values) >= share * n_rows and self._others_tell_rows_apart()

    def _is_subjects(self) -> bool:
        """Whether the rows of one value repeat their outcome or most inputs, as a measurement's would not."""
        is_repeated = len(self.values) >= SERIAL_NEIGHBOURS and len(self.cells) >= 1.5 * len(self.values)
        if not is_repeated or len(self.table.inputs) == 1 or self.table.is_aggregated:
            return False
        subjects = np.searchsorted(self.values, self.cells)
        sampled = subjects // NEIGHBOURHOOD % (1 + len(self.values) // MOST_SUBJECTS_COMPARED) == 0
        subjects = subjects[sampled]
        rows = self.table.data.take(np.flatnonzero(self.present)[sampled])
        ones = np.ones(len(rows))

        def likenesses(groups: Array) -> Array:
            of_inputs = input_likenesses(rows, groups, ones, self.attribute.name)
            of_outcome = likeness(rows.class_attribute, rows.columns[rows.class_index], groups, ones)
            return np.array([of_outcome, np.median(of_inputs) if len(of_inputs) > 2 else 0.0])

        alike = likenesses(subjects) >= SAME
        if self.attribute.is_coded or not alike.any():
            return bool(alike.any())
        # Rows of one measured value are alike too, but then so are those of the next values.
        is_balanced = np.mean(self.counts == np.median(self.counts)) >= SAME
        return bool(is_balanced or np.any(alike & (likenesses(subjects // NEIGHBOURHOOD) < SAME / 2)))

    def is_many_valued(self) -> bool:
        usual_values = max(IDENTIFIER_MIN_VALUES, MANY_VALUES_SHARE * len(self.cells))
        return self.attribute.is_coded and len(self.values) > usual_values

    def is_identifier(self) -> bool:
        n_values = len(self.values)
        if self.names_subjects and self.repeats and n_values >= SUBJECT_MIN_VALUES:
            return not self.table.is_aggregated or not self.attribute.is_coded
        if n_values <= IDENTIFIER_MIN_VALUES or len(self.cells) > MOST_ROWS_OF_A_SUBJECT * n_values:
            return False
        if self.is_named:
            return True
        if self.attribute.is_coded:
            return self._is_one_to_a_row(IDENTIFIER_SHARE) or self._is_subjects()
        is_measure = _MEASURE_NAME.search(self.attribute.name) or not 0 <= self.values[0] <= self.values[-1] < 2**63
        if is_measure or len(self.table.inputs) == 1:
            return False
        n_neighbours = self._n_neighbours()
        most_ties = n_neighbours / SERIAL_NEIGHBOURS
        if most_ties >= 1 and self._is_one_to_a_row(n_values / (n_values + most_ties)):
            return True
        return (2 * n_neighbours >= n_values or self._is_drawn_at_random()) and self._is_subjects()


def find_identifiers(data: Dataset, left_out: Collection[str | None] = (), weighting: str = "auto") -> Identifiers:
    """`left_out` are the columns on which the user has spoken: excluded, required, or named for a role."""
    found, many_valued = [], []
    for suspect in _Inspection(data, {name for name in left_out if name}, weighting).suspects() if len(data) else ():
        if suspect.is_identifier():
            found.append(suspect)
        elif suspect.is_many_valued():
            many_valued.append(suspect.attribute.name)
    # Two people may share a name, so text that seldom repeats is no sign of subjects.
    repeated = [s for s in found if len(s.values) < (1 if s.is_named else IDENTIFIER_SHARE) * len(s.cells)]
    subject = min(repeated, key=lambda s: (not s.names_subjects, not s.is_named, len(s.values)), default=None)
    return Identifiers([s.attribute.name for s in found], subject.attribute.name if subject else None, many_valued)
