"""A table of measurements: finding its header and its body."""

import itertools
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from railfuse.data.readers.cells import MISSING, is_axis, is_number, is_unit_row
from railfuse.data.readers.channel import Channel, Times, with_clocks
from railfuse.data.readers.grid import HEAD_BYTES, Grid, Row, read_grid
from railfuse.data.readers.labview import LVM_MARK, open_lvm
from railfuse.data.readers.settings import timing_among
from railfuse.data.readers.shapes import upright
from railfuse.data.readers.stamps import TIME_OF_DAY, seconds_of
from railfuse.data.readers.table_body import Body, Layout
from railfuse.errors import UserError, require

SETTINGS_BESIDE = 40  # lines of the body that may have them


def open_table(path: Path) -> dict[str, Channel]:
    """The numeric columns by name; without a header, by number from 1."""
    grid = read_grid(path, HEAD_BYTES)
    if grid.text.startswith(LVM_MARK):
        return open_lvm(grid)
    grid = _settle_commas(upright(grid))
    head = grid.head()
    layout = _layout(grid, head)
    body = Body(grid, layout, grid.decimal_mark())
    settings = [
        cells for line, cells in head if line < layout.first_line + SETTINGS_BESIDE and not all(map(is_number, cells))
    ]
    timing = timing_among(settings)

    def read(place: int, start: int, stop: int) -> np.ndarray:
        return body.column(place)[start:stop, None]

    def seconds(place: int) -> np.ndarray:
        return seconds_of(body.column(place))

    channels = {
        name: Channel(partial(read, place), 0, body.points, timing, unit=layout.units.get(place, ""))
        for place, name in layout.names.items()
    }
    stamps = {name: (body.points, Times(partial(seconds, place), name)) for place, name in layout.stamps.items()}
    return with_clocks(channels, stamps)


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


def _layout(grid: Grid, head: list[Row]) -> Layout:
    body = [cells for _, cells in head[len(head) // 2 :]]
    require(body, f"{grid.path} is empty; replace it or remove its row")
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = [[cells[place] for cells in body if len(cells) > place and cells[place]] for place in range(width)]
    # An oscilloscope writes its settings into columns of their own, beside the first rows.
    full = [place for place in range(width) if 2 * len(columns[place]) > len(body)]
    kinds = {place: Counter(map(_kind, columns[place])).most_common(1)[0][0] for place in full}
    numeric = [place for place in full if kinds[place] == "number"]

    def is_data(cells: list[str]) -> bool:
        cells = cells + [""] * width
        fits = all(_kind(cells[place]) == kind or not cells[place] for place, kind in kinds.items())
        has_settings = any(_kind(cells[place]) == "text" for place in range(width) if place not in kinds)
        return fits and (all if has_settings else any)(cells[place] for place in numeric) and bool(numeric)

    start = next((i for i, (_, cells) in enumerate(head) if is_data(cells)), None)
    if start is None:
        raise UserError(f"{grid.path} has no columns of numbers; check that it is a recording")
    counted = [str(i) for i in range(width)]
    if width > 1 and head[start][1] in (counted, ["", *counted[:-1]]) and not "".join(body[-1]).isdigit():
        start += 1  # the header that pandas gives to unnamed columns
    header, units = _header(grid, head[:start], numeric, width)
    sparse = [place for place in range(len(header)) if place not in kinds and _is_sparse(head[start:], place, header)]
    names = {p: header[p] if p < len(header) and header[p] else str(p + 1) for p in sorted(numeric + sparse)}
    stamps = {
        place: header[place] if place < len(header) else str(place + 1)
        for place in full
        if kinds[place] == "stamp" and TIME_OF_DAY.search(columns[place][0])
    }
    first_line = head[min(start, len(head) - 1)][0]
    return Layout(first_line, max(width, len(header)), _distinct(grid, names), dict(enumerate(units)), stamps)


def _is_sparse(rows: list[Row], place: int, header: list[str]) -> bool:
    """Whether a named column holds numbers now and then, as a slower instrument's does."""
    cells = [cells[place] for _, cells in rows if len(cells) > place and cells[place]]
    return bool(header[place] and cells) and all(_kind(cell) == "number" for cell in cells)


def _distinct(grid: Grid, names: dict[int, str]) -> dict[int, str]:
    """Some instruments repeat the time beside each channel."""
    kept: dict[str, int] = {}
    for place, name in names.items():
        is_usable = name not in kept or is_axis(name, np.empty(0))
        require(is_usable, f"{grid.path} has two columns called {name!r}; rename one")
        kept.setdefault(name, place)
    return {place: name for name, place in kept.items()}


def _header(grid: Grid, above: list[Row], numeric: list[int], width: int) -> tuple[list[str], list[str]]:
    """The row of names, which is last above the body or followed by a row of units; and that row."""
    rows = [cells[1:] if cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]] for _, cells in above]
    if grid.separator == " ":  # a unit after a name is no column of its own
        rows = [row if is_unit_row(row) else _with_units(row) for row in rows]
    if len(rows) > 1 and is_unit_row(rows[-1][:width]) and len(rows[-2]) >= width:
        has_settings = not is_unit_row(rows[-1])  # beyond the last column
        return rows[-2][: width if has_settings else None], rows[-1]
    if not rows or len(rows[-1]) <= numeric[-1] or (grid.separator == " " and len(rows[-1]) != width):
        return [], []
    # Channels may be named 1, 2, 3. But under another full row of names, or with fractions, this is spoiled data.
    under_names = len(rows) > 1 and len(rows[-2]) == width and not any(map(is_number, rows[-2]))
    if any(is_number(rows[-1][p]) and (under_names or not rows[-1][p].isdigit()) for p in numeric):
        raise UserError(f"{grid.path}, line {above[-1][0]}: expected only names or only numbers; correct it")
    if grid.separator == " ":
        split = [name.partition("\t") for name in rows[-1]]
        return [name for name, _, _ in split], [unit for _, _, unit in split]
    return rows[-1], []


def _with_units(words: list[str]) -> list[str]:
    """Each name, joined by a tab to any unit that follows it."""
    pairs = itertools.zip_longest(words, words[1:], fillvalue=" ")
    return [word + (f"\t{after}" if after[:1] in "[(" else "") for word, after in pairs if word[:1] not in "[("]
