"""How a learner is tested: `training`, `cv:10`, `split:66`, `loo`, `time:COLUMN`, or a test file."""

import math
from dataclasses import dataclass

from pyweka_moea.data.time_order import TimeSplit
from pyweka_moea.errors import InputError, option

USUAL_AMOUNTS = {"cv": 10, "split": 66}


@dataclass(frozen=True)
class Protocol:
    kind: str  # training, cv, split, loo, time, file, or splitter for one of scikit-learn's
    amount: float = 0  # the number of folds, or the percentage of the rows to train on
    path: str = ""  # the test file, or the splitter as it prints
    column: str = ""  # which rows are earlier
    start: str = ""  # that column's first value to test on, in place of a percentage

    @classmethod
    def parse(cls, text: str) -> "Protocol":
        kind, colon, number = text.partition(":")
        if text in ("training", "loo"):
            return cls(text)
        if kind not in (*USUAL_AMOUNTS, "time"):
            return cls("file", path=text)
        if kind == "time":
            split = TimeSplit.parse(text)
            return cls(kind, 0 if split.start else split.percent, column=split.column, start=split.start)
        try:
            amount = float(number) if colon else USUAL_AMOUNTS[kind]
        except ValueError:
            amount = math.nan
        if kind == "cv" and not (2 <= amount < 2**31 and amount == int(amount)):
            raise InputError(f"{text}: cross-validation needs a whole number of folds, at least 2")
        if kind != "cv" and not 0 < amount < 100:
            raise InputError(f"{text}: a split needs a percentage to train on, between 0 and 100")
        return cls(kind, amount)

    @property
    def n_folds(self) -> int:
        return int(self.amount) if self.kind == "cv" else 1

    @property
    def is_random(self) -> bool:
        """Whether each run has other folds. If not, runs differ in the learners' seeds."""
        return self.kind in ("cv", "split")

    @property
    def deals_rows(self) -> bool:
        """Whether we choose each row's fold, and so can keep a subject's rows together."""
        return self.kind in ("cv", "split", "loo")

    def check_rows(self, source: str, n_rows: int) -> None:
        if n_rows < self.n_folds:
            raise InputError(
                f"{source}: {self} needs at least {self.n_folds} rows, and there are {n_rows}; see {option('on')}"
            )

    def __str__(self) -> str:
        if self.start:
            return f"{self.kind}:{self.column}={self.start}"
        return (
            ":".join(filter(None, [self.kind, self.column, f"{self.amount:g}"]))
            if self.amount
            else self.path or self.kind
        )
