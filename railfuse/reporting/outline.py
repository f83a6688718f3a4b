"""A long signal, cut down to what a plot of it can show."""

import numpy as np


def outline(values: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A line through the lowest and highest of (points, ...) in each column: its places in points, and its values."""
    starts = np.unique(np.arange(columns) * len(values) // columns)
    extremes = np.stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)], axis=1)
    return starts.repeat(2), extremes.reshape(-1, *values.shape[1:])
