"""A picture as a grid of patches, at its own shape and near its own resolution, through a frozen backbone."""

import math
from collections.abc import Sequence

import numpy as np

from railfuse.data.derived import few_at_once
from railfuse.features.backbone import PATCH, SIDE, layers_at
from railfuse.features.planes import resized
from railfuse.tags import tagged

LEAST = (SIDE // PATCH) ** 2  # patches, which a smaller picture is enlarged to
MOST = 1024  # and a larger one reduced to
ENLARGEMENT = 1.25  # of a picture's sides, so that a patch covers a little less than the backbone's own
BATCH_PATCHES = 2048


def picture_size(height: int, width: int) -> tuple[int, int]:
    """In pixels, as the backbone gets it."""
    count = np.clip(height * width * (ENLARGEMENT / PATCH) ** 2, LEAST, MOST)
    rows = int(np.clip(round(math.sqrt(count * height / width)), 1, count))
    return PATCH * rows, PATCH * int(count // rows)


@tagged("patch_features")
@few_at_once(2)
def patch_features(images: np.ndarray, name: str, weights: str, device: str, depths: Sequence[float]) -> np.ndarray:
    """(pictures, depths, 1 + `MOST`, channels) in half precision, which `grids` unpacks. `weights` keys the cache.

    Pictures differ in their number of patches, so the first row holds the grid's size, and unused rows are zero.
    """
    import torch

    planes = resized(images, *picture_size(*images.shape[1:3]), smooth=True)
    at_once = max(BATCH_PATCHES * PATCH**2 // planes[0, 0].size, 1)
    found = []
    for start in range(0, len(planes), at_once):
        layers = [grid for _, grid in layers_at(planes[start : start + at_once], name, device, depths)]
        rows, columns = min((grid.shape[1:3] for grid in layers), key=math.prod)
        packed = torch.zeros(len(layers[0]), len(layers), 1 + MOST, max(grid.shape[-1] for grid in layers))
        packed[:, :, 0, :2] = torch.tensor([rows, columns])
        for place, grid in enumerate(layers):  # a convolutional network's layers differ in size and width
            even = torch.nn.functional.adaptive_avg_pool2d(grid.permute(0, 3, 1, 2), (rows, columns)).flatten(2).mT
            packed[:, place, 1 : 1 + rows * columns, : grid.shape[-1]] = torch.nn.functional.layer_norm(
                even, even.shape[-1:]
            )
        found.append(packed.half().numpy())
    return np.concatenate(found)


def grids(packed: np.ndarray) -> np.ndarray:
    """One picture's (depths, rows, columns, channels)."""
    rows, columns = packed[0, 0, :2].astype(int)
    return packed[:, 1 : 1 + rows * columns].reshape(len(packed), rows, columns, -1)
