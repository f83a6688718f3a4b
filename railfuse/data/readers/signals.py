"""Signal files: their channels by name, and their own sampling rate where they state one."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.data.readers.cells import is_axis, key
from railfuse.data.readers.grid import TEXT, WORKBOOKS
from railfuse.data.readers.signal_table import read_columns
from railfuse.errors import UserError, listing, require

SOUND = {".wav", ".flac"}
STREAMED = SOUND | {".npy", ".tdms"}
MAX_WHOLE_BYTES = 4 << 30  # for formats that can only be read whole
MAX_CHANNELS = 1024
BLOCK_POINTS = 1 << 20
JUDGED_POINTS = 1000  # of a channel, to tell what it is
MOST_DECIMALS = 6  # more are as fine as float32
UNKNOWN_WAV_LENGTH = 0x7FFF0000  # and above: what a logger writes before it knows
RATE_NAME = re.compile(r"(.*\.)?(fs|sr|rate|sampl(e|ing)_?(rate|freq|frequency))(_hz)?", re.IGNORECASE)


@dataclass
class Channel:
    """One channel of an open file.

    Parameters
    ----------
    read : gives the points from `start` to `stop` of a (points, columns) array.
    column : this channel's place in that.
    points : its length.
    rate : in Hz, if the file states one.
    depth : how finely its values were saved, if the file states that.
    """

    read: Callable[[int, int], np.ndarray]
    column: int
    points: int
    rate: float | None = None
    depth: str | None = None


def open_channels(path: Path) -> dict[str, Channel]:
    suffix = path.suffix.lower()
    if suffix not in STREAMED and path.stat().st_size > MAX_WHOLE_BYTES:
        raise UserError(f"{path} is over 4 GB; split it, or save it as WAV, FLAC, NPY or TDMS")
    return OPENERS[suffix](path)


def select(path: Path, channels: Mapping[str, Channel], wanted: Sequence[str]) -> dict[str, Channel]:
    """The channels named, or else every measured one."""
    chosen: dict[str, Channel] = {}
    for word in wanted:
        chosen |= {name: channels[found] for name, found in _find(path, word, list(channels)).items()}
    if not wanted:
        has_no_axis = list(channels) == ["1"] or path.suffix.lower() in SOUND
        chosen = {
            name: channel for name, channel in channels.items() if has_no_axis or not is_axis(name, _head(channel))
        }
    fix = f"name one, as in {path.name}#{next(iter(chosen or channels), 'NAME')}"
    require(chosen, f"{path} has no measured channel (found: {listing(channels) or 'nothing'}); {fix}")
    require(len(chosen) <= MAX_CHANNELS, f"{path} has {len(chosen)} channels; the limit is {MAX_CHANNELS}")
    if len({(channel.points, channel.rate) for channel in chosen.values()}) > 1:
        raise UserError(f"{path}: the channels {listing(chosen)} differ in length or rate; {fix}")
    return chosen


def select_one(path: Path, channels: Mapping[str, Channel], wanted: Sequence[str]) -> tuple[str, Channel]:
    """The channel named, or the file's only one, under the file's own name for it."""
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
    heads = [_head(channel) for channel in chosen.values()]
    values = max(heads, key=lambda head: np.count_nonzero(np.diff(np.diff(head) > 0)))  # the least like a counter
    if values.dtype.kind in "iu":
        return values.dtype.name
    for decimals in range(MOST_DECIMALS + 1) if values.dtype == float else ():
        if np.allclose(values.round(decimals), values, rtol=1e-12, atol=0):
            # With a fixed number of significant digits instead, only the few smallest values need every decimal.
            are_needed = np.mean(values.round(decimals - 1) != values) > 0.5
            return f"{decimals} decimals" if are_needed else "floating point"
    return "floating point"


def _head(channel: Channel) -> np.ndarray:
    return channel.read(0, JUDGED_POINTS)[:, channel.column]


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
        if not np.isfinite(block).all():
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


def _from_arrays(variables: Mapping[str, Any]) -> dict[str, Channel]:
    arrays = {name: np.squeeze(value) for name, value in variables.items()}
    arrays = {name: values for name, values in arrays.items() if values.dtype.kind in "iuf"}
    rates = [float(v) for name, v in arrays.items() if v.ndim == 0 and RATE_NAME.fullmatch(name)]
    channels: dict[str, Channel] = {}
    for name, values in arrays.items():
        if values.ndim in (1, 2):
            read = partial(_rows, values)
            channels |= _columns(name, values.shape, read, rates[0] if len(rates) == 1 else None)
    return channels


def _rows(values: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Time runs along the longer axis."""
    if values.ndim == 1:
        return values[start:stop, None]
    return values.T[start:stop] if values.shape[1] > len(values) else values[start:stop]


