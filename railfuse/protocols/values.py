"""The values of the column that `split.by` names, however people spell them."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data import places
from railfuse.data.labels import blanked, meaning, spellings
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import SPEEDS, Samples
from railfuse.errors import UserError, counted, require, suggest
from railfuse.files import digest

OF_EACH_WINDOW = (*SPEEDS, "position")  # read with their units, or from a channel
OURS = ("group", "recording", *OF_EACH_WINDOW)


def values_of(samples: Samples, column: str, bins: Sequence[float] | None) -> pd.Categorical:
    """Each sample's value, under its commonest spelling. A date is its day, and `bins` cut numbers into ranges."""
    cells = _cells(samples, column)
    is_blank = cells == ""
    if is_blank.any():
        recordings = samples.meta.loc[is_blank, "recording"].unique()
        raise UserError(
            f"{samples.name} has no {column} for {counted(len(recordings), 'recording')}, such as {recordings[0]}; "
            "fill it in, or remove those rows"
        )
    if bins:
        return _ranges(cells, column, sorted(set(bins)))
    if column == "date":
        days = places.dates(Sheet(Path(samples.name), cells.to_frame(column)), column)
        cells = days.dt.strftime("%Y-%m-%d")
    cells = cells.map({spelling: same[0] for same in spellings(cells) for spelling in same})
    return pd.Categorical(cells, in_order(cells.unique()))


def in_order(names: Sequence[str]) -> list[str]:
    """Numbers by their size, and `rig2` before `rig10`."""

    def place(name: str) -> tuple[Decimal, list[str]]:
        value = meaning(name.partition(" ")[0])
        if isinstance(value, Decimal):
            return value, []
        return Decimal("Infinity"), [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    return sorted(names, key=place)


def without_feature(samples: Samples, column: str) -> Samples:
    """A numeric column that a feature table is split by is metadata, and so leaves the features."""
    for name, table in samples.modalities.items():
        channels = [key(channel) for channel in table.channels]
        if table.kind != "table" or column not in channels:
            continue
        require(len(channels) > 1, f"{column} is the only feature of {samples.name}; split by another column")
        place = channels.index(column)
        values = table.values()
        rest = np.delete(values, place, axis=1)
        names = table.channels[:place] + table.channels[place + 1 :]
        table = replace(table, source=rest, rows=np.arange(len(rest)), channels=names, digest=digest(rest, names))
        metadata = pd.DataFrame(index=samples.meta.index) if samples.metadata is None else samples.metadata
        return replace(
            samples,
            modalities={**samples.modalities, name: table},
            metadata=metadata.assign(**{column: _as_text(values[:, place])}),
            notes=[*samples.notes, f"{column} is what the split goes by, so it is no feature"],
        )
    return samples


def _cells(samples: Samples, column: str) -> pd.Series:
    metadata = pd.DataFrame() if samples.metadata is None else samples.metadata.rename(columns=key)
    if column in OF_EACH_WINDOW and column in samples.meta:
        return pd.Series(_as_text(samples.meta[column].to_numpy(dtype=float)))
    if column in metadata:
        return blanked(metadata[column].astype(str).str.strip())
    known = dict.fromkeys([*metadata, *(name for name in OURS if name in samples.meta)])
    require(column in known, f"{samples.name} has no column {column!r} to split by; {suggest(column, known)}")
    return samples.meta[column].astype(str)


def _as_text(numbers: np.ndarray) -> list[str]:
    return ["" if np.isnan(number) else np.format_float_positional(number, 6, trim="-") for number in numbers]


def _ranges(cells: pd.Series, column: str, borders: list[float]) -> pd.Categorical:
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    if numbers.isna().any():
        raise UserError(f"split.bins needs numbers, but {column} holds {cells[numbers.isna()].iloc[0]!r}")
    edges = np.unique([min(numbers.min(), borders[0]), *borders])
    names = [f"{low:g} to under {high:g}" for low, high in itertools.pairwise(edges)]
    names.append(f"{edges[-1]:g} or more")
    return pd.Categorical.from_codes(np.digitize(numbers, edges) - 1, names).remove_unused_categories()
