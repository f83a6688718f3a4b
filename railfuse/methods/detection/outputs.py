"""What a detector gives beside its scores."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class HeldOutScores(NamedTuple):
    """The scores of some training `rows`, each by a detector that had not seen its group."""

    rows: np.ndarray
    scores: np.ndarray


@dataclass
class Explanation:
    """Where and why one sample is odd.

    Parameters
    ----------
    reasons : phrases, the weightiest first.
    heat : by picture, (height, width), in which healthy surface is near 0.
    excess_db : by channel, (2, bands): their frequencies in Hz, and the level over the healthy one.
    """

    reasons: list[str] = field(default_factory=list)
    heat: dict[str, np.ndarray] = field(default_factory=dict)
    excess_db: dict[str, np.ndarray] = field(default_factory=dict)
