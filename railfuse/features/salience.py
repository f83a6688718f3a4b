"""What stands out from its surroundings in a long recording, at any scale. Values are (lanes, places).

A lane is a signal's channel, or a line of pixels along the track.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

OCTAVES = 2  # in each band
NEIGHBOURS = 15  # cells on either side, from which the noise is taken
NORMAL_MEDIAN = 0.6745  # of the magnitude of Gaussian noise
FAINTEST = 0.02  # of a band's mean magnitude nearby, for a sensor so clean that it mostly reads one value
FAINTEST_GREY = 0.25
JUDGED = 128  # places of a cell


def bands(values: np.ndarray, count: int, is_picture: bool = False) -> Iterator[np.ndarray]:
    """Band k holds what is about 2^k to 2^(k + 2) places long. A picture is smoothed across its lanes too."""
    levels = [(values - values.mean(axis=1, keepdims=True)).astype(np.float32)]
    for level in range(1, count + OCTAVES):
        width = 2 ** (level - 1) + 1 | 1
        smooth = uniform_filter1d(uniform_filter1d(levels[-1], width), width)
        levels.append(smooth)
        if len(levels) > OCTAVES:
            band = levels.pop(0) - smooth
            yield uniform_filter1d(band, min(width // 2 | 1, len(band) // 8 | 1), axis=0) if is_picture else band


def salience(values: np.ndarray, cell: int, is_picture: bool) -> np.ndarray:
    """(bands, places): the most that any lane stands out, in standard deviations of the noise nearby.

    `cell` is the length of a clip. The coarsest band holds what is about a third as long.
    """
    places = values.shape[1]
    cell = min(cell, places)
    cells = places // cell
    owners = np.minimum(np.arange(places) // cell, cells - 1)
    rows = []
    louder = None
    for band in bands(values, max(int(np.log2(cell)) - OCTAVES - 1, 1), is_picture):
        size = np.abs(band)
        by_cell = size[:, : cells * cell].reshape(len(size), cells, cell)[..., :: max(cell // JUDGED, 1)]
        own = np.median(by_cell, axis=2) / NORMAL_MEDIAN
        reach = min(2 * NEIGHBOURS + 1, cells)
        floor = FAINTEST * uniform_filter1d(by_cell.mean(axis=2), reach) + (FAINTEST_GREY if is_picture else 1e-20)
        around = np.maximum(median_filter(own, (1, reach), mode="mirror"), floor)
        if is_picture:  # a dark lane is quiet, and no more telling for that
            around = np.maximum(around, np.median(around, axis=0))
        if louder is None:  # an event hardly moves the finest band's median, so that shows where the noise has risen
            louder = maximum_filter1d(np.median(own / around, axis=0), 3).clip(min=1)
        rows.append((size / (around * louder).astype(np.float32)[:, owners]).max(axis=0))
    return np.array(rows)
