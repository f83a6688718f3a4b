"""Signal files: their channels by name, and their own sampling rate where they state one."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from railfuse.data.readers.arrays import open_hdf5, open_npy, open_npz, open_parquet
from railfuse.data.readers.cells import is_axis, key
from railfuse.data.readers.channel import Channel, rows
from railfuse.data.readers.clocks import Clock, Timing
from railfuse.data.readers.exchange import open_mdf, open_uff
from railfuse.data.readers.grid import TEXT, WORKBOOKS
from railfuse.data.readers.labview import open_tdms
from railfuse.data.readers.matlab import open_mat
from railfuse.data.readers.signal_table import open_table
from railfuse.data.readers.sound import SOUND, open_sound
from railfuse.errors import UserError, listing, require

HDF5 = {".h5", ".hdf5", ".hdf"}
OPENERS: dict[str, Callable[[Path], dict[str, Channel]]] = {
    **dict.fromkeys(TEXT | WORKBOOKS, open_table),
    **dict.fromkeys(SOUND, open_sound),
    **dict.fromkeys(HDF5, open_hdf5),
    **dict.fromkeys([".uff", ".unv"], open_uff),
    **dict.fromkeys([".mf4", ".mdf"], open_mdf),
    **{".parquet": open_parquet, ".npy": open_npy, ".npz": open_npz, ".mat": open_mat, ".tdms": open_tdms},
}
STREAMED = SOUND | HDF5 | {".npy", ".tdms", ".mf4", ".mdf"}
MAX_WHOLE_BYTES = 4 << 30  # for formats that can only be read whole
MAX_CHANNELS = 1024
BLOCK_POINTS = 1 << 20
MOST_DECIMALS = 6  # more are as fine as float32
CLOCK_TOLERANCE = 0.02  # between a file's times and its stated rate
UNEVEN_TOLERANCE = 0.1  # a phone misses its nominal rate by more


def open_channels(path: Path) -> dict[str, Channel]:
    """A file with no ending, or an unknown one, is read as text."""
    suffix = path.suffix.lower()
    if suffix not in STREAMED and path.stat().st_size > MAX_WHOLE_BYTES:
        raise UserError(f"{path} is over 4 GB; split it, or save it as WAV, FLAC, NPY, HDF5 or TDMS")
    try:
        return OPENERS.get(suffix, open_table)(path)
    except Exception as error:
        if suffix in OPENERS:
            raise
        fix = f"if it is no table of numbers, give it one of the endings {' '.join(sorted(OPENERS))}"
        raise UserError(f"{path} has no known ending, and cannot be read as text; {fix}") from error


def select(path: Path, channels: Mapping[str, Channel], wanted: Sequence[str]) -> dict[str, Channel]:
    """The channels named, or else every measured one."""
    chosen: dict[str, Channel] = {}
    for word in wanted:
        found = {name: channels[own] for name, own in _find(path, word, list(channels)).items()}
        chosen |= _measured(found) or found if len(found) > 1 else found
    if not wanted:
        has_no_axis = list(channels) == ["1"] or path.suffix.lower() in SOUND
        chosen = dict(channels) if has_no_axis else _measured(channels)
    fix = f"name one, as in {path.name}#{next(iter(chosen or channels), 'NAME')}"
    require(chosen, f"{path} has no measured channel (found: {listing(channels) or 'nothing'}); {fix}")
    require(len(chosen) <= MAX_CHANNELS, f"{path} has {len(chosen)} channels; the limit is {MAX_CHANNELS}")
    if len({(channel.points, channel.timing and channel.timing.rate) for channel in chosen.values()}) > 1:
        raise UserError(f"{path}: the channels {listing(chosen)} differ in length or rate; {fix}")
    return chosen


def _measured(channels: Mapping[str, Channel]) -> dict[str, Channel]:
    """An axis that its name gives away is not even read. A matrix's column has no name of its own."""
    nothing = np.empty(0)
    return {
        name: channel
        for name, channel in channels.items()
        if not (
            channel.is_clock or is_axis(name, nothing) or is_axis(re.sub(r"^.*:(?=\d+$)", "", name), channel.head())
        )
    }


def clock_of(channel: Channel) -> Clock | None:
    return Clock.of(channel.times.read()) if channel.times and not channel.is_clock else None


