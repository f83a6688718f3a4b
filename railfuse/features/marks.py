"""The places in a large picture that stand out from the rest of it, wherever they lie."""

from typing import Any

import numpy as np

from railfuse.features.backbone import SIDE, layers_at
from railfuse.features.patches import picture_size
from railfuse.features.planes import resized
from railfuse.tags import tagged

LARGE = 1.5 * SIDE**2  # pixels, from which shrinking a picture to the backbone's usual size would lose small marks
DEPTHS = (6 / 12, 8 / 12, 9 / 12, 1.0)
POOLED = (3, 15)  # of the oddest patches
# The patches that are kept whole: by their distance from the picture's mean, and from their own lane's median
KEPT = (32, 16)
SUMMARIES = 1 + 3 * len(POOLED)


@tagged("odd_places")
def odd_places(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    """(pictures, `SUMMARIES` + kept patches, depths × channels), in half precision. `weights` keys the cache.

    The summaries are the backbone's own, and the means of the oddest patches by three measures.
    """
    planes = resized(images, *picture_size(*images.shape[1:3]), smooth=True)
    return np.stack([_of_one(layers_at(plane[None], name, device, DEPTHS)) for plane in planes])


def _of_one(layers: list[tuple[Any, Any]]) -> np.ndarray:
    import torch
    from torch.nn import functional as F

    size = layers[0][1].shape[1:3]  # a convolutional network's later layers are coarser
    grids = [F.interpolate(grid.permute(0, 3, 1, 2), size)[0].permute(1, 2, 0) for _, grid in layers]
    grids = [F.layer_norm(grid, grid.shape[-1:]) for grid in grids]
    depths = [grid.flatten(0, 1) for grid in grids]
    by_depth = [_oddest(patches - patches.mean(dim=0)) for patches in depths]
    lanes = grids[0].median(dim=int(size[1] > size[0]), keepdim=True).values  # along the longer side, as a rail runs
    by_lane = _oddest((grids[0] - lanes).flatten(0, 1))
    joined = torch.cat(depths, dim=1)
    rows = [torch.cat([F.layer_norm(summary[0], summary.shape[-1:]) for summary, _ in layers])]
    for count in POOLED:
        rows.append(
            torch.cat([patches[own[:count]].mean(dim=0) for patches, own in zip(depths, by_depth, strict=True)])
        )
        rows += [joined[order[:count]].mean(dim=0) for order in (by_depth[0], by_lane)]
    kept = [joined[order[:count]] for order, count in zip((by_depth[0], by_lane), KEPT, strict=True)]
    return torch.cat([torch.stack(rows), *kept]).half().cpu().numpy()


def _oddest(gaps: Any) -> Any:
    """The places of (patches, channels), farthest first. A tiny grid's are repeated to fill what is kept."""
    return gaps.norm(dim=1).argsort(descending=True, stable=True).repeat(1 + max(KEPT) // len(gaps))
