"""The look that all figures share, on a page and in one column of a paper."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
GREY = "#777777"
COLOURS = [BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#000000", "#8c6d31", GREY, "#bcbd22"]
LABELLED = 12  # with more rows or columns than this, a heat map's names and numbers would not fit
DARK = 0.55  # the share from which a cell needs white text
PAPER_SHRINK = 0.65  # of a plot's height
# In inches
WIDTH = 10.5
LEAST_WIDTH = 5.5
COLUMN_WIDTH = 3.4
COLUMN_HEIGHT = 8.0
TITLE_LINE = 0.17
TITLE_CHARACTER = 0.07
POINTS_PER_INCH = 72
CHARACTER_WIDTH = 0.58  # of the font's size
LEGEND_MARK = 6  # characters, with the gaps around it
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
PAPER_STYLE = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "legend.fontsize": 7,
    "pdf.fonttype": 42,  # publishers refuse Type 3
}

_for_paper: ContextVar[bool] = ContextVar("for_paper", default=False)


@contextmanager
def style(for_paper: bool = False) -> Iterator[None]:
    """For a paper, figures are one column wide and have no title, since LaTeX gives the caption."""
    token = _for_paper.set(for_paper)
    try:
        with matplotlib.rc_context(STYLE | (PAPER_STYLE if for_paper else {})):  # type: ignore[arg-type]
            yield
    finally:
        _for_paper.reset(token)


def grid(
    title: str, count: int, across: int, height: float, width: float | None = None, paper_across: int = 2
) -> tuple[Figure, list[Axes]]:
    """A titled figure with `count` plots, each `height` inches tall."""
    columns = min(count, across, paper_across if _for_paper.get() else across)
    rows = math.ceil(count / columns)
    if _for_paper.get():
        shrink = PAPER_SHRINK if columns > 1 else (1 + PAPER_SHRINK) / 2
        figure = Figure((COLUMN_WIDTH, min(rows * height * shrink, COLUMN_HEIGHT)), layout="constrained")
    else:
        width = width or max(WIDTH * columns / across, LEAST_WIDTH)
        lines = textwrap.wrap(title, int(width / TITLE_CHARACTER))
        figure = Figure((width, rows * height + TITLE_LINE * (len(lines) + 1)), layout="constrained")
        figure.suptitle("\n".join(lines), color=GREY, fontsize=9, x=0.005, ha="left")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def legend_below(figure: Figure, marks: Sequence[Any], names: Sequence[str], **looks: Any) -> None:
    """One legend for all the plots, in as many columns as fit. The figure grows to make room."""
    size = matplotlib.rcParams["legend.fontsize"] / POINTS_PER_INCH
    entry = (max(map(len, names)) + LEGEND_MARK) * CHARACTER_WIDTH * size
    columns = max(int(figure.get_figwidth() / entry), 1)
    figure.set_figheight(figure.get_figheight() + 1.5 * size * math.ceil(len(names) / columns))
    figure.legend(marks, names, loc="outside lower center", ncols=columns, columnspacing=1, handlelength=1.6, **looks)


def heat_map(axes: Axes, shares: pd.DataFrame, texts: pd.DataFrame) -> None:
    """Values from 0 to 1, each under its text. NaN is left blank."""
    values = shares.to_numpy(dtype=float)
    axes.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    if len(shares.columns) > LABELLED:
        return
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(shares.shape[1]), shares.columns, **slant if max(map(len, shares.columns)) > 3 else {})
    axes.set_yticks(range(len(shares)), shares.index)
    size = matplotlib.rcParams["font.size"] - 1
    for (row, column), text in np.ndenumerate(texts.to_numpy()):
        if not pd.isna(text):
            colour = "white" if values[row, column] > DARK else "black"
            axes.text(column, row, str(text), ha="center", va="center", color=colour, size=size, in_layout=False)


def svg(figure: Figure) -> str:
    return _saved(figure, "svg", ["Date", "Creator", "Format", "Type"]).decode()


def pdf(figure: Figure) -> bytes:
    return _saved(figure, "pdf", ["CreationDate", "Creator", "Producer"])


def _saved(figure: Figure, kind: str, left_out: list[str]) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # a browser supplies the glyphs
        if engine := figure.get_layout_engine():  # laid out here, saving would draw everything twice
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(file, format=kind, dpi=110, metadata=dict.fromkeys(left_out))
    return file.getvalue()