def timing_of(path: Path, channel: Channel) -> Timing | None:
    """What the file says of that channel's rate. Its times are more exact than a rounded header, and must agree."""
    stated = channel.timing
    clock = clock_of(channel)
    if not (clock and channel.times):
        return stated
    shown = clock.timing(channel.times.name, channel.times.unit_s)
    if stated is None or (shown.source == "times" and stated.source != "header"):
        return shown if shown.source != "count" or channel.times.unit_s else None
    if shown.source != "times":
        return replace(stated, is_even=clock.is_even)
    tolerance = stated.error + shown.error + (CLOCK_TOLERANCE if clock.is_even else UNEVEN_TOLERANCE)
    if abs(shown.rate / stated.rate - 1) > tolerance:
        raise UserError(
            f"{path} states {stated.rate:g} Hz, but its {shown.name!r} shows {shown.rate:.4g} Hz; correct one of them"
        )
    is_finer = shown.error < stated.error and shown.rate != stated.rate
    return replace(shown, source="header") if is_finer else replace(stated, is_even=clock.is_even)


def select_one(path: Path, channels: Mapping[str, Channel], wanted: Sequence[str]) -> tuple[str, Channel]:
    """The channel named, or the file's only one, under the file's own name for it. A scalar may be named too."""
    if wanted:
        scalars = {name: value for channel in channels.values() for name, value in channel.scalars.items()}
        points = {name: Channel(partial(rows, np.array([value])), 0, 1) for name, value in scalars.items()}
        channels = points | dict(channels)
    names = [found for word in wanted for found in _find(path, word, list(channels)).values()] or list(channels)
    require(len(names) == 1, f"{path} has the channels {listing(names)}; name one, as in {path.name}#{names[-1]}")
    return names[0], channels[names[0]]


def thinned(channel: Channel, stride: int) -> Iterator[np.ndarray]:
    """The first value of every `stride` that is not blank, in double precision."""
    step = stride * max(BLOCK_POINTS // stride, 1)
    for start in range(0, channel.points, step):
        values = channel.read(start, min(start + step, channel.points))[:, channel.column].astype(float)
        groups = np.pad(values, (0, -len(values) % stride), "edge").reshape(-1, stride)
        yield groups[np.arange(len(groups)), np.isfinite(groups).argmax(axis=1)]


def depth(chosen: Mapping[str, Channel]) -> str:
    """How finely the measured channels were saved, such as `PCM_16`, `int16`, `3 decimals` or `floating point`."""
    first = next(iter(chosen.values()))
    if first.depth:
        return first.depth
    heads = [channel.head() for channel in chosen.values()]
    values = max(heads, key=lambda head: np.count_nonzero(np.diff(np.diff(head) > 0)))  # the least like a counter
    if values.dtype.kind in "iu":
        return values.dtype.name
    for decimals in range(MOST_DECIMALS + 1) if values.dtype == float else ():
        if np.allclose(values.round(decimals), values, rtol=1e-12, atol=0):
            # With a fixed number of significant digits instead, only the few smallest values need every decimal.
            are_needed = np.mean(values.round(decimals - 1) != values) > 0.5
            return f"{decimals} decimals" if are_needed else "floating point"
    return "floating point"


def blocks(path: Path, chosen: Mapping[str, Channel]) -> Iterator[np.ndarray]:
    """The channels side by side in float32, a bounded number of points at a time."""
    channels = list(chosen.values())
    total = channels[0].points
    step = max(BLOCK_POINTS // len(channels), 1)
    require(total, f"{path} holds no values; replace it or remove its row")
    for start in range(0, total, step):
        stop = min(start + step, total)
        parts = {read: read(start, stop) for read in {channel.read for channel in channels}}
        with np.errstate(over="ignore"):
            first = parts[channels[0].read]
            if len(parts) == 1 and [channel.column for channel in channels] == list(range(first.shape[1])):
                block = first.astype(np.float32, copy=False)
            else:
                block = np.stack([parts[c.read][:, c.column] for c in channels], axis=1, dtype=np.float32)
        if not (channels[0].depth or "").startswith("PCM") and not np.isfinite(block).all():
            point, place = np.argwhere(~np.isfinite(block))[0]
            raise UserError(
                f"{path}: value {start + point + 1} of channel {list(chosen)[place]} is empty, NaN or infinite; "
                "repair the file or remove its row"
            )
        yield block


def _find(path: Path, word: str, names: list[str]) -> dict[str, str]:
    """The exact name, else the only one that ends so. A matrix's name gives all of its columns."""
    if word in names:
        return {word: word}
    stems = {name: re.sub(r":\d+$", "", name) for name in names}
    bare = {name: key(re.sub(r"[\[(].*[\])]$", "", stem)) for name, stem in stems.items()}
    found = [name for name in names if key(word) in (key(name), key(stems[name]), bare[name])]
    found = found or [name for name in names if bare[name].endswith(key(word))]
    require(found, f"{path} has no channel {word!r}; choose from {listing(names)}")
    if len({stems[name] for name in found}) > 1:
        raise UserError(f"{path}: {word!r} could be any of {listing(found)}; give the whole name")
    return {word + name.removeprefix(stems[name]): name for name in found}
