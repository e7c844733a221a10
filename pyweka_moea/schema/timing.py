"""How a table records the time to an event: its statuses, and the clock on which rows enter and leave."""

from dataclasses import dataclass

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import find_columns, label_codes, matched_columns
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, option, warn
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.intervals import Z_99
from pyweka_moea.metrics.survival import COMPETING
from pyweka_moea.structure.spelling import spelt

SECONDS_A_DAY = 86_400
UNIT_NAMES = ("seconds", "minutes", "hours", "days", "weeks", "months", "quarters", "years")
NONE = "none"  # says that no status competes
PROPORTIONAL = "proportional"
TELLING_LOSS = 0.1  # of the censored rows: if so many more of them lack a time, leaving them out raises the risks


@dataclass(frozen=True)
class Timing:
    status: Attribute  # labels, or the numbers 1 and 0
    event: str
    time: Attribute
    competing: tuple[str, ...] | None = None  # None where the question did not arise
    entry: Attribute | None = None
    origin: Attribute | None = None
    in_days: bool = False  # the times are dates or durations

    @property
    def unit(self) -> str:
        """What follows a horizon in print."""
        name = spelt(self.time.name)
        if name.lower() == "days" or (name.lower() in UNIT_NAMES and not self.in_days):
            return name.lower()
        return f"days ({name})" if self.in_days else f"({name})"

    def lines(self, horizons: tuple[float, ...], is_proportional: bool) -> list[str]:
        """As they head a printed model, and as `refit` reads them."""
        competing = None if self.competing is None else ", ".join(map(spelt, self.competing)) or NONE
        columns = {"Time": self.time, "Entry": self.entry, "Origin": self.origin}
        roles = {"Event": f"{spelt(self.status.name)} = {spelt(self.event)}", "Competing": competing}
        roles |= {role: spelt(column.name) for role, column in columns.items() if column}
        roles["Horizons"] = ", ".join(map(number_text, horizons)) + ("  # days" if self.in_days else "")
        roles["Hazards"] = PROPORTIONAL if is_proportional else None
        return [f"{role}: {text}" for role, text in roles.items() if text]

    def _statuses(self, data: Dataset) -> Array:
        wanted = self.status
        (position,) = find_columns(data, [wanted])
        is_labelled_event = wanted.is_coded and not self.competing and MISSING in label_codes(["1"], wanted)
        if is_labelled_event and position != MISSING and not data.attributes[position].is_coded:
            wanted = Attribute(wanted.name, "numeric")  # 1 and 0 stand for the labels
        column = matched_columns(data, [wanted], [0])[0]
        if wanted.is_coded:
            meanings = dict.fromkeys(self.competing or (), COMPETING) | {self.event: 1.0}
            return np.array([*(meanings.get(label, 0.0) for label in wanted.values), np.nan])[column]
        for row in np.flatnonzero((column != 0) & (column != 1) & ~np.isnan(column)):
            raise InputError(
                f"{data.source}, row {row + 1}: {wanted.name!r} is {number_text(column[row])}, and in training it "
                "was 1 for the event and 0 for none"
            )
        return column

    def _times(self, data: Dataset, wanted: Attribute) -> Array:
        column = matched_columns(data, [wanted], [0])[0]
        if self.origin is not None and self.origin.kind == wanted.kind:
            column = column - matched_columns(data, [self.origin], [0])[0]
        if wanted.kind == "date":
            return column / (1000 * SECONDS_A_DAY)
        found = data.attributes[find_columns(data, [wanted])[0]]
        is_duration = wanted.unit if found.is_coded else found.unit
        is_in_seconds = wanted.unit and not self.in_days  # as release 0.3 counted durations
        return column / SECONDS_A_DAY if is_duration and not is_in_seconds else column

    def _require_censored_times(self, source: str, outcomes: Outcomes) -> None:
        lacks, is_censored = np.isnan(outcomes.spans_or_ones), outcomes.values == 0
        censored, ended = lacks[is_censored], lacks[np.abs(outcomes.values) == 1]
        if not (censored.any() and len(ended)):
            return
        chance = Z_99 * np.std([*censored, *ended]) * np.sqrt(1 / len(censored) + 1 / len(ended))
        if censored.mean() - ended.mean() > max(chance, TELLING_LOSS):
            raise InputError(
                f"{source}: {censored.sum()} of the {len(censored)} censored rows have no time in {self.time.name!r}, "
                "and without them every risk would be too high; give each the time at which it was last seen"
            )

    def outcomes(self, data: Dataset) -> Outcomes:
        """A row that was never at risk has no status."""
        statuses, times = self._statuses(data), self._times(data, self.time)
        self._require_censored_times(data.source, Outcomes(statuses, data.weights, times))
        if self.entry is None:
            return Outcomes(statuses, data.weights, times)
        entries = self._times(data, self.entry)
        if n_unseen := np.count_nonzero(entries >= times):
            unseen = f"rows whose {self.time.name!r} is not after their {self.entry.name!r}"
            if n_unseen > len(data) / 2:
                raise InputError(
                    f"{data.source}: there are {n_unseen} {unseen}; {option('entry')} must be on the same clock as the "
                    "time, such as the age at entry beside the age at exit"
                )
            warn(f"{data.source}: {unseen} were never at risk, and have no outcome: {n_unseen}")
        return Outcomes(
            np.where(np.isfinite(entries) & (entries < times), statuses, np.nan), data.weights, times, entries
        )
