"""A column of dates or times of day, as seconds from its first."""

import contextlib
import re
from typing import Any

import numpy as np
import pyarrow
import pyarrow.compute

from railfuse.data.readers.channel import elapsed

TIME_OF_DAY = re.compile(r"(?P<hours>\d{1,2}):(?P<minutes>\d\d):(?P<seconds>\d\d)(?:[.,:](?P<fraction>\d+))?")
SECONDS_IN = {"hours": 3600, "minutes": 60, "seconds": 1}


def seconds_of(cells: Any) -> np.ndarray:
    """The date of any but an ISO stamp is not read, so that the order of day and month does not matter."""
    cells = cells.combine_chunks() if isinstance(cells, pyarrow.ChunkedArray) else pyarrow.array(list(map(str, cells)))
    first = cells[0].as_py()
    if re.match(r"\d{4}-", first):
        with contextlib.suppress(pyarrow.ArrowInvalid):
            return elapsed(cells.cast(pyarrow.timestamp("ns")).to_numpy(zero_copy_only=False))
    seconds = _by_place(cells, first)
    if seconds is None:
        parts = pyarrow.compute.extract_regex(cells, TIME_OF_DAY.pattern).flatten()
        fractions = pyarrow.compute.binary_join_element_wise("0.", parts.pop(), "")
        columns = [part.cast(pyarrow.float64()).to_numpy(zero_copy_only=False) for part in (*parts, fractions)]
        seconds = np.column_stack(columns) @ [*SECONDS_IN.values(), 1]
    return seconds - seconds[0]


def _by_place(cells: pyarrow.Array, first: str) -> np.ndarray | None:
    """Where all are as wide as the first, each digit has its place, and no search is needed."""
    found = TIME_OF_DAY.search(first)
    widths = pyarrow.compute.min_max(pyarrow.compute.binary_length(cells))
    if not (found and first.isascii() and widths["min"] == widths["max"]):
        return None
    letters = np.frombuffer(cells.buffers()[2], np.uint8)[: len(cells) * len(first)].reshape(len(cells), -1)
    if (letters[:, found.end("hours")] != ord(":")).any():
        return None
    decimals = len(found["fraction"] or "")
    worth = np.zeros(len(first))
    for name, last_digit in (*SECONDS_IN.items(), ("fraction", 10.0**-decimals)):
        start, stop = found.span(name)
        worth[start:stop] = last_digit * 10.0 ** np.arange(stop - start)[::-1]
    span = slice(*found.span())
    return np.einsum("cl,l->c", letters[:, span] - np.uint8(ord("0")), worth[span]).round(decimals)
