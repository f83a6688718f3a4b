"""Taking speed out of signals: orders of the shaft on a machine, and wavelengths along a track."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy.fft

from railfuse.data import cache
from railfuse.data.modality import Modality, Source
from railfuse.data.samples import Samples
from railfuse.data.windows import MIN_POINTS
from railfuse.files import digest
from railfuse.tags import tagged

PACE = "pace"  # the condition that holds a sample's speed over the reference
WORTH_CACHING = 1 << 13  # points, from which a transform of an odd length takes longer than reading its result
PACES = (0.05, 20)  # the least and the most; a machine that is all but standing has no orders


@dataclass
class Stretched:
    """A `Source` of signals as they would have been at the reference speed, at the same sampling rate.

    Parameters
    ----------
    source : the signals as they were recorded.
    shapes : (samples, 2), once stretched.
    digest : of its values. With one, long samples are stretched once for all features, through the cache.
    """

    source: Source
    shapes: np.ndarray
    digest: str = ""

    @property
    def identity(self) -> tuple[Source, np.ndarray]:
        return self.source, self.shapes

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, row: int) -> np.ndarray:
        if not self.digest or self.shapes[row, 1] < WORTH_CACHING:
            return self._stretched(row)
        key = digest(self.digest, int(row), cache.code_stamp(Path(__file__).parent))
        return cache.Entry(key, lambda: ([self._stretched(row)], {})).ensure().read()

    def _stretched(self, row: int) -> np.ndarray:
        return to_length(self.source[row], self.shapes[row, 1])


def to_length(signal: np.ndarray, points: int) -> np.ndarray:
    """(channels, points), stretched or squeezed.

    What a faster sample lacks at the top of its band is mirrored from below, so that no empty band tells the speed.
    """
    had = signal.shape[-1]
    if points == had:
        return signal
    terms = scipy.fft.dct(signal, norm="forward")[:, :points]
    if points > had:
        upper_half = np.pad(terms[:, had // 2 :], [(0, 0), (0, points - had)], "reflect")
        terms = np.hstack([terms[:, : had // 2], upper_half])
    return scipy.fft.idct(terms, norm="forward").astype(signal.dtype)


@tagged("pace")
@dataclass
class Pace:
    """The speed to which a model brings every sample.

    Parameters
    ----------
    column : `rpm` or `speed_kmh`.
    reference : in its unit. On a track it is the highest in training, whose wavelengths every sample resolves.
    """

    column: str
    reference: float

    @classmethod
    def of(cls, samples: Samples) -> Pace | None:
        if not any(modality.kind == "signal" for modality in samples.modalities.values()):
            return None
        for column, summary in (("rpm", np.median), ("speed_kmh", np.max)):
            speeds = samples.meta[column].to_numpy(dtype=float) if column in samples.meta else np.zeros(1)
            if (speeds > 0).mean() > 0.5:
                return cls(column, _rounded(summary(speeds[speeds > 0]), speeds))
        return None

    def applied(self, samples: Samples) -> Samples:
        """On a track the signals are stretched. A machine's resonances stay put, so its signals only get a `PACE`."""
        modalities = dict(samples.modalities)
        for name, signal in samples.modalities.items():
            if signal.kind == "signal":
                speeds = signal.conditions.get(self.column, np.full(len(signal.source), np.nan))
                paces = np.where(speeds > 0, speeds / self.reference, 1).clip(*PACES)
                paced = replace(signal, conditions={**signal.conditions, PACE: paces})
                modalities[name] = paced if self.column == "rpm" else stretched(paced)
        return replace(samples, modalities=modalities)


def _rounded(reference: float, speeds: np.ndarray) -> float:
    """To two figures, so that seeds share their features; unless it is the only speed, which then changes nothing."""
    return float(reference) if np.nanmin(speeds) == np.nanmax(speeds) else float(f"{reference:.2g}")


def stretched(signal: Modality) -> Modality:
    """For features of the waveform, which have no axis of frequency to rescale. Without a `PACE`, nothing changes."""
    if PACE not in signal.conditions:
        return signal
    conditions = dict(signal.conditions)
    paces = conditions.pop(PACE)
    shapes = signal.source_shapes().copy()
    shapes[:, 1] = np.maximum(np.round(shapes[:, 1] * paces), MIN_POINTS)
    new_digest = digest(signal.digest, "stretched", shapes) if signal.digest else ""
    source = Stretched(signal.source, shapes, new_digest if (shapes != signal.source_shapes()).any() else "")
    return replace(signal, source=source, digest=new_digest, conditions=conditions, full_band=signal.as_recorded())


def paced(signal: Modality) -> list[str]:
    """What to give `derive` as `per_sample`, for a feature that can work in orders."""
    return [PACE] if PACE in signal.conditions else []
