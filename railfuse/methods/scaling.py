"""Standardising on training statistics."""

from dataclasses import dataclass

import numpy as np

from railfuse.tags import tagged

ROUNDING = 1e-6  # float32's, as a share of the value


@tagged("scale")
@dataclass
class Scale:
    """Subtracts the mean and divides by the spread.

    Parameters
    ----------
    mean, spread : shaped like the values, with a length of 1 along the axes that they were taken over.
    """

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, axis: int | tuple[int, ...] = 0) -> Scale:
        """A feature that is constant up to rounding keeps its unit, whatever the others' sizes."""
        mean = values.mean(axis=axis, keepdims=True, dtype=np.float64)
        spread = np.sqrt(np.square(values - mean.astype(np.float32)).mean(axis, keepdims=True, dtype=np.float64))
        return cls(mean, np.where(spread > ROUNDING * np.abs(mean), spread, 1.0))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        kind = np.result_type(values.dtype, np.float32)
        return (values - self.mean.astype(kind)) / self.spread.astype(kind)
