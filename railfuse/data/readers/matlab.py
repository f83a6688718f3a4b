"""MATLAB files of every version, with their structs, tables and timetables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data.readers.channel import Channel, of_arrays


def open_mat(path: Path) -> dict[str, Channel]:
    import matio

    variables = {name: value for name, value in matio.load_from_mat(path).items() if not name.startswith("__")}
    return of_arrays(dict(pair for name in sorted(variables) for pair in _flattened(name, variables[name])))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """By dotted name. A table keeps its columns' order. A struct array with `Name` and `Data` goes by its names."""
    if isinstance(value, pd.DataFrame):
        if value.index.dtype.kind in "mM":
            yield f"{name}.{value.index.name or 'Time'}", value.index.to_numpy()
        yield from ((f"{name}.{column}", value[column].to_numpy()) for column in value)
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for field, inner in sorted(_members(value.ravel()).items()):
            yield from _flattened(f"{name}.{field}", inner)
    elif isinstance(value, np.ndarray):
        yield name, value


def _members(records: np.ndarray) -> dict[str, Any]:
    names = records.dtype.names or ()
    if len(records) == 1:
        return {field: records[0][field] for field in names}
    if not {"Name", "Data"} <= set(names):
        return {}
    return {str(record["Name"].item()): record["Data"] for record in records if record["Name"].size == 1}
