"""Bringing samples to one size."""

from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from railfuse.data.modality import Modality


def at_size(modality: Modality, size: tuple[int, ...]) -> Modality:
    """Signals cut to at most (points,) about their middle, or pictures scaled to (height, width)."""
    if modality.common_size == size:
        return modality
    shapes = modality.source_shapes().copy()
    if modality.kind == "image":
        shapes[:, :2] = size
        changed = modality.changed(partial(_scaled, size), shapes, "scaled", size)
    else:
        shapes[:, 1] = shapes[:, 1].clip(max=size[0])
        changed = modality.changed(partial(_middle, size[0]), shapes, "middle", size)
    return replace(changed, common_size=size, recorded_shapes=modality.source_shapes())


def _middle(points: int, signal: np.ndarray) -> np.ndarray:
    start = max(signal.shape[-1] - points, 0) // 2
    return signal[:, start : start + points]


def _scaled(size: tuple[int, ...], picture: np.ndarray) -> np.ndarray:
    height, width = size
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.LANCZOS))
