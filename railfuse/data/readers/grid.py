"""Text files and workbooks as rows of cells, before anything is known of their meaning."""

import csv
import datetime
import io
import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import UnicodeDammit
from python_calamine import CalamineWorkbook

from railfuse.data.readers.cells import decimal_mark, is_number, tidy
from railfuse.errors import UserError, listing, require

TEXT = {".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
HEAD_BYTES = 1 << 20  # enough to find the layout
HEAD_LINES = 400  # the layout is taken from this many lines
SPACED_NUMBERS = re.compile(r"\s*[+-]?[\d.]+(,\d+)?([eE][+-]?\d+)?( +[+-]?[\d.]+(,\d+)?([eE][+-]?\d+)?)+\s*")
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # its warning becomes our error
Row = tuple[int, list[str]]  # a line number and its cells


@dataclass
class Grid:
    """A text file, or one sheet of a workbook.

    Parameters
    ----------
    path : the file.
    text, separator, encoding : for text. The separator is empty for a single column.
    sheet : for a workbook, its rows of cells.
    """

    path: Path
    text: str = ""
    separator: str = ""
    encoding: str = "utf-8"
    sheet: list[list] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        """The rows that hold something, without their trailing empty cells."""
        for line, raw in self._raw_rows():
            cells = [tidy(_as_text(cell)) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not re.fullmatch("sep=.?", cells[0]):
                yield line, cells

    def _raw_rows(self) -> Iterator[tuple[int, list]]:
        yield from enumerate(self.sheet, start=1)
        lines = (line.strip(" \r\n") + "\n" for line in _lines(self.text))
        reader = csv.reader(lines, delimiter=self.separator or "\x1f", skipinitialspace=True)
        for cells in reader:
            yield reader.line_num, cells

    def head(self) -> list[Row]:
        return list(itertools.islice(self.rows(), HEAD_LINES))

    def decimal_mark(self) -> str | None:
        """The file's decimal mark, or None where it could be either."""
        cells = [cell for _, row in self.head() for cell in row]
        if self.sheet:
            return "."
        has_commas = any("," in cell and is_number(cell) for cell in cells)
        usual = self.separator == "," or (self.separator != ";" and not has_commas)
        return decimal_mark(cells) or ("." if usual else None)


def read_grid(path: Path, most_bytes: int = -1) -> Grid:
    """With `most_bytes`, only the whole lines among a text file's first bytes."""
    if path.suffix.lower() in WORKBOOKS:
        return Grid(path, sheet=_sheet(path))
    # A byte-order mark decides, else the first encoding that fits. Statistical detectors garble short UTF-8 files.
    with path.open("rb") as file:
        decoded = UnicodeDammit(file.read(most_bytes), user_encodings=["utf-8", "windows-1252"])
        cut = file.read(1)
    text = decoded.unicode_markup or ""
    garbled = text and decoded.contains_replacement_characters
    require(not garbled, f"{path} is not text in a known encoding; save it as UTF-8")
    text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] if cut else text
    return Grid(path, text, _separator(text), decoded.original_encoding or "utf-8")


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\r\n]*(\r\n?|\n|$)", text))


def _sheet(path: Path) -> list[list]:
    """The workbook's table: its only sheet, or the one that dwarfs the notes beside it."""
    with CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
        sheets = sorted(map(book.get_sheet_by_name, book.sheet_names), key=lambda s: -s.height * s.width)
    rivals = [s.name for s in sheets if 4 * s.height * s.width > sheets[0].height * sheets[0].width]
    if len(rivals) > 1:
        raise UserError(f"{path} has tables on several sheets ({listing(rivals)}); save one sheet per file")
    return sheets[0].to_python(skip_empty_area=False)


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _separator(text: str) -> str:
    """The separator of the lines below any preamble; empty for a single column."""
    lines = [line for line in itertools.islice(_lines(text), HEAD_LINES) if re.search(r"[^\s,;]", line)]
    body = [re.sub(r'"[^"]*"', "0", line.strip(" \r\n")) for line in lines[len(lines) // 2 :]]
    if all(SPACED_NUMBERS.fullmatch(line) for line in body):
        return " "
    shares = {mark: sum(mark in line for line in body) / len(body) for mark in "\t;|, "}
    common = [mark for mark, share in shares.items() if share >= 0.9 and mark != " "]
    return next(iter(common + [mark for mark, share in shares.items() if share >= 0.5]), "")
