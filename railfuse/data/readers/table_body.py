"""Reading a table's body as numbers, once its layout is known."""

import io
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from railfuse.data.readers.cells import MISSING, is_number, numbers
from railfuse.data.readers.grid import Grid, read_grid
from railfuse.errors import UserError

CLOSING_REMARK = re.compile(r"[^\w]*(end\b\D*|eof)?[^\w]*", re.IGNORECASE)


@dataclass
class Layout:
    """Where a table's numbers are.

    Parameters
    ----------
    first_line : of its body, from 1.
    width : its number of columns.
    names, units : of the numeric columns, by place.
    stamps : the names of the columns of dates or times of day, by place.
    """

    first_line: int
    width: int
    names: dict[int, str]
    units: dict[int, str] = field(default_factory=dict)
    stamps: dict[int, str] = field(default_factory=dict)


@dataclass
class Body:
    """A blank or missing value is NaN. Anything else that is no number stops only whoever asks for its column.

    Parameters
    ----------
    grid : the table, or the top of its file.
    layout : its.
    mark : its decimal mark, or None where that could be either.
    """

    grid: Grid
    layout: Layout
    mark: str | None

    def __post_init__(self) -> None:
        self._columns = self._read_quickly() or {}
        self.points = len(next(iter(self._columns.values())) if self._columns else self._cells)

    def column(self, place: int) -> np.ndarray:
        if place not in self._columns:
            cells = self._cells[place]
            if place in self.layout.stamps:
                return cells.to_numpy()
            blanked = cells.mask(cells.isin(list(filter(MISSING.fullmatch, cells.unique()))), "")
            self._columns[place] = numbers(blanked, f"{self.grid.path}, column {self.layout.names[place]}", self.mark)
        return self._columns[place]

    def _read_quickly(self) -> dict[int, np.ndarray] | None:
        """Read a regular body in one library call; None if some cell needs a closer look."""
        grid = self.grid
        layout = self.layout
        places = list(layout.names)
        try:
            if grid.sheet:
                body = grid.sheet[layout.first_line - 1 :]
                found = {place: np.array([row[place] for row in body], float) for place in places}
                found |= {place: np.array([row[place] for row in body], object) for place in layout.stamps}
                return found if self.mark == "." else None
            if grid.separator == " ":
                source = io.StringIO(grid.text) if grid.is_rewritten else grid.path
                values = np.loadtxt(
                    source, encoding=grid.encoding, skiprows=layout.first_line - 1, comments=None, ndmin=2
                )
                return dict(zip(places, values.T[places], strict=True)) if values.shape[1] == layout.width else None
            table = self._through_arrow()
        except ValueError, TypeError, IndexError:
            return None
        numeric = [table[str(place)] for place in places]
        if all(column.null_count for column in numeric):  # perhaps an empty row
            return None
        found = {place: column.to_numpy() for place, column in zip(places, numeric, strict=True)}
        return found | {place: table[str(place)] for place in layout.stamps}

    def _through_arrow(self) -> pyarrow.Table:
        grid = self.grid
        layout = self.layout
        types = {str(place): pyarrow.float64() for place in layout.names}
        types |= {str(place): pyarrow.string() for place in layout.stamps}
        return pyarrow.csv.read_csv(
            pyarrow.BufferReader(grid.text.encode()) if grid.is_rewritten else grid.path,
            pyarrow.csv.ReadOptions(
                skip_rows=layout.first_line - 1,
                column_names=[str(place) for place in range(grid.raw_width(layout.first_line, layout.width))],
                use_threads=False,
                encoding="utf-8" if grid.is_rewritten else grid.encoding,
            ),
            pyarrow.csv.ParseOptions(delimiter=grid.separator or "\x1f"),
            pyarrow.csv.ConvertOptions(
                include_columns=list(types), column_types=types, decimal_point=self.mark or "\x1f", null_values=[""]
            ),
        )

    @cached_property
    def _cells(self) -> pd.DataFrame:
        grid = self.grid
        width = self.layout.width
        whole = grid if grid.sheet or grid.is_rewritten else replace(read_grid(grid.path), separator=grid.separator)
        rows = {line: cells for line, cells in whole.rows() if line >= self.layout.first_line}
        while rows and CLOSING_REMARK.fullmatch(" ".join(rows[max(rows)])):
            del rows[max(rows)]
        for line, cells in rows.items():
            if len(cells) > width and any(map(is_number, cells[width:])):
                raise UserError(f"{grid.path}, line {line}: expected {width} values, got {len(cells)}")
        return pd.DataFrame(
            [(cells + [""] * width)[:width] for cells in rows.values()], list(rows), range(width), dtype=str
        )