def _columns(name: str, shape: tuple, read: Callable, rate: float | None) -> dict[str, Channel]:
    count = min(shape) if len(shape) == 2 else 1
    names = [f"{name}:{i + 1}".lstrip(":") if count > 1 or not name else name for i in range(count)]
    return {label: Channel(read, column, max(shape), rate) for column, label in enumerate(names)}


def _table(path: Path) -> dict[str, Channel]:
    return _from_arrays(read_columns(path))


def _parquet(path: Path) -> dict[str, Channel]:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path, use_threads=False)
    return _from_arrays({name: table[name].to_numpy() for name in table.column_names})


def _npy(path: Path) -> dict[str, Channel]:
    def mapped() -> np.ndarray:
        return np.squeeze(np.load(path, mmap_mode="r"))

    values = mapped()
    if values.ndim not in (1, 2) or values.dtype.kind not in "iuf":
        raise UserError(f"{path}: expected real (points, channels), got {values.dtype} {values.shape}")
    # Mapping afresh for each block lets the pages already read go.
    return _columns("", values.shape, lambda start, stop: _rows(mapped(), start, stop), None)


def _npz(path: Path) -> dict[str, Channel]:
    with np.load(path) as archive:
        return _from_arrays(dict(archive))


def _mat(path: Path) -> dict[str, Channel]:
    import pymatreader

    return _from_arrays(dict(sorted(dict(_flatten(pymatreader.read_mat(path))).items())))


def _flatten(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested structs by dotted name. A struct array with `Name` and `Data` goes by its names."""
    for name, value in struct.items():
        if isinstance(value, dict) and isinstance(value.get("Name"), list) and "Data" in value:
            value = {n: d for n, d in zip(value["Name"], value["Data"], strict=True) if isinstance(n, str) and n}
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray | np.number | float | int):
            yield prefix + name, value


def _sound(path: Path) -> dict[str, Channel]:
    import soundfile

    def read(start: int, stop: int) -> np.ndarray:
        return soundfile.read(path, start=start, stop=stop, dtype="float32", always_2d=True)[0]

    info = soundfile.info(path)
    # libsndfile reads what is left of a cut file, and mentions the loss only in its log.
    cut = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if cut and int(cut[2]) < int(cut[1]) < UNKNOWN_WAV_LENGTH:
        raise UserError(f"{path} is cut short ({cut[2]} of {cut[1]} bytes of sound); copy it again")
    rate = float(info.samplerate)
    return {str(place + 1): Channel(read, place, info.frames, rate, info.subtype) for place in range(info.channels)}


def _tdms(path: Path) -> dict[str, Channel]:
    from nptdms import TdmsFile

    def read(channel: Any, start: int, stop: int) -> np.ndarray:
        return channel[start:stop][:, None]

    file = TdmsFile.open(path)  # closes once the channels are dropped
    require(not file.file_status.incomplete_final_segment, f"{path} is cut short; copy it again")
    channels = {}
    for group in file.groups():
        for channel in group.channels():
            if channel.dtype.kind in "iuf" and len(channel):
                step = channel.properties.get("wf_increment", 1)  # LabVIEW writes 1 where it has no timing
                rate = None if step in (0, 1) else round(1 / step, 6)
                name = f"{group.name}.{channel.name}" if len(file.groups()) > 1 else channel.name
                channels[name] = Channel(partial(read, channel), 0, len(channel), rate)
    return channels


OPENERS: dict[str, Callable[[Path], dict[str, Channel]]] = {
    **dict.fromkeys(TEXT | WORKBOOKS, _table),
    **dict.fromkeys(SOUND, _sound),
    **{".parquet": _parquet, ".npy": _npy, ".npz": _npz, ".mat": _mat, ".tdms": _tdms},
}
