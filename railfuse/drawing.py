"""The look that all figures share."""

import io
import math
import textwrap
import warnings
from contextlib import AbstractContextManager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
GREY = "#777777"
COLOURS = [BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#000000", "#8c6d31", GREY, "#bcbd22"]
# In inches
WIDTH = 10.5
LEAST_WIDTH = 5.5
TITLE_LINE = 0.17
TITLE_CHARACTER = 0.07
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "railfuse",
    "text.parse_math": False,  # a dollar sign in a class name is text
}


def style() -> AbstractContextManager:
    return matplotlib.rc_context(STYLE)  # type: ignore[arg-type]


def grid(title: str, count: int, across: int, height: float, width: float | None = None) -> tuple[Figure, list[Axes]]:
    """A titled figure with `count` plots, each `height` inches tall."""
    columns = min(count, across)
    rows = math.ceil(count / columns)
    width = width or max(WIDTH * columns / across, LEAST_WIDTH)
    lines = textwrap.wrap(title, int(width / TITLE_CHARACTER))
    figure = Figure((width, rows * height + TITLE_LINE * (len(lines) + 1)), layout="constrained")
    figure.suptitle("\n".join(lines), color=GREY, fontsize=9, x=0.005, ha="left")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def svg(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # the browser supplies the glyphs
        if engine := figure.get_layout_engine():  # laid out here, saving would draw everything twice
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(text, format="svg", dpi=110, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()
