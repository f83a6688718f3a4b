"""Files of named arrays: NumPy's, Parquet and HDF5."""

from pathlib import Path
from typing import Any

import numpy as np

from railfuse.data.readers.channel import Channel, of_arrays, of_matrix, rows
from railfuse.errors import UserError


def open_npy(path: Path) -> dict[str, Channel]:
    def mapped() -> np.ndarray:
        return np.squeeze(np.load(path, mmap_mode="r"))

    values = mapped()
    if values.dtype.names:
        return of_arrays(fields("", values))
    if values.ndim not in (1, 2) or values.dtype.kind not in "iuf":
        raise UserError(f"{path}: expected real (points, channels), got {values.dtype} {values.shape}")
    # Mapping afresh for each block lets the pages already read go.
    return of_matrix("", values.shape, lambda start, stop: rows(mapped(), start, stop), None)


def open_npz(path: Path) -> dict[str, Channel]:
    with np.load(path) as archive:
        return of_arrays(dict(archive))


def open_parquet(path: Path) -> dict[str, Channel]:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path, use_threads=False)
    return of_arrays({name: table[name].to_numpy() for name in table.column_names})


def open_hdf5(path: Path) -> dict[str, Channel]:
    """Datasets by their dotted paths. An attribute counts as a scalar of whatever bears it."""
    import h5py

    file = h5py.File(path)  # closes once the channels are dropped
    nodes = {"": file}
    file.visititems(nodes.__setitem__)
    variables: dict[str, Any] = {}
    for place, node in nodes.items():
        name = place.replace("/", ".")
        numbers = {word: np.asarray(value) for word, value in node.attrs.items() if np.size(value) == 1}
        variables |= {f"{name}.{word}".lstrip("."): value for word, value in numbers.items()}
        if isinstance(node, h5py.Dataset) and node.shape is not None:
            is_streamed = node.ndim in (1, 2) and min(node.shape) > 1 and not node.dtype.names
            variables |= {name: node} if is_streamed else fields(name, np.asarray(node[()]))
    return of_arrays(variables)


def fields(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """An array of records as one for each field."""
    return {f"{name}.{field}".lstrip("."): values[field] for field in values.dtype.names or ()} or {name: values}
