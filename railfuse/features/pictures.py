"""Features of images that need no network."""

import numpy as np

from railfuse.features.planes import resized


def picture_statistics(images: np.ndarray) -> np.ndarray:
    """Brightness and contrast per colour, and the strength of edges both ways at three scales."""
    planes = resized(images, 64, 64).astype(np.float32)
    grey = planes.mean(axis=1)
    edges = [np.abs(np.diff(grey[:, ::step, ::step], axis=axis)).mean((1, 2)) for step in (1, 4, 16) for axis in (1, 2)]
    return np.column_stack([planes.mean((2, 3)), np.log1p(planes.std((2, 3))), np.log1p(np.transpose(edges))])
