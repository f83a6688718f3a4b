"""One HTML file that holds its figures and needs no network."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from railfuse.drawing import pdf, style, svg
from railfuse.files import replacing, write_text
from railfuse.reporting.tables import Table


class Card(NamedTuple):
    """A heading, pictures as data URIs, lines of small text, and any warning."""

    title: str
    pictures: list[str]
    lines: list[str]
    warning: str = ""


@dataclass
class Page:
    """A page, built block by block.

    Parameters
    ----------
    folder : where it and its figures are written.
    title : its heading.
    blocks : what has been added, for the template.
    """

    folder: Path
    title: str
    blocks: list[dict] = field(default_factory=list)

    def add(self, kind: str, text: str) -> None:
        """A heading (`h2`, `h3`), a paragraph (`p`), a verdict (`strong`) or a command (`pre`)."""
        self.blocks.append({"kind": kind, "text": text})

    def table(self, table: Table, heading: str = "h3") -> None:
        self.add(heading, table.title)
        self.blocks.append({"kind": "table", "table": table, "text": table.note})

    def cards(self, cards: list[Card], links: dict[str, str]) -> None:
        """Side by side, between links to the pages with the others."""
        self.blocks.append({"kind": "cards", "cards": cards, "links": links})

    def figure(self, name: str, heading: str, figure: Figure | None, caption: str = "") -> None:
        """Show a figure, if there is one, and save it as figures/NAME.svg."""
        if figure is not None:
            drawing = svg(figure)
            write_text(self.folder / "figures" / f"{name}.svg", drawing)
            if heading:
                self.add("h3", heading)
            source = base64.b64encode(drawing.encode()).decode()
            self.blocks.append({"kind": "figure", "source": source, "alt": heading or name, "text": caption})

    def figure_for_paper(self, name: str, heading: str, draw: Callable[[], Figure | None], caption: str = "") -> None:
        """As `figure`, and draw it again at the width of a paper's column, as figures/NAME.pdf."""
        self.figure(name, heading, draw(), caption)
        with style(for_paper=True):
            if (figure := draw()) is not None:
                with replacing(self.folder / "figures" / f"{name}.pdf") as draft:
                    draft.write_bytes(pdf(figure))

    def write(self, name: str = "report.html") -> None:
        templates = jinja2.Environment(loader=jinja2.PackageLoader("railfuse.reporting", "."), autoescape=True)
        write_text(self.folder / name, templates.get_template("page.html").render(title=self.title, blocks=self.blocks))
