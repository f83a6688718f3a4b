"""Features of images that need no network."""

import numpy as np

from railfuse.features.planes import resized
from railfuse.tags import tagged

SIDE = 64
EDGE_SCALES = (1, 4, 16)  # pixels


@tagged("picture_statistics")
def picture_statistics(images: np.ndarray) -> np.ndarray:
    """Brightness and contrast per colour, and the strength of edges both ways at three scales."""
    planes = resized(images, SIDE, SIDE).astype(np.float32)
    grey = planes.mean(axis=1)
    edges = [
        np.abs(np.diff(grey[:, ::step, ::step], axis=axis)).mean((1, 2)) for step in EDGE_SCALES for axis in (1, 2)
    ]
    return np.column_stack([planes.mean((2, 3)), np.log1p(planes.std((2, 3))), np.log1p(np.transpose(edges))])
