"""The two standard detectors for pictures, on the same backbone and patches as `auto`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.ndimage import uniform_filter

from railfuse.methods.detection.pictures import PatchDetector, enlarged
from railfuse.tags import tagged

NEIGHBOURHOOD = 3  # patches
TOP_SHARE = 0.01


@tagged("patchcore")
@dataclass(kw_only=True, eq=False, repr=False)
class PatchCore(PatchDetector):
    """Roth et al. (2022), *Towards total recall in industrial anomaly detection*: two middle layers side by side, each
    patch averaged with its neighbours; a coreset; and the largest distance.

    Its parameters are `PatchDetector`'s.
    """

    quick: ClassVar[bool] = False

    def described(self, grid: np.ndarray) -> np.ndarray:
        side_by_side = np.concatenate(list(grid), axis=-1).astype(np.float32)
        return uniform_filter(side_by_side, (NEIGHBOURHOOD, NEIGHBOURHOOD, 1))[None].astype(np.float16)

    def score(self, distances: np.ndarray) -> float:
        return float(distances.max())

    def heat(self, picture: np.ndarray, distances: np.ndarray) -> np.ndarray:
        return enlarged(distances, picture)


@tagged("anomaly_dino")
@dataclass(kw_only=True, eq=False, repr=False)
class AnomalyDino(PatchDetector):
    """Damm et al. (2025), *AnomalyDINO*: the last layer's patches, and the mean of the highest 1% of their cosine
    distances from the nearest healthy one. The paper keeps all patches of a few pictures; these come from many.

    Parameters
    ----------
    memory, backbone : as for `PatchDetector`.
    """

    memory: int = 16_384

    depths: ClassVar[tuple[float, ...]] = (1.0,)
    covering: ClassVar[bool] = False
    quick: ClassVar[bool] = False

    def score(self, distances: np.ndarray) -> float:
        """The patches have one length, so a squared distance is a cosine distance."""
        return float(np.square(np.sort(distances, axis=None)[-max(round(TOP_SHARE * distances.size), 1) :]).mean())

    def heat(self, picture: np.ndarray, distances: np.ndarray) -> np.ndarray:
        return enlarged(distances, picture)
