"""A manifest with no file column, whose own numbers are the features."""

from collections.abc import Collection

import numpy as np

from railfuse.data.readers.cells import MISSING, is_axis, is_number, key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Modality
from railfuse.errors import listing, require, suggest
from railfuse.files import digest


def feature_table(sheet: Sheet, named: list[str] | None, taken: Collection[str], notes: list[str]) -> Modality:
    """The columns `named`, else every numeric one that measures something and is not `taken` for another use."""
    columns, unused = {}, []
    for column in map(key, named or ()):
        require(column in sheet.cells, f"{sheet.path} has no column {column!r}; {suggest(column, sheet.cells)}")
        columns[column] = sheet.numbers(column, sheet.filled(column))
    for column in () if named else sheet.cells.columns.difference(list(taken), sort=False):
        cells = [cell for cell in sheet.cells[column].head(1000) if not MISSING.fullmatch(cell)]
        numeric = 2 * sum(map(is_number, cells)) > len(cells) and not is_axis(column, np.empty(0))
        if numeric and not is_axis(column, values := sheet.numbers(column, sheet.filled(column))):
            columns[column] = values
        else:
            unused.append(column)
    require(columns, f"{sheet.path} has no column of file names and no numeric features; add one")
    if unused:
        notes.append(f"not used as features: {listing(unused)}")
    table = np.column_stack(list(columns.values()))
    require(np.abs(table).max() < 3e38, f"{sheet.path} has a value beyond 3e38; rescale its column")
    table = table.astype(np.float32)
    return Modality("table", table, np.arange(len(table)), tuple(columns), digest=digest(table))
