"""How a learner is tested: `training`, `cv:10`, `split:66`, `loo`, or a test file."""

import math
from dataclasses import dataclass

from pyweka_moea.errors import InputError


@dataclass(frozen=True)
class Protocol:
    kind: str  # training, cv, split, loo, file, or splitter for one of scikit-learn's
    amount: float = 0
    path: str = ""  # the test file, or the splitter as it prints

    @classmethod
    def parse(cls, text: str) -> "Protocol":
        kind, colon, number = text.partition(":")
        if text in ("training", "loo"):
            return cls(text)
        if kind not in ("cv", "split"):
            return cls("file", path=text)
        try:
            amount = float(number) if colon else {"cv": 10, "split": 66}[kind]
        except ValueError:
            amount = math.nan
        if kind == "cv" and not (2 <= amount < 2**31 and amount == int(amount)):
            raise InputError(f"{text}: cross-validation needs a whole number of folds, at least 2")
        if kind == "split" and not 0 < amount < 100:
            raise InputError(f"{text}: a split needs a percentage to train on, between 0 and 100")
        return cls(kind, amount)

    @property
    def n_folds(self) -> int:
        return int(self.amount) if self.kind == "cv" else 1

    def check_rows(self, source: str, n_rows: int) -> None:
        if n_rows < self.n_folds:
            raise InputError(f"{source}: {self} needs at least {self.n_folds} rows, and there are {n_rows}; see --on")

    def __str__(self) -> str:
        return f"{self.kind}:{self.amount:g}" if self.amount else self.path or self.kind
