"""How a healthy machine's levels follow its speed."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import SPEEDS, Samples
from railfuse.tags import tagged

NOTICEABLE = 0.02  # the spread of log speeds from which a slope can be told


def log_speeds(samples: Samples, column: str) -> np.ndarray:
    """NaN where unknown."""
    speeds = samples.meta[column].to_numpy(dtype=float) if column in samples.meta else np.zeros(len(samples))
    return np.log(np.where(speeds > 0, speeds, np.nan))


def speed_column(samples: Samples) -> str:
    """The one that most samples have, or nothing."""
    return next((name for name in reversed(SPEEDS) if np.isfinite(log_speeds(samples, name)).mean() > 0.5), "")


@tagged("speed_trend")
@dataclass
class SpeedTrend:
    """A straight line against log speed, which for a logarithmic level is a power law.

    Parameters
    ----------
    usual : the mean log speed, at which nothing is changed.
    slopes : (features,). Each is shrunk by its own uncertainty, so that a level which ignores speed is left alone.
    """

    usual: float
    slopes: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, speeds: np.ndarray, groups: np.ndarray) -> SpeedTrend:
        """From (samples, features), their log speeds and their groups."""
        is_known = np.isfinite(speeds)
        if is_known.sum() < 3 or speeds[is_known].std() < NOTICEABLE:
            return cls(0.0, np.zeros(values.shape[1]))
        usual = speeds[is_known].mean()
        along = speeds[is_known] - usual
        centred = values[is_known] - values[is_known].mean(axis=0)
        slopes = along @ centred / (along @ along)
        explained = slopes**2 * along.var()
        cases = len(np.unique(np.column_stack([groups[is_known], (along / NOTICEABLE).round()]), axis=0))
        chance = (centred.var(axis=0) - explained).clip(min=0) / max(cases - 2, 1)
        return cls(float(usual), slopes * explained / (explained + chance + 1e-30))

    def removed(self, values: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return values - np.nan_to_num(speeds - self.usual)[:, None] * self.slopes
