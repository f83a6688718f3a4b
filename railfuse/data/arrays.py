"""Checking the arrays that `Samples.from_arrays` is given."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data.modality import Kind, Modality
from railfuse.errors import UserError, listing, require

KINDS: dict[int, Kind] = {2: "table", 3: "signal", 4: "image"}  # by the number of axes
WHITE = 255


def modalities(
    arrays: Mapping[str, Any], rates: Mapping[str, float], channels: Mapping[str, Sequence[str]]
) -> dict[str, Modality]:
    require(isinstance(arrays, Mapping) and arrays, 'give the arrays by name, as in {"vibration": signals}')
    strays = (rates.keys() | channels.keys()) - arrays.keys()
    require(not strays, f"there is no array called {listing(sorted(strays))}; name one of {listing(arrays)}")
    found = {name: _modality(name, values, rates.get(name), channels.get(name)) for name, values in arrays.items()}
    counts = {len(modality) for modality in found.values()}
    sizes = listing(f"{name} has {len(modality)}" for name, modality in found.items())
    require(len(counts) == 1, f"the arrays differ in their number of samples ({sizes}); give each a row per sample")
    return found


def names(role: str, values: Any, count: int) -> np.ndarray:
    """Labels or groups, as text."""
    values = np.asarray(values)
    require(values.shape == (count,), f"{role} has the shape {values.shape}; give one for each of the {count} samples")
    require(not pd.isna(values).any(), f"{role} holds missing values; fill them in, or leave those samples out")
    return values.astype(str)


def columns(given: Mapping[str, Any], count: int) -> pd.DataFrame:
    table = pd.DataFrame(index=range(count))
    for name, values in given.items():
        fits = np.shape(values) in ((), (count,))
        require(fits, f"{name} has the shape {np.shape(values)}; give one value, or one for each of {count} samples")
        if values is not None:
            table[name] = np.broadcast_to(values, count).copy()
    return table


def _modality(name: str, given: Any, rate: float | None, channels: Sequence[str] | None) -> Modality:
    try:
        values = given.to_numpy(dtype=float) if isinstance(given, pd.DataFrame) else np.asarray(given)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} is no array of numbers ({error}); give samples of one size") from error
    kind = KINDS.get(values.ndim)
    if kind is None or (kind == "signal") != bool(rate) or not values.size:
        raise UserError(f"{name}: expected 2 to 4 axes, and a rate with 3; got shape {values.shape}")
    require(values.dtype.kind in "biuf", f"{name} holds {values.dtype}; give real numbers")
    require(rate is None or 0 < rate < np.inf, f"the rate of {name} is {rate}; give it in Hz, above 0")
    rows = np.arange(len(values))
    if kind == "image":
        return Modality(kind, _as_bytes(name, values), rows)

    with np.errstate(over="ignore"):
        values = values.astype(np.float32, copy=False)
    require(np.isfinite(values).all(), f"{name} holds NaN or infinite values; repair or leave out those samples")
    if channels is None:
        channels = (
            list(given.columns) if isinstance(given, pd.DataFrame) else [*map(str, range(1, values.shape[1] + 1))]
        )
    distinct = len(channels) == len(set(channels)) == values.shape[1]
    require(distinct, f"{name} has {values.shape[1]} channels; give each a name of its own")
    return Modality(kind, values, rows, tuple(map(str, channels)), float(rate or 0))


def _as_bytes(name: str, pictures: np.ndarray) -> np.ndarray:
    """Whole numbers are bytes. Fractions run from 0 to 1, unless some are too large for that."""
    colours = pictures.shape[-1]
    require(colours in (1, 3), f"{name} has the shape {pictures.shape}; give pictures as (samples, height, width, 3)")
    low = pictures.min()
    high = pictures.max()
    are_fractions = pictures.dtype.kind in "bf" and high <= 1
    # Floats that only just pass 1 are fractions that overshot, and would be all but black as bytes.
    has_scale = are_fractions or pictures.dtype.kind != "f" or high >= WHITE / 10
    require(
        low >= 0 and high <= WHITE and has_scale,
        f"{name} runs from {low:.3g} to {high:.3g}; scale pictures to fractions from 0 to 1, or to bytes",
    )
    if are_fractions:
        pictures = pictures * np.float32(WHITE)
    if pictures.dtype.kind == "f":
        pictures = pictures.round()
    pictures = pictures.astype(np.uint8, copy=False)
    return pictures if colours == 3 else pictures.repeat(3, axis=-1)
