"""Bringing a cached recording to another rate, and to a passband that all recordings share."""

import functools
from collections.abc import Iterator

import numpy as np

from railfuse.data import cache
from railfuse.data.readers.signals import BLOCK_POINTS
from railfuse.files import digest

# Shares of the Nyquist frequency. Recorders' and resamplers' own filters are flat up to about 0.8, and differ above.
SHARED_TOP = 0.8
TRANSITION = 0.05
STOPBAND_DB = 150  # far below the floor of any logarithmic feature


def converted(entry: cache.Entry, rate: float, new_rate: float, passband_hz: float | None) -> cache.Entry:
    """The recording, (points, channels), at `new_rate` and with nothing above `passband_hz`."""
    if rate != new_rate:
        make = functools.partial(_resample, entry, rate, new_rate)
        entry = cache.Entry(digest(entry.key, rate, new_rate), make).ensure()
    if passband_hz:
        top = passband_hz / (new_rate / 2)
        make = functools.partial(_low_pass, entry, top)
        entry = cache.Entry(digest(entry.key, "low pass", top, TRANSITION, STOPBAND_DB), make).ensure()
    return entry


def _resample(entry: cache.Entry, rate: float, new_rate: float) -> cache.Content:
    import soxr

    stream = soxr.ResampleStream(rate, new_rate, entry.facts["shape"][1], dtype="float32")
    level = _level(entry)

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(entry), BLOCK_POINTS):
            stop = start + BLOCK_POINTS
            yield stream.resample_chunk(entry.read(start, stop) - level, last=stop >= len(entry)) + level

    return blocks(), _kept_facts(entry)


def _low_pass(entry: cache.Entry, top: float) -> cache.Content:
    from scipy.signal import firwin, kaiserord, oaconvolve

    count, beta = kaiserord(STOPBAND_DB, TRANSITION)
    reach = count // 2
    taps = firwin(2 * reach + 1, top - TRANSITION / 2, window=("kaiser", beta))
    level = _level(entry)

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(entry), BLOCK_POINTS):
            stop = min(start + BLOCK_POINTS, len(entry))
            before = min(start, reach)
            after = min(len(entry) - stop, reach)
            values = entry.read(start - before, stop + after) - level
            padded = np.pad(values.astype(float), [(reach - before, reach - after), (0, 0)])
            yield (oaconvolve(padded, taps[:, None], "valid", axes=0) + level).astype(np.float32)

    return blocks(), _kept_facts(entry)


def _kept_facts(entry: cache.Entry) -> dict:
    """A dead channel stays dead."""
    return {name: fact for name, fact in entry.facts.items() if name == "idle"}


def _level(entry: cache.Entry) -> np.ndarray:
    """Each channel's offset. It is taken out and put back, or the ends would ring on it."""
    return entry.read(0, BLOCK_POINTS).mean(axis=0)
