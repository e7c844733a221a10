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
    is_best: bool = False

    @property
    def remarks(self) -> str:
        """What follows the mean."""
        return (f" ± {self.spread}" if self.spread else "") + ("", " (+)", " (-)")[self.verdict]


Cell = str | Estimate


@dataclass(frozen=True)
class Table:
    """In LaTeX the title and notes are a caption. Elsewhere they are a heading, and paragraphs below the table."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    notes: Sequence[str] = ()
    label: str = ""  # by which a paper refers to it
    n_totals: int = 0  # how many rows at the end sum up the others


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


@dataclass(frozen=True)
class Illustration:
    """Shown in HTML only. Each panel is an image of its own, so that a narrow screen can stack them."""

    caption: str
    images: Sequence[tuple[str, int]]  # a data URI, and its width in pixels


Block = Heading | Paragraph | Table | Listing | Illustration
