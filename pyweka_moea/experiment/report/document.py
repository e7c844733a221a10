"""A report as a list of blocks, and its four renderings. Users' text is escaped here, and nowhere else."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from pyweka_moea.data.values import printable
from pyweka_moea.files import PathLike


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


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
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "-": "-{}"}
_LATEX |= {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"{{{c}}}" for c in "[]*"}


def style_of(path: PathLike) -> str:
    styles = {".html": "html", ".htm": "html", ".md": "markdown", ".tex": "latex"}
    return styles.get(Path(path).suffix.lower(), "text")


def _latex(text: str) -> str:
    return re.sub(r"[\\~^|<>&%$#_{}\[\]*]|-(?=-)", lambda match: _LATEX[match[0]], text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text)


def _table(block: Table, layout: str, escape: Callable[[str], str]) -> str:
    cells = [[escape(cell and printable(cell)) for cell in row] for row in (block.headers, *block.rows)]
    align = ["left"] + ["right"] * (len(block.headers) - 1)
    return tabulate(cells[1:], cells[0], layout, colalign=align if block.rows else None, disable_numparse=True)


def _plain(block: Block, style: str) -> str:
    escape = {"markdown": _markdown, "latex": _latex}.get(style, str)
    if isinstance(block, Figure):
        return ""
    if isinstance(block, Table):
        return _table(block, {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}[style], escape)
    if isinstance(block, Listing):
        lines = [line and printable(line) for line in block.text.expandtabs().split("\n")]
        body = (
            "\\\\\n".join(f"\\texttt{{{_latex(x)}}}" for x in lines)
            if style == "latex"
            else "\n    ".join(["", *lines])
        )
        return f"{escape(printable(block.title))}\n\n{body.removeprefix(chr(10))}"
    text = escape(printable(block.text))
    if isinstance(block, Heading):
        return {"text": f"{text}\n{'=' * len(text)}", "markdown": f"## {text}", "latex": f"\\section*{{{text}}}"}[style]
    return textwrap.fill(text, 110, break_on_hyphens=False, break_long_words=False) if style == "text" else text


def render(blocks: Sequence[Block], style: str) -> str:
    if style != "html":
        return "\n\n".join(text for block in blocks if (text := _plain(block, style))) + "\n"
    import jinja2

    template = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(blocks=[(type(b).__name__, b) for b in blocks])
