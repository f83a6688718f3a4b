"""What a finder gives, and how that is matched with what was marked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import scipy
from scipy.special import expit

from railfuse.data.passes.aligned import Marks

LEAST_OVERLAP = 0.3  # over union, for a match
FLOOR = 0.02  # the confidence below which nothing is a candidate
BRIDGED = 0.2  # of the shorter of two events of one class, up to which the gap between them is closed
THRESHOLDS = expit(np.linspace(-2.2, 7, 93))  # from 0.1 to 0.999
NEAR_BEST = 0.01  # in F1
UNMATCHED = -1


@dataclass
class Candidates:
    """Stretches of one pass that may be events.

    Parameters
    ----------
    spans : (candidates, 2), the first and the last place of each.
    confidences : (candidates,), from 0 to 1.
    shares : (candidates, classes), the probability of each class if it is an event.
    """

    spans: np.ndarray
    confidences: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[tuple[float, float, float, np.ndarray]], classes: int) -> Candidates:
        """From each one's start, stop, confidence and shares, in any order."""
        rows = sorted(rows, key=lambda row: row[:3])
        shares = np.array([row[3] for row in rows], float).reshape(-1, classes) + 1e-12
        numbers = np.array([row[:3] for row in rows], float).reshape(-1, 3)
        return cls(numbers[:, :2], numbers[:, 2], shares / shares.sum(axis=1, keepdims=True))

    def __len__(self) -> int:
        return len(self.confidences)

    def take(self, index: Any) -> Candidates:
        return Candidates(*(getattr(self, part.name)[index] for part in fields(self)))

    def bridged(self, threshold: float, least_length: float) -> Candidates:
        """A long defect fades here and there, so long events of one class with little between them become one."""
        kept: list[list] = []
        is_long = (self.confidences >= threshold) & (np.diff(self.spans)[:, 0] >= least_length)
        for (start, stop), confidence, shares in zip(*vars(self.take(is_long)).values(), strict=True):
            last = kept[-1] if kept else None
            weighted = shares * (stop - start)
            if (
                last
                and last[3].argmax() == shares.argmax()
                and start - last[1] <= BRIDGED * min(stop - start, last[1] - last[0])
            ):
                last[1:] = max(stop, last[1]), max(confidence, last[2]), last[3] + weighted
            else:
                kept.append([start, stop, confidence, weighted])
        long = Marks(np.array([row[:2] for row in kept]).reshape(-1, 2), np.zeros(len(kept)))
        for (start, stop), confidence, shares in zip(*vars(self.take(~is_long)).values(), strict=True):
            around = long.within(start, stop).lengths.sum() >= (stop - start) / 2
            if not around:
                kept.append([start, stop, confidence, shares])
        return self.of([tuple(row) for row in kept], self.shares.shape[1])

    def moved(self, spans: np.ndarray) -> Candidates:
        return replace(self, spans=spans)


def hills(levels: np.ndarray) -> list[tuple[int, int, float]]:
    """Each run of steps that stays above half of its own highest level: its start, its stop and that level."""
    padded = np.pad(levels.astype(float), 1)
    peaks, found = scipy.signal.find_peaks(padded, height=FLOOR, prominence=0)
    peaks = peaks[found["prominences"] > padded[peaks] / 2]
    whole = padded[peaks], np.zeros_like(peaks), np.full_like(peaks, len(padded) - 1)
    _, _, lefts, rights = scipy.signal.peak_widths(padded, peaks, 0.5, whole)
    return sorted(
        {
            (int(left), int(np.ceil(right)) - 1, padded[peak])
            for left, right, peak in zip(lefts, rights, peaks, strict=True)
        }
    )


def matches(found: Candidates, marks: Marks) -> np.ndarray:
    """For each candidate its mark, or `UNMATCHED`. The surest choose first, and each mark is taken once."""
    owners = np.full(len(found), UNMATCHED)
    is_free = np.ones(len(marks), bool)
    for place in np.argsort(-found.confidences, kind="stable") if len(marks) else ():
        span = found.spans[place]
        common = marks.overlaps(span[None])[0]
        shares = is_free * common / (marks.lengths + np.ptp(span) - common)
        if shares.max() >= LEAST_OVERLAP:
            owners[place] = shares.argmax()
            is_free[owners[place]] = False
    return owners


def best_threshold(confidences: np.ndarray, is_true: np.ndarray, events: float, false_weight: float = 1) -> float:
    """The middle one of the thresholds that come near the best F1, since few events leave the best to luck."""
    listed = confidences >= THRESHOLDS[:, None]
    hits = listed[:, is_true].sum(axis=1)
    f1 = 2 * hits / (hits + false_weight * listed[:, ~is_true].sum(axis=1) + max(events, 1))
    return round(float(np.median(THRESHOLDS[f1 >= f1.max() - NEAR_BEST])), 3)
