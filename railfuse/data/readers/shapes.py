"""Tables that are not a row per point: records ended by semicolons, and signals that run along a row."""

import re
from dataclasses import replace

from railfuse.data.readers.cells import is_number
from railfuse.data.readers.grid import Grid, read_grid, separator_of

FEW_ROWS = 8  # which make no signal
MANY_COLUMNS = 32
JUDGED_CHARACTERS = 20_000
# Fields apart by commas or tabs. A lone comma among digits would be a decimal one.
RECORD = r"[^;\r\n]*(?:\t|,[^;\r\n]*[,.]|\.[^;\r\n]*,)[^;\r\n]*"
LINE_OF_RECORDS = re.compile(rf"[^;]*;(?:{RECORD};){{{FEW_ROWS}}}")
ENDED_RECORD = re.compile(rf"{RECORD}; *")


def upright(grid: Grid) -> Grid:
    """The same table with a row for each point."""
    lines = [line for line in grid.text[:JUDGED_CHARACTERS].splitlines() if line.strip()]
    judged = lines[len(lines) // 2 : -1]
    if 0 < len(lines) < FEW_ROWS and LINE_OF_RECORDS.match(lines[-1][:1000]) and not _is_row_of_numbers(lines[-1]):
        return _as_lines(read_grid(grid.path), has_markers=True)
    if judged and 2 * sum(ENDED_RECORD.fullmatch(line[:1000]) is not None for line in judged) > len(judged):
        return _as_lines(read_grid(grid.path), has_markers=False)
    rows = [cells for _, cells in grid.head(MANY_COLUMNS)]
    width = max(map(len, rows[-2:]), default=0)
    has_names = any(not is_number(cells[-1]) for cells in rows if len(cells) == width)
    if width >= MANY_COLUMNS and not has_names and len(rows) == MANY_COLUMNS:
        rows = [cells for _, cells in grid.head(width)]
    runs_along = (
        width > len(rows) and width >= FEW_ROWS and (len(rows) < FEW_ROWS or (width >= MANY_COLUMNS and not has_names))
    )
    return _turned(grid, width) if runs_along else grid


def _is_row_of_numbers(line: str) -> bool:
    return all(is_number(cell) and cell.count(",") < 2 for cell in line[:JUDGED_CHARACTERS].split(";")[1:FEW_ROWS])


def _as_lines(whole: Grid, has_markers: bool) -> Grid:
    """A logger that sends one line may open and close it with a record of one number repeated."""
    text = re.sub(r"; *(\r\n|\r|\n)?", "\n", whole.text)
    if has_markers:
        text = re.sub(r"\A(\d+)(?:[,\t]\1)+\n(?=.*\.)|(?<=\n)(\d{3,})(?:[,\t]\2)+\s*\Z", "", text)
    return replace(whole, text=text, separator=separator_of(text), is_rewritten=True)


def _turned(grid: Grid, width: int) -> Grid:
    whole = grid if grid.sheet else replace(read_grid(grid.path), separator=grid.separator)
    rows = [cells for _, cells in whole.rows() if 2 * len(cells) > width]
    longest = max(map(len, rows))
    padded = [cells + [""] * (longest - len(cells)) for cells in rows]
    separator = "," if grid.decimal_mark() == "." and not any("," in cells[0] for cells in rows) else ";"
    text = "\n".join(separator.join(cells) for cells in zip(*padded, strict=True))
    return Grid(grid.path, text, separator, is_rewritten=True)
