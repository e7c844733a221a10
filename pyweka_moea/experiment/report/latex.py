"""A report as LaTeX that needs no package and fits an article's page. It compiles alone, or inside a paper."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyweka_moea.data.values import printable
from pyweka_moea.experiment.report.blocks import Block, Cell, Estimate, Heading, Listing, Paragraph, Table

# Widths are in digits of the tables' type, on the narrowest page of the standard article class.
PAGE_WIDTH, PAGE_LINES, COLUMN_GAP = 77, 36, 1.5
LABEL_LETTERS, HEADER_LETTERS = 22, 10  # at which names wrap: wider columns, or taller rows
MOST_FLOATS = 16  # that may wait for a page; LaTeX stops with an error if too many do
WIDEST_WORD = 34  # two such columns fill the page
# Of letters. With one width for all, tables that fit a page would be split.
_WIDTHS = {"ijlf.,:;'[]": 0.62, "rstI -()": 0.8, "0123456789/acegoz": 1.0, "bdhknpquvxy_": 1.12, "MWm%@": 2.06}
_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "-": "-{}", "±": r"$\pm$"}
_ESCAPES |= {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"{{{c}}}" for c in "[]*"}
_START = r"""\ifdefined\section\else
\documentclass{article}\usepackage{graphicx}\def\endofreport{\end{document}}\begin{document}
\fi"""
_END = r"\csname endofreport\endcsname"
# In a narrower column, a table is scaled down if the paper has loaded graphicx.
_TABLE = r"""\begin{table}[!htbp]\centering
\caption{%(title)s}\label{tab:%(label)s}\smallskip
\footnotesize\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.15}
\sbox0{\begin{tabular}{%(columns)s}
%(lines)s
\end{tabular}}
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0
%(notes)s\end{table}"""


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^|<>&%$#_{}\[\]*±]|-(?=-)", lambda match: _ESCAPES[match[0]], text)


def _prose(text: str) -> str:
    """A word too long for a line may break."""
    words = [textwrap.wrap(word, LABEL_LETTERS, break_on_hyphens=False) for word in printable(text).split(" ")]
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces)) for pieces in words)


def _text_width(text: str) -> float:
    return sum(next((width for letters, width in _WIDTHS.items() if c in letters), 1.6) for c in text)


class _Box:
    """A cell's lines as LaTeX, and how wide they are."""

    def __init__(self, cell: Cell, letters: int, stacked: bool) -> None:
        if not isinstance(cell, Estimate):
            lines = textwrap.wrap(cell and printable(cell), letters, break_long_words=False, break_on_hyphens=False)
            self.lines = list(map(_escaped, lines or [""]))
            self.width = max(map(_text_width, lines), default=0)
            return
        mean = _escaped(cell.mean).replace("-", "$-$") if cell.mean != "-" else "--"
        mean = (rf"\textbf{{{mean}}}" if cell.is_best else mean) + ("", "$^{+}$", "$^{-}$")[cell.verdict]
        small = "±" + cell.spread if cell.spread else ""
        widths = 1.1 * len(cell.mean) + 1.5 * abs(cell.verdict), 0.85 * len(small) + bool(small)
        parts = [mean, rf"{{\tiny{_escaped(small)}}}"] if small else [mean]
        self.lines, self.width = (parts, max(widths)) if stacked else ([r"\,".join(parts)], sum(widths))

    def latex(self, side: str, anchor: str) -> str:
        if len(self.lines) == 1:
            return self.lines[0]
        body = r"\\[-2pt]".join(self.lines)
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _boxes(table: Table, stacked: bool) -> tuple[list[list[_Box]], list[float]]:
    """Each row's cells, the header first, and each column's width."""
    boxes = [[_Box(cell, HEADER_LETTERS if i else LABEL_LETTERS, stacked) for i, cell in enumerate(table.headers)]]
    boxes += [[_Box(cell, LABEL_LETTERS, stacked) for cell in row] for row in table.rows]
    return boxes, [max(box.width for box in column) + COLUMN_GAP for column in zip(*boxes, strict=True)]


def _runs(sizes: Sequence[float], room: float) -> list[range]:
    """The positions from 1 on, in as few runs as fit the room, and about equal."""
    count = len(sizes) - 1
    for n_runs in range(1, count + 1):
        length = math.ceil(count / n_runs)
        runs = [range(start, min(start + length, count + 1)) for start in range(1, count + 1, length)]
        if length == 1 or all(sum(sizes[position] for position in run) <= room for run in runs):
            return runs
    return [range(0)]


def _with_keys(table: Table) -> Table:
    """A name is never broken inside a word. One with a word too wide for the page is numbered, and given in a note."""
    keys: dict[str, str] = {}

    def shown(name: Cell) -> str:
        is_narrow = max(map(_text_width, str(name).split()), default=0) <= WIDEST_WORD
        return str(name) if is_narrow else keys.setdefault(str(name), f"({len(keys) + 1})")

    headers = [shown(header) for header in table.headers]
    rows = [[shown(row[0]), *row[1:]] for row in table.rows]
    notes = [*table.notes, *(f"{key} is {name}." for name, key in keys.items())]
    return replace(table, headers=headers, rows=rows, notes=notes)


def _floats(table: Table) -> Iterator[str]:
    """A table that is too wide puts each spread under its mean. If it is still too wide, or too long, it is split."""
    boxes, widths = _boxes(table, stacked=False)
    if sum(widths) > PAGE_WIDTH:
        boxes, widths = _boxes(table, stacked=True)
    heights = [max(len(box.lines) for box in row) for row in boxes]

    def line(row: int, columns: range) -> str:
        cells = [boxes[row][column].latex("r" if column else "l", "t" if row else "b") for column in (0, *columns)]
        rule = "\\hline\n" if table.n_totals and row == len(boxes) - table.n_totals else ""
        return rule + " & ".join(cells) + r" \\"

    label = re.sub(r"[^A-Za-z0-9_]+", "-", table.label or table.title).strip("-")
    parts = itertools.product(_runs(widths, PAGE_WIDTH - widths[0]), _runs(heights, PAGE_LINES - heights[0]))
    for number, (columns, rows) in enumerate(parts, 1):
        lines = [r"\hline", line(0, columns), r"\hline", *(line(row, columns) for row in rows), r"\hline"]
        title = _prose(table.title + (", continued" if number > 1 else ""))
        yield _TABLE % {
            "title": title,
            "label": label + (f"-{number}" if number > 1 else ""),
            "columns": "l" + "r" * len(columns),
            "lines": "\n".join(lines),
            "notes": rf"\par\smallskip{_block(Paragraph(' '.join(table.notes)))}" + "\n" if table.notes else "",
        }


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return "\n".join(_floats(_with_keys(block)))
    if isinstance(block, Heading):
        return rf"\subsection*{{\raggedright {_prose(block.text)}}}"
    if isinstance(block, Paragraph):
        return rf"{{\raggedright {_prose(block.text)}\par}}"
    if isinstance(block, Listing):
        lines = [rf"\texttt{{{line and _prose(line)}}}\par" for line in block.text.expandtabs().split("\n")]
        return "\n".join([_block(Paragraph(block.title)), r"{\raggedright\footnotesize", *lines, "}"])
    return ""


def render_latex(blocks: Sequence[Block]) -> str:
    body = "\n\n".join(filter(None, map(_block, blocks)))
    after_each_table = itertools.cycle([""] * (MOST_FLOATS - 1) + [r"\clearpage"])
    body = re.sub(r"\\end\{table\}", lambda end: end[0] + next(after_each_table), body)
    return "\n\n".join([_START, body, _END]) + "\n"
