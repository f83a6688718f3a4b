"""One HTML file that holds its figures and needs no network."""

import base64
import io
import math
import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railfuse.files import write_text
from railfuse.reporting.tables import Table, footnote

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#777777"
COLOURS = [BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#000000", "#8c6d31", GREY, "#bcbd22"]
WIDTH = 10.5  # inches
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
    figure = Figure((width or max(WIDTH * columns / across, 5.5), rows * height + 0.35), layout="constrained")
    figure.suptitle(title, color=GREY, fontsize=9, x=0.005, ha="left")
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


@dataclass
class Page:
    folder: Path
    title: str
    blocks: list[dict] = field(default_factory=list)

    def add(self, kind: str, text: str) -> None:
        """A heading (`h2`, `h3`), a paragraph (`p`) or a command (`pre`)."""
        self.blocks.append({"kind": kind, "text": text})

    def table(self, table: Table, heading: str = "h3") -> None:
        self.add(heading, table.title)
        self.blocks.append({"kind": "table", "table": table, "text": footnote(table, "Bold")})

    def figure(self, name: str, heading: str, figure: Figure | None, caption: str = "") -> None:
        """Show a figure, if there is one, and save it as figures/NAME.svg."""
        if figure is not None:
            drawing = svg(figure)
            write_text(self.folder / "figures" / f"{name}.svg", drawing)
            self.add("h3", heading)
            source = base64.b64encode(drawing.encode()).decode()
            self.blocks.append({"kind": "figure", "source": source, "alt": heading, "text": caption})

    def write(self, name: str = "report.html") -> None:
        templates = jinja2.Environment(loader=jinja2.PackageLoader("railfuse.reporting", "."), autoescape=True)
        write_text(self.folder / name, templates.get_template("page.html").render(title=self.title, blocks=self.blocks))
