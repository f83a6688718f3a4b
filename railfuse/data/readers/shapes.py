"""Tables that are not a row per point: records ended by semicolons, and signals that run along a row."""

import re
from dataclasses import replace

from railfuse.data.readers.cells import is_number
from railfuse.data.readers.grid import HEAD_LINES, Grid, read_grid, separator_of

FEW_ROWS = 8  # which make no signal
MANY_COLUMNS = 32
JUDGED_CHARACTERS = 20_000
WITH_DECIMAL_COMMA = re.compile(r" *[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)? *")


def upright(grid: Grid) -> Grid:
    """The same table with a row for each point."""
    lines = [line.strip() for line in grid.text[:JUDGED_CHARACTERS].splitlines() if line.strip()]
    records = lines[-1].split(";")[1 : FEW_ROWS + 1] if 0 < len(lines) < FEW_ROWS else []
    if len(records) == FEW_ROWS and all(map(_has_fields, records)):
        return _as_lines(read_grid(grid.path), has_markers=True)
    judged = lines[len(lines) // 2 : -1]
    ended = [line for line in judged if line.find(";") == len(line) - 1 and _has_fields(line[:-1])]
    if 2 * len(ended) > len(judged):
        return _as_lines(read_grid(grid.path), has_markers=False)
    rows = [cells for _, cells in grid.head()]
    width = max(map(len, rows[-2:]), default=0)
    if len(rows) >= min(width, HEAD_LINES) or width < FEW_ROWS:
        return grid
    has_names = any(not is_number(cells[-1]) for cells in rows if len(cells) == width)
    return _turned(grid, width) if len(rows) < FEW_ROWS or (width >= MANY_COLUMNS and not has_names) else grid


def _has_fields(record: str) -> bool:
    """Apart by tabs or commas. A lone comma among digits would be a decimal one."""
    return "\t" in record or ("," in record and not WITH_DECIMAL_COMMA.fullmatch(record))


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
