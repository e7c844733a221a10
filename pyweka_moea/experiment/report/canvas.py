"""What the figures share: panels, labels, axes and files. Nothing touches pyplot's state or needs a screen."""

import base64
import io
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, SymmetricalLogLocator

from pyweka_moea.data.values import printable
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, replacing

MARKERS = "osD^vP*X<>h"
PANELS_ACROSS = 3
LABEL_LETTERS, LABEL_LINES = 32, 3
# With maths off, a name with dollar signs stays a name. Journals refuse the Type 3 fonts that PDFs have by default.
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
_STYLE |= {"pdf.fonttype": 42, "axes.formatter.useoffset": False}


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "svg.hashsalt": "pyweka-moea"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def _shortened(name: str) -> str:
    """A long name keeps its start and its end, where options usually differ."""
    lines = textwrap.wrap(printable(name), LABEL_LETTERS) or [""]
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


def panels(
    names: Sequence[str], draw: Callable[[Any, int], None], legend: dict[str, dict[str, str]], height: float = 2.9
) -> Figure:
    """A titled panel for each name, drawn by its position. `legend` has each listed learner's look."""
    across = 2 if len(names) == 4 else min(PANELS_ACROSS, len(names))
    down, titles = math.ceil(len(names) / across), labels_for(list(dict.fromkeys(names)))
    labels = labels_for(list(legend))
    legend_height = 0.3 + sum(0.07 + 0.15 * len(label.splitlines()) for label in labels.values())
    with drawing():
        figure = Figure((max(3.4 * across, 5) + 1.6, max(height * down + 0.2, legend_height)), layout="constrained")
        for position, name in enumerate(names):
            axes = figure.add_subplot(down, across, position + 1, title=titles[name])
            axes.grid(alpha=0.25)
            draw(axes, position)
        if legend:
            handles = [Line2D([], [], **{"linestyle": ""} | style) for style in legend.values()]
            # A leading underscore would hide an entry.
            figure.legend(handles, [" " + labels[name] for name in legend], loc="outside right upper", frameon=False)
    return figure


def data_uri(figure: Figure) -> str:
    image = io.BytesIO()
    with drawing():
        figure.savefig(image, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def save_figure(figure: Figure, path: PathLike) -> None:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: plots are written as .png, .svg or .pdf")
    with drawing(), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=130, bbox_inches="tight")
