"""The summary as plain text, Markdown and LaTeX. Users' names stay text in each."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from railfuse.errors import counted
from railfuse.results.comparison import Comparison, leakage_gaps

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
}


@dataclass
class Cell:
    """One cell of a `Table`.

    Parameters
    ----------
    text : what it says.
    below : a second, smaller line.
    bold : whether it is among the best.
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
    """

    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, note: str = "") -> "Table":
        rows = [
            [Cell(number(v) if isinstance(v, float) else str(v)) for v in row] for row in frame.itertuples(index=False)
        ]
        return cls(title, list(frame), rows, note)


def number(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.3f}".replace("-0.000", "0.000")


def ranking(comparison: Comparison) -> Table:
    summary = comparison.summary
    metrics = comparison.task.metrics
    has_published = summary["published_accuracy"].notna().any()
    is_uneven = summary["seeds"].nunique() > 1
    rows = []
    for outcome, row in zip(comparison.outcomes, summary.to_dict("records"), strict=True):
        cells = [Cell(outcome.name, counted(row["seeds"], "seed") if is_uneven else "")]
        cells += [_score(row, metric) for metric in metrics]
        if has_published:
            cells.append(Cell(number(row["published_accuracy"])))
        rows.append(cells)

    header = ["Method", *(metric.title for metric in metrics.values())]
    captioned = comparison.captioned
    notes = [f"Mean ± standard deviation [95% interval, {captioned.estimator.title}]."]
    if captioned.caption.leaky:
        notes.append("Leaky: groups lie on both sides, so these scores do not hold for unseen specimens.")
    if captioned.caption.confounds:
        notes.append("Confounded: that alone predicts the label, so these scores may not come from the faults.")
    if has_published:
        header.append("Published accuracy")
        notes.append("Published: the paper's own figure, on its own data and split.")
    return Table(f"{comparison.setting}, {counted(summary['seeds'].max(), 'seed')}", header, rows, " ".join(notes))


def _score(row: dict, metric: str) -> Cell:
    mean, spread, low, high = (number(row[f"{metric}_{part}"]) for part in ("mean", "std", "low", "high"))
    return Cell(f"{mean} ± {spread}" if spread else mean, f"[{low}, {high}]" if low else "", row[f"{metric}_best"])


def summary_tables(comparisons: list[Comparison]) -> list[Table]:
    gaps = leakage_gaps([outcome for comparison in comparisons for outcome in comparison.outcomes])
    leakage = [Table.of("Accuracy that leaks through a shuffled split", gaps)] if len(gaps) else []
    return [*map(ranking, comparisons), *leakage]


def footnote(table: Table, mark: str) -> str:
    marked = any(cell.bold for row in table.rows for cell in row)
    return f"{table.note} {mark}: not distinguishable from the best (paired, Holm, 5%)." if marked else table.note


def _lines(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """A line per row, and another for any intervals below it."""
    lines = [list(map(escape, table.header))]
    for row in table.rows:
        lines.append([bold % escape(cell.text) if cell.bold else escape(cell.text) for cell in row])
        if any(cell.below for cell in row):
            lines.append([escape(cell.below) for cell in row])
    return lines


def plain(table: Table) -> str:
    lines = _lines(table, str, "%s*")
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    return "\n".join([table.title, *body, footnote(table, "*").replace(". ", ".\n")]).rstrip()


def as_text(comparisons: list[Comparison]) -> str:
    return "\n\n".join(map(plain, summary_tables(comparisons)))


def as_markdown(comparisons: list[Comparison]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*|<>&$~\[]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)

    parts = []
    for table in summary_tables(comparisons):
        rows = [
            [f"{f'**{escape(c.text)}**' if c.bold else escape(c.text)} {c.below}".strip() for c in row]
            for row in table.rows
        ]
        body = "\n".join(f"| {' | '.join(row)} |" for row in [table.header, ["---"] * len(table.header), *rows])
        parts.append(f"## {escape(table.title)}\n\n{body}\n\n{footnote(table, 'Bold')}".rstrip())
    return "\n\n".join(parts) + "\n"


def as_html(comparisons: list[Comparison]) -> str:
    """Bare tables, for a notebook."""

    def cell(one: Cell) -> str:
        text = f"<b>{html.escape(one.text)}</b>" if one.bold else html.escape(one.text)
        return f"<td>{text}<br><small>{html.escape(one.below)}</small></td>"

    parts = []
    for table in summary_tables(comparisons):
        header = "".join(f"<th>{html.escape(name)}</th>" for name in table.header)
        body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in table.rows)
        parts.append(f"<table><caption>{html.escape(table.title)}</caption><tr>{header}</tr>{body}</table>")
        parts.append(f"<p><small>{html.escape(footnote(table, 'Bold'))}</small></p>")
    return "\n".join(parts)


def as_latex(comparisons: list[Comparison]) -> str:
    """Tables to `\\input`, which need no package."""

    def escape(text: str) -> str:
        return "".join(LATEX.get(mark, mark) for mark in text)

    parts = []
    for table in summary_tables(comparisons):
        header, *body = (" & ".join(line) + r" \\" for line in _lines(table, escape, r"\textbf{%s}"))
        parts += [
            r"\begin{table}[htbp]\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            r"\caption{" + escape(f"{table.title}. {footnote(table, 'Bold')}".strip()) + "}",
            r"\begin{tabular}{l" + "c" * (len(table.header) - 1) + r"}\hline",
            *(header + r"\hline", *body, r"\hline\end{tabular}", r"\end{table}", ""),
        ]
    return "\n".join(parts)
