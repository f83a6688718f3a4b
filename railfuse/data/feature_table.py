"""A manifest with no file column, whose own numbers are the features."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data import bookkeeping
from railfuse.data.modality import Modality
from railfuse.data.readers.cells import MISSING, is_axis, is_number, key
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import listing, require, suggest
from railfuse.files import digest

JUDGED_CELLS = 1000  # of a column, to tell numbers from text
LARGEST = 3e38  # that float32 holds


class FeatureTable(NamedTuple):
    """The features, and those among them that may only count."""

    modality: Modality
    confounds: list[str]


def named_features(sheet: Sheet, names: list[str]) -> FeatureTable:
    """The user's choice, which is taken as it is."""
    columns = {}
    for column in map(key, names):
        require(column in sheet.cells, f"{sheet.path} has no column {column!r}; {suggest(column, sheet.cells)}")
        columns[column] = sheet.numbers(column, sheet.filled(column))
    return FeatureTable(_as_modality(sheet, columns), [])


def measured_features(sheet: Sheet, taken: Collection[str], meta: pd.DataFrame, notes: list[str]) -> FeatureTable:
    """Every numeric column that measures something and is not `taken` for another use."""
    codes = meta["label"].cat.codes.to_numpy() if "label" in meta else None
    groups = pd.factorize(meta["group"])[0]
    columns = {}
    unused = []
    for column in sheet.cells.columns.difference(list(taken), sort=False):
        values = _measured_numbers(sheet, column)
        if values is None:
            unused.append(column)
        elif purpose := bookkeeping.purpose(values, codes, groups):
            unused.append(f"{column} (it {purpose})")
        else:
            columns[column] = values
    left_out = f"not used as features: {listing(unused)}; dataset.features=[a,b] names those to use"
    fix = left_out if unused else "add one"
    require(columns, f"{sheet.path} has no column of file names and no numeric features; {fix}")
    if unused:
        notes.append(left_out)

    doubtful = [name for name, values in columns.items() if codes is not None and bookkeeping.may_count(values, codes)]
    if doubtful:
        notes.append(
            f"{listing(doubtful)} may be numbering, since it follows the order of the rows and tells the class; "
            "name the real features with dataset.features=[a,b]"
        )
    return FeatureTable(_as_modality(sheet, columns), [f"column {name}" for name in doubtful])


def _measured_numbers(sheet: Sheet, column: str) -> np.ndarray | None:
    """None for text, and for what is named as time, an index, a distance or a speed."""
    cells = [cell for cell in sheet.cells[column].head(JUDGED_CELLS) if not MISSING.fullmatch(cell)]
    is_numeric = 2 * sum(map(is_number, cells)) > len(cells)
    if not is_numeric or is_axis(column, np.empty(0)):
        return None
    values = sheet.numbers(column, sheet.filled(column))
    return None if is_axis(column, values) else values


def _as_modality(sheet: Sheet, columns: dict[str, np.ndarray]) -> Modality:
    table = np.column_stack(list(columns.values()))
    require(np.abs(table).max() < LARGEST, f"{sheet.path} has a value beyond {LARGEST:g}; rescale its column")
    table = table.astype(np.float32)
    return Modality("table", table, np.arange(len(table)), tuple(columns), digest=digest(table))
