"""A report's blocks as text, Markdown, HTML or LaTeX. Users' text is escaped here and in latex.py, and nowhere else."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyweka_moea.data.values import printable
from pyweka_moea.experiment.report.blocks import Block, Cell, Estimate, Heading, Illustration, Listing, Paragraph, Table
from pyweka_moea.experiment.report.latex import render_latex
from pyweka_moea.files import PathLike
from pyweka_moea.printing.tables import aligned

PRINTED_COLUMNS = 7  # as many figures as fit across a sheet of paper


def style_of(path: PathLike) -> str:
    styles = {".html": "html", ".htm": "html", ".md": "markdown", ".tex": "latex"}
    return styles.get(Path(path).suffix.lower(), "text")


def _escaped(text: str, style: str) -> str:
    text = text and printable(text)
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text) if style == "markdown" else text


def _cell(cell: Cell, style: str) -> str:
    if not isinstance(cell, Estimate):
        return _escaped(cell, style)
    best = f"**{cell.mean}**" if style == "markdown" else f"*{cell.mean}"
    return (best if cell.is_best else cell.mean) + cell.remarks


def _table(block: Table, style: str) -> str:
    cells = [[_cell(cell, style) for cell in row] for row in (block.headers, *block.rows)]
    if style == "markdown":
        cells.insert(1, [":--", *["--:"] * (len(block.headers) - 1)])
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    cells.insert(1, ["-" * max(map(len, column)) for column in zip(*cells, strict=True)])
    return "\n".join(line.rstrip() for line in aligned(cells, n_words=1))


def _plain(block: Block, style: str) -> str:
    if isinstance(block, Illustration):
        return ""
    if isinstance(block, Table):
        return _table(block, style)
    if isinstance(block, Listing):
        lines = [f"    {line and printable(line)}" for line in block.text.expandtabs().split("\n")]
        return "\n".join([_escaped(block.title, style), "", *lines])
    text = _escaped(block.text, style)
    if isinstance(block, Heading):
        return f"## {text}" if style == "markdown" else f"{text}\n{'=' * len(text)}"
    return textwrap.fill(text, 110, break_on_hyphens=False, break_long_words=False) if style == "text" else text


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    """With each table's title and notes as blocks of their own."""
    for block in blocks:
        if isinstance(block, Table) and block.title:
            yield Heading(block.title)
        yield block
        if isinstance(block, Table):
            yield from map(Paragraph, block.notes)


def render(blocks: Sequence[Block], style: str) -> str:
    if style == "latex":
        return render_latex(blocks)
    if style != "html":
        return "\n\n".join(text for block in _unfolded(blocks) if (text := _plain(block, style))) + "\n"
    import jinja2

    template = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    kinds = [(type(block).__name__, block) for block in _unfolded(blocks)]
    return jinja2.Template(template, autoescape=True).render(blocks=kinds, printed_columns=PRINTED_COLUMNS)
