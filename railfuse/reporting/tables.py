"""Tables as plain text, Markdown, HTML and LaTeX. Users' names stay text in each."""

import html
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

NARROW = 80  # characters of small type that fit one column of a paper
LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
}


@dataclass
class Cell:
    """One cell of a `Table`.

    Parameters
    ----------
    text : what it says.
    below : a second, smaller line.
    bold : whether it is the best.
    """

    text: str
    below: str = ""
    bold: bool = False


@dataclass
class Table:
    """A table that can be set as text, Markdown, LaTeX or HTML.

    Parameters
    ----------
    title, note : above and below it.
    header, rows : its cells.
    label : for LaTeX's `\\ref`, after `tab:`.
    """

    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    label: str = ""

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, note: str = "", label: str = "") -> Table:
        rows = [
            [Cell(number(v) if isinstance(v, float) else str(v)) for v in row] for row in frame.itertuples(index=False)
        ]
        return cls(title, list(frame), rows, note, label)


def number(value: float | None) -> str:
    return "" if pd.isna(value) else f"{value:.3f}".replace("-0.000", "0.000")


def _lines(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """A line per row, and another for any intervals below it."""
    lines = [list(map(escape, table.header))]
    for row in table.rows:
        lines.append([bold % escape(cell.text) if cell.bold else escape(cell.text) for cell in row])
        if any(cell.below for cell in row):
            lines.append([escape(cell.below) for cell in row])
    return lines


def _widths(lines: list[list[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*lines, strict=True)]


def plain(table: Table) -> str:
    lines = _lines(table, str, "%s*")
    widths = _widths(lines)
    body = ["  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines]
    return "\n".join([table.title, *body, table.note.replace("Bold:", "*:").replace(". ", ".\n")]).rstrip()


def as_text(tables: list[Table]) -> str:
    return "\n\n".join(map(plain, tables))


def as_markdown(tables: list[Table]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*|<>&$~\[]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)

    parts = []
    for table in tables:
        rows = [
            [f"{f'**{escape(c.text)}**' if c.bold else escape(c.text)} {c.below}".strip() for c in row]
            for row in table.rows
        ]
        header = [[*map(escape, table.header)], ["---"] * len(table.header)]
        body = "\n".join(f"| {' | '.join(row)} |" for row in [*header, *rows])
        parts.append(f"## {escape(table.title)}\n\n{body}\n\n{escape(table.note)}".rstrip())
    return "\n\n".join(parts) + "\n"


def as_html(tables: list[Table]) -> str:
    """Bare tables, for a notebook."""

    def cell(one: Cell) -> str:
        text = f"<b>{html.escape(one.text)}</b>" if one.bold else html.escape(one.text)
        return f"<td>{text}<br><small>{html.escape(one.below)}</small></td>"

    parts = []
    for table in tables:
        header = "".join(f"<th>{html.escape(name)}</th>" for name in table.header)
        body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in table.rows)
        parts.append(f"<table><caption>{html.escape(table.title)}</caption><tr>{header}</tr>{body}</table>")
        parts.append(f"<p><small>{html.escape(table.note)}</small></p>")
    return "\n".join(parts)


def as_latex(tables: list[Table]) -> str:
    """Tables to `\\input`, which need no package. A wide one spans both columns of a paper that has two."""

    def escape(text: str) -> str:
        return "".join(LATEX.get(mark, mark) for mark in text)

    parts = []
    seen: Counter[str] = Counter()
    for table in tables:
        seen[table.label] += 1
        label = table.label if seen[table.label] == 1 else f"{table.label}-{seen[table.label]}"
        width = sum(width + 2 for width in _widths(_lines(table, str, "%s")))
        kind = "table" if width <= NARROW else "table*"
        header, *body = (" & ".join(line) + r" \\" for line in _lines(table, escape, r"\textbf{%s}"))
        parts += [
            rf"\begin{{{kind}}}[tbp]\centering",
            rf"\caption{{{escape(table.title)}.}}\label{{tab:{label}}}",
            r"\scriptsize\setlength{\tabcolsep}{3pt}",
            r"\begin{tabular}{l" + "c" * (len(table.header) - 1) + r"}\hline",
            *(header + r"\hline", *body, r"\hline\end{tabular}"),
            rf"\par\smallskip\parbox{{\linewidth}}{{{escape(table.note)}}}",
            *(rf"\end{{{kind}}}", ""),
        ]
    return "\n".join(parts)
