"""The parts of a report, whatever it is written as."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Estimate:
    """A table's cell that holds a figure."""

    mean: str
    spread: str = ""
    verdict: int = 0  # 1 if significantly better than the baseline, and -1 if worse
    count: int | None = None  # its folds, where they are fewer than the row's
    is_best: bool = False

    @property
    def remarks(self) -> str:
        """What follows the mean."""
        spread, count = f" ± {self.spread}" if self.spread else "", "" if self.count is None else f" [{self.count}]"
        return spread + count + ("", " (+)", " (-)")[self.verdict]


Cell = str | Estimate


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    n_totals: int = 0  # how many rows at the end sum up the others


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


@dataclass(frozen=True)
class Figure:
    """Shown in HTML only."""

    caption: str
    data_uri: str


Block = Heading | Paragraph | Table | Listing | Figure
