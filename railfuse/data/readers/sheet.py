"""A table that a person keeps, such as a manifest: every cell as the text that was typed."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data.readers.cells import is_number, is_unit_row, key, numbers
from railfuse.data.readers.grid import HEAD_BYTES, HEAD_LINES, TEXT, WESTERN, WORKBOOKS, Grid, Row, read_grid
from railfuse.errors import UserError, require

MAX_ROWS = 2_000_000
HEADER_ROWS = 100  # among which the header is looked for
ESCAPED = r"^'(?=[=+\-@])"  # as railfuse writes what a spreadsheet would run
# What another alphabet looks like when it is read as a Western one: a word of nothing but accented letters and signs,
# or a sign inside a word.
GARBLED = re.compile(
    r"(?<![A-Za-z])(?=[^\0-\x7f]*[À-ÿ][^\0-\x7f]*[À-ÿ])[^\0-\x7f]+(?![A-Za-z])|[^\0-\x7f]{4}|[a-z][¡-¬¯±¶¸-¿][a-z]"
)
TABLES = TEXT | WORKBOOKS | {".parquet"}


@dataclass
class Sheet:
    """A table of text.

    Parameters
    ----------
    path : its file, or the folder that it describes. Its paths start there.
    cells : indexed by line number, with columns named in `key` form.
    decimal_mark : the file's, or None where it could be either.
    encoding : that its text was read in.
    has_true_groups : False where class folders have no folders inside them, so that `group` only names each file.
    """

    path: Path
    cells: pd.DataFrame
    decimal_mark: str | None = "."
    encoding: str = "utf-8"
    has_true_groups: bool = True

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def numbers(self, column: str, cells: pd.Series | None = None) -> np.ndarray:
        cells = self.cells[column] if cells is None else cells
        return numbers(cells, f"{self.path}, column {column}", self.decimal_mark)

    def parse(self, column: str, read: Callable[[str], Any]) -> pd.Series:
        """Read each distinct cell of a column. `read` raises ValueError with what it expected."""
        values = {}
        for line, cell in self.cells[column].drop_duplicates().items():
            try:
                values[cell] = read(cell)
            except ValueError as error:
                raise UserError(f"{self.path}, column {column}, line {line}: {cell!r} {error}") from error
        return self.cells[column].map(values)

    def filled(self, column: str) -> pd.Series:
        blank = self.cells.index[self.cells[column] == ""]
        require(not len(blank), f"{self.path}, line {blank.min()}: {column} is blank; fill it in or remove the row")
        return self.cells[column]

    def as_cell(self, value: object) -> str:
        """A number, as this table would have it."""
        return str(value).replace(".", self.decimal_mark or ".")

    def fill_blanks(self, column: str, filling: str | pd.Series) -> None:
        """A missing column is added."""
        own = self.cells.get(column, pd.Series("", self.cells.index))
        self.cells[column] = own.mask(own == "", filling)

    def require_legible(self, texts: Iterable[str]) -> None:
        """Chinese or Russian Excel saves text in an encoding of its own, which cannot be told for certain."""
        if self.encoding.lower().startswith(("utf", "ascii")):
            return
        is_western = self.encoding.lower() == WESTERN
        for text in texts:
            if GARBLED.search(text) or not (is_western or text.isascii()):
                raise UserError(
                    f"{self.path} is not in UTF-8 or a Western encoding, so {text!r} would be garbled; "
                    "save it as CSV UTF-8 or as a workbook"
                )

    def names(self, column: str) -> pd.Series:
        """A column of names, in which `Ball` and `ball` are one name, under its commonest spelling."""
        cells = self.cells[column]
        self.require_legible(cells.unique())
        spellings: dict[str, str] = {}
        for name, _ in sorted(cells.value_counts().items(), key=lambda item: (-item[1], item[0].swapcase())):
            spellings.setdefault(name.casefold(), name)
        return cells.map(lambda name: spellings[name.casefold()])


def read_sheet(path: Path, expected: Collection[str], may_be_empty: bool = False) -> Sheet:
    """Read a table whose header is the first row with one of the `expected` names, else the first full row."""
    require(path.is_file(), f"{path} does not exist; check the path")
    suffix = path.suffix.lower()
    if suffix not in TABLES:
        raise UserError(f"{path} is not a table; give a CSV, Excel or Parquet file")
    with _reading(path):
        grid = _parquet(path) if suffix == ".parquet" else read_grid(path)
        too_long = max(len(grid.sheet), grid.text.count("\n")) > MAX_ROWS
        require(not too_long, f"{path} has over {MAX_ROWS:,} rows, the limit; split it")
        rows = list(grid.rows())
    require(len(rows) > (0 if may_be_empty else 1), f"{path} has no rows below a header; add a row per recording")

    start = _header_place(rows, expected)
    header = _names(path, rows[start][1])
    body = rows[start + 1 :]
    if body and is_unit_row(body[0][1]):
        _, units = body.pop(0)
        for place, unit in enumerate(units[: len(header)]):
            header[place] += f"_{key(unit)}" if key(unit) in ("khz", "km") else ""
    body = [row for row in body if row[1] != rows[start][1]]  # joined files repeat their header
    require(body or may_be_empty, f"{path} has no rows below its header; add a row per recording")
    for line, cells in body:
        if len(cells) > len(header):
            raise UserError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} names; "
                "name every column, and quote any cell that holds the separator"
            )
    padded = [cells + [""] * (len(header) - len(cells)) for _, cells in body]
    table = pd.DataFrame(padded, [line for line, _ in body], header, dtype=str)
    sheet = Sheet(
        path, table.replace(ESCAPED, "", regex=True) if "'" in grid.text else table, grid.decimal_mark(), grid.encoding
    )
    sheet.require_legible(cell for cell in rows[start][1] if not set(header) & set(expected))
    return sheet


def first_rows(path: Path) -> list[Row]:
    """The rows at the top of a table, of which as little is read as its format allows."""
    with _reading(path):
        return (_parquet(path, HEAD_LINES) if path.suffix.lower() == ".parquet" else read_grid(path, HEAD_BYTES)).head()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError, OSError, MemoryError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise UserError(f"{path} cannot be read ({error}); save it again") from error


def _parquet(path: Path, most_rows: int | None = None) -> Grid:
    table = pd.read_parquet(path)[:most_rows]
    return Grid(path, sheet=[list(table), *table.astype(object).fillna("").to_numpy().tolist()])


def _header_place(rows: list[Row], expected: Collection[str]) -> int:
    filled = [sum(map(bool, cells)) for _, cells in rows[:HEADER_ROWS]]
    usual = float(np.median(filled[len(filled) // 2 :]))
    full = [place for place, count in enumerate(filled) if count >= min(usual, max(2, usual / 2))]
    named = [
        place
        for place in full
        if any(key(cell) in expected for cell in rows[place][1]) and not all(map(is_number, rows[place][1][1:] or "x"))
    ]
    return (named or [place for place in full if filled[place] >= usual] or [0])[0]


def _names(path: Path, cells: list[str]) -> list[str]:
    names = [key(cell) or f"unnamed_{place + 1}" for place, cell in enumerate(cells)]
    repeated = pd.Index(names)[pd.Index(names).duplicated()]
    require(repeated.empty, f"{path} has two columns called {''.join(repeated[:1])!r}; rename one")
    return names
