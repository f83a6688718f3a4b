"""A table of measurements: finding its header and body, then reading the body as numbers."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from railfuse.data.readers.cells import MISSING, is_number, is_unit_row, numbers
from railfuse.data.readers.grid import HEAD_BYTES, Grid, Row, read_grid
from railfuse.errors import UserError, require


@dataclass
class Layout:
    """Where a table's numbers are.

    Parameters
    ----------
    first_line : of its body, from 1.
    width : its number of columns.
    names : of the numeric columns, by place.
    """

    first_line: int
    width: int
    names: dict[int, str]


def read_columns(path: Path) -> dict[str, np.ndarray]:
    """The numeric columns by name; without a header, by number from 1. An empty cell is NaN."""
    grid = _settle_commas(read_grid(path, HEAD_BYTES))
    layout = _layout(grid)
    columns = _read_quickly(grid, layout) or _read_carefully(grid, layout)
    return dict(zip(layout.names.values(), columns, strict=True))


def _settle_commas(grid: Grid) -> Grid:
    """Lines like `0,25` are one number or two. The header, or a leading zero, tells which."""
    if grid.separator != ",":
        return grid
    head = grid.head()
    body = [",".join(cells) for _, cells in head[len(head) // 2 :]]
    if '"' in grid.text[:4096] or not all(re.fullmatch(r"[+-]?\d+(,\d+([eE][+-]?\d+)?)?", line) for line in body):
        return grid
    titles = [cells for _, cells in head if not is_number(cells[0])]
    if any(re.search(r",0\d|^-0,", line) for line in body) or (titles and len(titles[-1]) == 1):
        return replace(grid, separator="")
    require(titles, f"{grid.path}: {body[0]!r} may be one number or two; add a header that names the columns")
    return grid


def _kind(cell: str) -> str:
    if is_number(cell) or MISSING.fullmatch(cell):
        return "number"
    return "stamp" if cell[0].isdigit() else "text"


def _layout(grid: Grid) -> Layout:
    head = grid.head()
    body = [cells for _, cells in head[len(head) // 2 :]]
    require(body, f"{grid.path} is empty; replace it or remove its row")
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = [[cells[place] for cells in body if len(cells) > place] for place in range(width)]
    kinds = [Counter(map(_kind, column)).most_common(1)[0][0] for column in columns]
    numeric = [p for p in range(width) if kinds[p] == "number" and any(columns[p])]

    def is_data(cells: list[str]) -> bool:
        fits = all(_kind(cell) == kind or not cell for cell, kind in zip(cells, kinds, strict=False))
        return fits and any(cells[p] for p in numeric if p < len(cells))

    start = next((i for i, (_, cells) in enumerate(head) if is_data(cells)), None)
    if start is None:
        raise UserError(f"{grid.path} has no columns of numbers; check that it is a recording")
    counted = [str(i) for i in range(width)]
    if width > 1 and head[start][1] in (counted, ["", *counted[:-1]]) and not "".join(body[-1]).isdigit():
        start += 1  # the header that pandas gives to unnamed columns
    header = _header(grid, head[:start], numeric, width)
    names = {p: header[p] if p < len(header) and header[p] else str(p + 1) for p in numeric}
    repeated = [name for name, count in Counter(names.values()).items() if count > 1]
    require(not repeated, f"{grid.path} has two columns called {''.join(repeated[:1])!r}; rename one")
    return Layout(head[min(start, len(head) - 1)][0], max(width, len(header)), names)


def _header(grid: Grid, above: list[Row], numeric: list[int], width: int) -> list[str]:
    """The row of names, which is last above the body or followed by a row of units."""
    rows = [cells[1:] if cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]] for _, cells in above]
    if grid.separator == " ":  # a unit after a name is no column of its own
        rows = [row if is_unit_row(row) else [cell for cell in row if cell[:1] not in "[("] for row in rows]
    if len(rows) > 1 and is_unit_row(rows[-1]) and len(rows[-2]) >= width:
        return rows[-2]
    if not rows or len(rows[-1]) <= numeric[-1] or (grid.separator == " " and len(rows[-1]) != width):
        return []
    # Channels may be named 1, 2, 3. But under another full row of names, or with fractions, this is spoiled data.
    under_names = len(rows) > 1 and len(rows[-2]) == width and not any(map(is_number, rows[-2]))
    if any(is_number(rows[-1][p]) and (under_names or not rows[-1][p].isdigit()) for p in numeric):
        raise UserError(f"{grid.path}, line {above[-1][0]}: expected only names or only numbers; correct it")
    return rows[-1]


def _read_quickly(grid: Grid, layout: Layout) -> list[np.ndarray] | None:
    """Read a regular body in one library call; None if some cell needs a closer look."""
    places = list(layout.names)
    mark = grid.decimal_mark()
    try:
        if grid.sheet:
            body = grid.sheet[layout.first_line - 1 :]
            return [np.array([row[place] for row in body], float) for place in places]
        if grid.separator == " ":
            values = np.loadtxt(
                grid.path, encoding=grid.encoding, skiprows=layout.first_line - 1, comments=None, ndmin=2
            )
            return list(values.T[places]) if values.shape[1] == layout.width else None
        names = [str(place) for place in range(layout.width)]
        table = pyarrow.csv.read_csv(
            grid.path,
            pyarrow.csv.ReadOptions(
                skip_rows=layout.first_line - 1, column_names=names, use_threads=False, encoding=grid.encoding
            ),
            pyarrow.csv.ParseOptions(delimiter=grid.separator or "\x1f"),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[place] for place in places],
                column_types=dict.fromkeys(names, pyarrow.float64()),
                decimal_point=mark or "\x1f",
                null_values=[],
            ),
        )
    except (ValueError, TypeError):
        return None
    return [column.to_numpy() for column in table.columns]


def _read_carefully(grid: Grid, layout: Layout) -> list[np.ndarray]:
    whole = grid if grid.sheet else replace(read_grid(grid.path), separator=grid.separator)
    rows = {line: cells for line, cells in whole.rows() if line >= layout.first_line}
    for line, cells in rows.items():
        if len(cells) > layout.width and any(map(is_number, cells[layout.width :])):
            raise UserError(f"{grid.path}, line {line}: expected {layout.width} values, got {len(cells)}")
    table = pd.DataFrame(list(rows.values()), index=list(rows)).reindex(columns=range(layout.width)).fillna("")
    mark = grid.decimal_mark()
    return [numbers(table[place], f"{grid.path}, column {name}", mark) for place, name in layout.names.items()]
