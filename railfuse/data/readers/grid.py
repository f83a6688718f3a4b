"""Text files and workbooks as rows of cells, before anything is known of their meaning."""

import csv
import datetime
import io
import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from python_calamine import CalamineWorkbook

from railfuse.data.readers.cells import THOUSANDS, decimal_mark, is_number, tidy
from railfuse.errors import UserError, listing, require

TEXT = {".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
WESTERN = "windows-1252"
HEAD_BYTES = 1 << 20  # enough to find the layout
HEAD_LINES = 400  # the layout is taken from this many lines
LEAST_LINES = 20
LONGEST_JUDGED = 10_000  # characters of a line
TWO_WAYS = re.compile(THOUSANDS % "[.,]")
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
    is_rewritten : whether the text is all that is to be read, and no longer what the file holds.
    """

    path: Path
    text: str = ""
    separator: str = ""
    encoding: str = "utf-8"
    sheet: list[list] = field(default_factory=list)
    is_rewritten: bool = False

    def rows(self) -> Iterator[Row]:
        """The rows that hold something, without their trailing empty cells."""
        has_points = not self.sheet or self.decimal_mark() == "."
        for line, raw in self._raw_rows():
            cells = [tidy(_as_text(cell, has_points)) for cell in raw]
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
        return self._head

    @cached_property
    def _head(self) -> list[Row]:
        return list(itertools.islice(self.rows(), HEAD_LINES))

    def raw_width(self, line: int, width: int) -> int:
        """That line's number of cells if it merely ends in separators, and otherwise `width`."""
        cells = next((raw for number, raw in self._raw_rows() if number == line), [])
        return len(cells) if len(cells) == width + 1 and not cells[-1] else width

    def decimal_mark(self) -> str | None:
        """The file's decimal mark, or None where it could be either."""
        if self.sheet:  # only a number that was typed as text has one
            typed = [tidy(cell) for row in self.sheet[:HEAD_LINES] for cell in row if isinstance(cell, str)]
            return decimal_mark(typed) or (None if any(map(TWO_WAYS.fullmatch, typed)) else ".")
        cells = [cell for _, row in self.head() for cell in row]
        has_commas = any("," in cell and is_number(cell) for cell in cells)
        usual = self.separator == "," or (self.separator != ";" and not has_commas)
        return decimal_mark(cells) or ("." if usual else None)


def read_grid(path: Path, most_bytes: int = -1) -> Grid:
    """With `most_bytes`, only the whole lines among a text file's first bytes."""
    if path.suffix.lower() in WORKBOOKS:
        return Grid(path, sheet=_sheet(path))
    from bs4 import UnicodeDammit

    # A byte-order mark decides, else the first encoding that fits. Statistical detectors garble short UTF-8 files.
    with path.open("rb") as file:
        decoded = UnicodeDammit(file.read(most_bytes), user_encodings=["utf-8", WESTERN])
        cut = file.read(1)
    text = decoded.unicode_markup or ""
    garbled = text and decoded.contains_replacement_characters
    require(not garbled, f"{path} is not text in a known encoding; save it as UTF-8")
    if cut and text.count("\n") + text.count("\r") < LEAST_LINES:
        return read_grid(path)
    text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] if cut else text
    return Grid(path, text, separator_of(text), decoded.original_encoding or "utf-8")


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


def _as_text(cell: object, has_points: bool) -> str:
    """Where typed numbers may have thousands marks, a true 1.234 gets a fourth decimal to tell it from those."""
    if isinstance(cell, float) and not has_points and TWO_WAYS.fullmatch(str(cell)):
        return f"{cell}0"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def separator_of(text: str) -> str:
    """The separator of the lines below any preamble; empty for a single column."""
    lines = [line for line in itertools.islice(_lines(text), HEAD_LINES) if re.search(r"[^\s,;]", line)]
    lines = [re.sub(r'"[^"]*"', "0", line.strip(" \r\n")) for line in lines]
    body = [
        line[:LONGEST_JUDGED].rpartition(" ")[0] or line if len(line) > LONGEST_JUDGED else line
        for line in lines[len(lines) // 2 :]
    ]
    if all(SPACED_NUMBERS.fullmatch(line) for line in body):
        return " "
    shares = {mark: sum(mark in line for line in body) / len(body) for mark in "\t;|, "}
    common = [mark for mark, share in shares.items() if share >= 0.9 and mark != " "]
    if len(common) > 1 and any(re.search(r"[^\W\d_]{2}", line) for line in body):  # a mark inside every note
        common.sort(key=lambda mark: -_lines_alike(lines, body[-1].count(mark), mark))
    return next(iter(common + [mark for mark, share in shares.items() if share >= 0.5]), "")


def _lines_alike(lines: list[str], count: int, mark: str) -> int:
    """How many have that many of the mark, as the header and all rows have of the separator."""
    return sum(line.count(mark) == count for line in lines)
