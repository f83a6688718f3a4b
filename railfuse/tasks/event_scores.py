"""Scores by event, for many weightings at once."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.passes.aligned import Marks
from railfuse.data.passes.events import UNKNOWN
from railfuse.methods.scanning.candidates import UNMATCHED, Candidates, matches

# What a candidate turned out to be
FALSE = 0
UNNAMED = 1  # an event whose class nobody could tell
MISNAMED = 2
NAMED = 3


def verdicts(found: Candidates, classes: list[str], marks: Marks) -> np.ndarray:
    """(candidates,), from `FALSE` to `NAMED`."""
    owners = matches(found, marks)
    truth = np.append(marks.labels, UNKNOWN)[owners]
    is_named = np.array(classes)[found.shares.argmax(axis=1)] == truth
    return np.select([owners == UNMATCHED, truth == UNKNOWN, is_named], [FALSE, UNNAMED, NAMED], MISNAMED)


@dataclass
class Tally:
    """Candidates against the truth.

    Parameters
    ----------
    confidences, verdicts, is_listed : (candidates,). Those that reach the threshold are listed.
    weights : (weightings, candidates), how often each counts.
    events, kilometres : (weightings,), the true events and the length of track; that is NaN if unknown.
    """

    confidences: np.ndarray
    verdicts: np.ndarray
    is_listed: np.ndarray
    weights: np.ndarray
    events: np.ndarray
    kilometres: np.ndarray

    def scores(self) -> dict[str, np.ndarray]:
        """Average precision is of every candidate, and the others are of those listed."""
        hits, false_alarms = self.curve()
        listed = self.weights @ (self.is_listed[:, None] & (self.verdicts[:, None] == np.arange(NAMED + 1)))
        found = listed[:, UNNAMED:].sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            precisions = np.nan_to_num(hits / (hits + false_alarms))
            return {
                "average_precision": (np.diff(hits, prepend=0) * precisions).sum(axis=1) / self.events,
                "event_recall": found / self.events,
                "event_precision": found / listed.sum(axis=1),
                "false_alarms_per_km": listed[:, FALSE] / self.kilometres,
                "event_class": listed[:, NAMED] / listed[:, MISNAMED:].sum(axis=1),
            }

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """(weightings, thresholds), twice: the hits and the false alarms, as the threshold falls."""
        order = np.argsort(-self.confidences)
        lasts = np.flatnonzero(np.diff(self.confidences[order], append=-np.inf))  # of equal confidences
        is_hit = self.verdicts[order] != FALSE
        weights = self.weights[:, order]
        return (weights * is_hit).cumsum(axis=1)[:, lasts], (weights * ~is_hit).cumsum(axis=1)[:, lasts]
