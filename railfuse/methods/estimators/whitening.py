"""Many correlated features as a few that are alike in size."""

from dataclasses import dataclass

import numpy as np
import scipy

from railfuse.tags import tagged

MOST_AXES = 256
SHRINKAGE = 1e-3  # of the mean variance, so that an axis with none is not blown up


@tagged("whitening")
@dataclass
class Whitening:
    """A projection on the principal axes, each scaled to a variance near 1.

    Parameters
    ----------
    mean, axes : (features,) and (features, kept).
    """

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, most: int = MOST_AXES, evenness: float = 1) -> Whitening:
        """From (samples, features). With an `evenness` of 0 the axes keep their relative sizes."""
        mean = values.mean(axis=0, dtype=np.float32)
        centred = values - mean
        covariance = centred.T @ centred / len(centred)
        count = len(covariance)
        variances, axes = scipy.linalg.eigh(covariance, subset_by_index=(max(count - most, 0), count - 1))
        spreads = np.sqrt(variances.clip(min=0) + SHRINKAGE * covariance.diagonal().mean() + 1e-12)
        scales = spreads**-evenness / np.sqrt(np.mean(spreads ** (2 - 2 * evenness)))
        return cls(mean, (axes * scales).astype(np.float32))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(..., features) becomes (..., kept), in half precision."""
        import torch

        flat = torch.tensor(values.reshape(-1, values.shape[-1])).float().numpy()  # numpy's own conversion is slow
        projected = torch.from_numpy(flat @ self.axes - self.mean @ self.axes)
        return projected.half().numpy().reshape(*values.shape[:-1], -1)
