"""A tile of a long recording, described step by step along the track."""

import numpy as np

from railfuse.features.backbone import layers_at
from railfuse.features.salience import bands
from railfuse.tags import tagged

DEPTHS = (3 / 12, 6 / 12, 8 / 12)
BEYOND_A_STEP = 2  # bands
BATCH_PIXELS = 250_000


@tagged("strip_patches")
def strip_patches(images: np.ndarray, name: str, weights: str, device: str, steps: int, lanes: int) -> np.ndarray:
    """(tiles, steps, lanes, depths × channels) in half precision. The track runs down. `weights` keys the cache."""
    import torch
    from torch.nn import functional as F

    at_once = max(BATCH_PIXELS // images[0, ..., 0].size, 1)
    found = []
    for start in range(0, len(images), at_once):
        layers = layers_at(images[start : start + at_once].transpose(0, 3, 1, 2), name, device, DEPTHS)
        even = [
            F.adaptive_avg_pool2d(grid.permute(0, 3, 1, 2), (steps, lanes)).permute(0, 2, 3, 1) for _, grid in layers
        ]
        found.append(torch.cat([F.layer_norm(grid, grid.shape[-1:]) for grid in even], dim=3).half().cpu().numpy())
    return np.concatenate(found)


@tagged("signal_steps")
def signal_steps(signals: np.ndarray, steps: int) -> np.ndarray:
    """(tiles, steps, 1, features): in each channel and band, a step's level, and its mean and extremes over that.

    The level is given as it is, which tells a large defect from a small one, and over the tile's median, which holds
    whatever the sensor's gain.
    """
    tiles, channels, points = signals.shape
    columns = []
    for band in bands(signals.reshape(-1, points), int(np.log2(points // steps)) + BEYOND_A_STEP):
        by_step = band.reshape(tiles, channels, steps, -1)
        rms = np.sqrt(np.mean(by_step**2, axis=3))
        usual = np.median(rms, axis=2, keepdims=True) + 0.01 * rms.mean(axis=2, keepdims=True) + 1e-20
        columns.append(np.log(rms + 0.1 * usual))
        columns += [np.arcsinh(part / usual) for part in (rms, by_step.mean(3), by_step.max(3), by_step.min(3))]
    return np.concatenate(columns, axis=1).swapaxes(1, 2)[:, :, None]
