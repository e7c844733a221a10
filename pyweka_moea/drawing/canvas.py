"""What the figures share: panels, labels, axes and files. Nothing touches pyplot's state or needs a screen."""

import base64
import io
import math
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator, SymmetricalLogLocator

from pyweka_moea.data.values import printable
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike, replacing

MARKERS = "osD^vP*X<>h"
PANELS_ACROSS = 3
PANEL_INCHES = 3.5  # as wide as a phone
LABEL_LETTERS, LABEL_LINES = 24, 3
USUAL_FONT = "DejaVu Sans"
# With maths off, a name with dollar signs stays a name. Journals refuse the Type 3 fonts that PDFs have by default.
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
_STYLE |= {"pdf.fonttype": 42, "axes.formatter.useoffset": False}


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "svg.hashsalt": "pyweka-moea"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")  # `save_figure` says so once
        yield


@cache
def _font_with(letter: str) -> str | None:
    """An installed font that can draw it: the usual one, or else a plain one if there is any."""
    fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    fonts.sort(key=lambda font: (font.name != USUAL_FONT, "Sans" not in font.name, font.name))
    drawing_it = (font.name for font in fonts if font_manager.get_font(font.fname).get_char_index(ord(letter)))
    return next((name for name in drawing_it if not name.startswith("Last Resort")), None)


def _choose_fonts(figure: Figure) -> list[str]:
    """Give each text the fonts that its script needs, and return the letters that none has."""
    lacking: list[str] = []
    for text in figure.findobj(Text):
        fonts = {letter: _font_with(letter) for letter in text.get_text() if not letter.isascii()}
        text.set_fontfamily([*dict.fromkeys([USUAL_FONT, *filter(None, fonts.values())]), "sans-serif"])
        lacking += [letter for letter, font in fonts.items() if font is None]
    return lacking


def _shortened(name: str) -> str:
    """A long name keeps its start and its end, where options usually differ."""
    wrapper = textwrap.TextWrapper(LABEL_LETTERS)
    wrapper.wordsep_re = re.compile(r"(\s+|(?<=_))")  # type: ignore[misc]
    lines = wrapper.wrap(printable(name)) or [""]
    if len(lines) > LABEL_LINES:
        lines[LABEL_LINES - 1 :] = ["…" + printable(name)[1 - LABEL_LETTERS :]]
    return "\n".join(lines)


def labels_for(names: Sequence[str]) -> dict[str, str]:
    """A label for each name, no two alike: those that would be are numbered in order."""
    short = {name: _shortened(name) for name in names}
    counts = Counter(short.values())
    return {name: f"{text} ({n})" if counts[text] > 1 else text for n, (name, text) in enumerate(short.items(), 1)}


def look(learners: Sequence[str], learner: str) -> dict[str, str]:
    index = list(learners).index(learner)
    return {"color": f"C{index % 10}", "marker": MARKERS[index % len(MARKERS)]}


def size_axis(axes: Any, label: str) -> None:
    """Logarithmic if the sizes range widely. Call it once everything is drawn."""
    low, high = axes.dataLim.intervalx
    if high > 10 * max(low, 1.5):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        spread = high / max(low, 1)
        steps = [1, 2, 5] if spread < 150 and high < 1000 else [1, 3] if spread < 900 else [1]
        axes.xaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=steps))
        axes.set_xlim(0.85 * low - 0.4, 1.2 * high)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        low, high = (low, high) if low <= high else (0, 1)
        margin = max(1, 0.08 * (high - low))
        axes.set_xlim(max(low - margin, -0.4), high + margin)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: f"{size:,.0f}" if size >= 0 and size % 1 == 0 else ""))
    axes.set_xlabel(label)


def svg_image(figure: Figure) -> tuple[str, int]:
    """A data URI, and its width in pixels. Its text stays text, which a browser can draw in any script."""
    image = io.BytesIO()
    with drawing(), matplotlib.rc_context({"svg.fonttype": "none"}):
        _choose_fonts(figure)
        figure.savefig(image, format="svg", metadata={"Date": None}, bbox_inches="tight", pad_inches=0.05)
    points = float(re.findall(rb'width="([\d.]+)pt"', image.getvalue())[0])
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode(), round(points * 96 / 72)


@dataclass(frozen=True)
class Panels:
    """A titled panel for each name, drawn by its position. `legend` has each listed learner's look."""

    names: Sequence[str]
    draw: Callable[[Any, int], None]
    legend: dict[str, dict[str, str]] = field(default_factory=dict)
    height: float = 2.9

    def _add_panel(self, figure: Figure, position: int, *place: int) -> None:
        titles = labels_for(list(dict.fromkeys(self.names)))
        axes = figure.add_subplot(*place, title=titles[self.names[position]])
        axes.grid(alpha=0.25)
        self.draw(axes, position)

    def _add_legend(self, figure: Figure, place: str) -> None:
        handles = [Line2D([], [], **{"linestyle": ""} | style) for style in self.legend.values()]
        labels = [" " + label for label in labels_for(list(self.legend)).values()]  # or an underscore would hide one
        figure.legend(handles, labels, loc=place, frameon=False)

    def figure(self) -> Figure:
        """All in one, for a file."""
        across = 2 if len(self.names) == 4 else min(PANELS_ACROSS, len(self.names))
        down = math.ceil(len(self.names) / across)
        labels = labels_for(list(self.legend)).values()
        legend_height = 0.3 + sum(0.07 + 0.15 * len(label.splitlines()) for label in labels)
        size = max(PANEL_INCHES * across, 5) + 1.6, max(self.height * down + 0.2, legend_height)
        with drawing():
            figure = Figure(size, layout="constrained")
            for position in range(len(self.names)):
                self._add_panel(figure, position, down, across, position + 1)
            if self.legend:
                self._add_legend(figure, "outside right upper")
        return figure

    def images(self) -> list[tuple[str, int]]:
        """The legend and each panel apart, for a page."""
        figures = []
        with drawing():
            if self.legend:
                figures.append(Figure((0.1, 0.1)))
                self._add_legend(figures[-1], "center")
            for position in range(len(self.names)):
                figures.append(Figure((PANEL_INCHES, self.height), layout="constrained"))
                self._add_panel(figures[-1], position)
        return [svg_image(figure) for figure in figures]


def save_figure(figure: Figure, path: PathLike) -> None:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: plots are written as .png, .svg or .pdf")
    with drawing(), replacing(path) as scratch:
        if lacking := _choose_fonts(figure):
            warn(f"{path}: no installed font can draw {lacking[0]!r}; install one for its script, such as Noto Sans")
        figure.savefig(scratch, format=kind, dpi=130, bbox_inches="tight")
