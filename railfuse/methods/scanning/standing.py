"""Finding what stands out from the noise, and how far it reaches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter1d
from scipy.special import ndtri

from railfuse.data.modality import Modality
from railfuse.data.passes.aligned import Pass
from railfuse.data.samples import Samples
from railfuse.features.salience import NEIGHBOURS, salience
from railfuse.methods.bearing.classes import is_healthy
from railfuse.methods.scanning.blocks import each
from railfuse.tags import tagged

# In standard deviations of the noise. Gaussian noise passes 6.5 at one place in ten thousand million.
LIMIT = 6.5
FAINT = 4.5
STRAY = 0.002  # the chance that noise within reach of a mark is taken for its end
EDGE_SHARE = 0.3  # of a mark's peak, at which it ends
TELLING = 0.4  # of the strongest band, from which a finer one gives the extent
# In clips
REACH = 0.45  # within which peaks are one mark
PICTURE_REACH = 0.6  # since a picture is cropped more closely about its mark, of which only the edges may stand out
SKIRT = 1.0  # within which a far stronger mark hides others
FAR_STRONGER = 5
BLOCK_VALUES = 1 << 20
APART = 1.25  # widths of a picture, from which two things that stand out are two marks
MOST_LANES = 64
GRAIN = 1 / 32  # of a picture's width. Finer specks are the surface's own, and far from Gaussian.
JUDGED_CLIPS = 32
OUTSIZE = 1.25
ALONE = 1.25  # times anything else in its clip, for a mark to be the one that the clip was cut for


class Standing(NamedTuple):
    """A mark: its first and last place, and its strength in standard deviations of the noise."""

    start: float
    stop: float
    strength: float


@tagged("clip_marks")
@dataclass
class ClipMarks:
    """Where the training clips have their marks.

    Parameters
    ----------
    offset : from the middle of a clip to that of its mark, in clips.
    highest : the greatest span of a signal's values in a clip.
    """

    offset: float = 0.0
    highest: float = np.inf

    def are_outsize(self, clips: Modality) -> np.ndarray:
        """(clips,). A joint has the shape of a defect, and many times its size."""
        return np.array([clips.kind == "signal" and _height(clip) > OUTSIZE * self.highest for clip in clips])

    @classmethod
    def of(cls, train: Samples) -> ClipMarks | None:
        """None where the signals are steady, as a bearing's are, and were not each cut around one mark."""
        if any(modality.kind == "image" for modality in train.modalities.values()):
            return cls()
        faulty = np.flatnonzero(
            ~train.meta["label"].astype(str).map(is_healthy) & ~train.meta["label"].isin(train.learned)
        )
        if train.meta["recording"].duplicated().any() or not len(faulty):
            return None
        clips = next(iter(train.modalities.values())).take(faulty)
        offsets = []
        for clip in clips.take(np.linspace(0, len(clips) - 1, min(len(clips), JUDGED_CLIPS)).astype(int)):
            points = clip.shape[1]
            levels = salience(clip, points, is_picture=False)
            peak = int(levels.max(axis=0).argmax())
            mark = _extent(levels, peak, REACH * points)
            elsewhere = np.abs(np.arange(points) - (mark.start + mark.stop) / 2) > points / 4
            is_alone = mark.stop - mark.start < points / 2 and mark.strength > ALONE * levels[:, elsewhere].max()
            offsets.append(
                (mark.start + mark.stop) / 2 / points - 0.5 if is_alone and mark.strength > FAINT else np.nan
            )
        if np.isfinite(offsets).mean() < 0.5:
            return None
        return cls(float(np.nanmedian(offsets)), max(map(_height, clips)))


def _height(clip: np.ndarray) -> float:
    return float(np.ptp(clip, axis=1).max())


def standing_out(one: Pass, clip: float) -> list[Standing]:
    """Along the leading tape. `clip` is a window's usual length in its places."""
    cell = round(clip)
    reach = _reach(one, cell)
    margin = (NEIGHBOURS + 1) * cell
    block = max(BLOCK_VALUES // min(one.lead.across, MOST_LANES) // cell, 4 * NEIGHBOURS) * cell

    def in_block(start: int) -> Iterator[Standing]:
        first = max(start - margin, one.start)
        levels = _levels(one, first, min(start + block + margin, one.stop), cell)
        top = levels.max(axis=0)
        is_peak = (top >= FAINT) & (top == maximum_filter1d(top, round(2 * reach) | 1))
        is_peak &= FAR_STRONGER * top >= maximum_filter1d(top, round(2 * SKIRT * cell) | 1)
        peaks = np.flatnonzero(is_peak)
        for peak in peaks[np.diff(peaks, prepend=-np.inf) > reach]:  # a clipped sensor gives equal peaks
            if start <= first + peak < start + block:
                mark = _extent(levels, peak, reach)
                yield mark._replace(start=first + mark.start, stop=first + mark.stop)

    found = each(lambda start: list(in_block(start)), range(one.start, one.stop, block))
    return [mark for marks in found for mark in marks]


def strongest(one: Pass, start: float, stop: float, clip: float) -> Standing:
    """The mark that stands out most between two places of the leading tape, and best near their middle."""
    cell = round(clip)
    first = max(int(start) - 2 * cell, one.start)
    levels = _levels(one, first, min(int(stop) + 2 * cell, one.stop), cell)
    top = levels[:, int(start) - first : int(np.ceil(stop)) - first].max(axis=0)
    nearness = 1 - np.linspace(-1, 1, len(top) + 2)[1:-1] ** 2
    peak = int(start) - first + int((top * nearness).argmax())
    mark = _extent(levels, peak, _reach(one, cell), None if one.lead.rate else APART * one.lead.across)
    return mark._replace(start=first + mark.start, stop=first + mark.stop)


def _reach(one: Pass, cell: int) -> float:
    return (REACH if one.lead.rate else PICTURE_REACH) * cell


def _levels(one: Pass, start: int, stop: int, cell: int) -> np.ndarray:
    values = one.read(one.lead_name, start, stop)
    if one.lead.rate:
        return salience(values.T, cell, is_picture=False)
    lanes = min(values.shape[1], MOST_LANES)
    grey = np.asarray(Image.fromarray(values).convert("F").resize((lanes, len(values)), Image.Resampling.BOX))
    levels = salience(grey.T, cell, is_picture=True)
    return levels[int(np.clip(np.log2(GRAIN * one.lead.across), 0, len(levels) - 1)) :]


def _extent(levels: np.ndarray, peak: int, reach: float, apart: float | None = None) -> Standing:
    """By the finest band that shows the mark well, since coarser ones spread it.

    A signal pulses at both ends of a long defect. In a picture, what lies `apart` from the peak is another mark.
    """
    first = max(peak - round(reach), 0)
    near = levels[:, first : peak + round(reach) + 1]
    tops = near.max(axis=1)
    band = int(np.argmax(tops >= min(max(TELLING * tops.max(), LIMIT), tops.max())))
    above_noise = -ndtri(STRAY / 2 / max(near.shape[1] / 2**band, 1))
    inside = np.flatnonzero(near[band] >= min(max(EDGE_SHARE * tops[band], above_noise), tops[band]))
    if apart:
        clusters = np.split(inside, np.flatnonzero(np.diff(inside) > apart) + 1)
        inside = min(clusters, key=lambda cluster: np.abs(first + cluster - peak).min())
    return Standing(first + inside[0], first + inside[-1] + 1, float(levels[:, peak].max()))
