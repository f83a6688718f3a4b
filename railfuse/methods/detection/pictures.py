"""What detectors on patches share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from railfuse.data.modality import Modality
from railfuse.data.samples import Kind, Samples
from railfuse.features import patches
from railfuse.methods.backboned import Backboned
from railfuse.methods.detection.folds import independent_groups
from railfuse.methods.detection.memory import Memory
from railfuse.methods.detection.outputs import Explanation, HeldOutScores
from railfuse.tags import tagged

PICTURES_AT_ONCE = 16
MOST_JUDGED = 100  # healthy pictures that set the limit
ODDEST = 3  # patches, whose mean distance is a picture's score
OWN_SHARE = 0.5  # of a picture's median distance, which is put down to its lighting and finish
# As shares of a patch: the blurs between which a picture's local contrast is taken, and the blur of that
DETAIL = 0.12
SURROUNDINGS = 0.8
SPREAD = 0.16
GUIDANCE = 0.4  # the power of that contrast in a heat map
LARGEST_HEAT = 1 << 20  # pixels


@tagged("patch_detector")
@dataclass(kw_only=True, eq=False, repr=False)
class PatchDetector(Backboned):
    """A picture is as odd as its oddest patches are far from any healthy one.

    It takes the backbone's first half, whose layers know texture, at up to 1,024 patches in the picture's own shape.

    Parameters
    ----------
    memory : the number of healthy patches that are kept.
    backbone : a name on huggingface.co, or a folder.

    Attributes
    ----------
    memories_ : by modality.
    usual_ : by modality, (depths,): the mean distance of a held-out healthy patch.
    """

    memory: int = 4096

    kinds: ClassVar[tuple[Kind, ...]] = ("image",)
    tasks: ClassVar[tuple[str, ...]] = ("detect",)
    depths: ClassVar[tuple[float, ...]] = (0.25, 0.5)
    covering: ClassVar[bool] = True
    quick: ClassVar[bool] = True

    def described(self, grid: np.ndarray) -> np.ndarray:
        """From the backbone's (depths, rows, columns, channels) to what is compared."""
        return grid

    def score(self, distances: np.ndarray) -> float:
        """From (rows, columns)."""
        return float(np.sort(distances, axis=None)[-ODDEST:].mean() - OWN_SHARE * np.median(distances))

    def _fit_healthy(self, samples: Samples) -> HeldOutScores:
        groups = independent_groups(samples)
        judged = np.sort(np.random.default_rng(self.seed).permutation(len(samples))[:MOST_JUDGED])
        self.memories_ = {}
        self.usual_ = {}
        scores = []
        for name, images in samples.modalities.items():
            memory = Memory.of(partial(self._grids, images), groups, self.memory, self.seed, self.covering, self.quick)
            maps = list(memory.distances(self._grids(images, judged), self.device, groups[judged]))
            self.memories_[name] = memory
            self.usual_[name] = np.mean([one.mean(axis=(1, 2)) for one in maps], axis=0) + 1e-6
            scores.append([self.score(self._joined(name, one)) for one in maps])
        return HeldOutScores(judged, np.max(scores, axis=0))

    def _anomaly(self, samples: Samples) -> np.ndarray:
        return np.max(
            [list(map(self.score, self._maps(name, one))) for name, one in samples.modalities.items()], axis=0
        )

    def _explain(self, samples: Samples) -> list[Explanation]:
        found = [Explanation() for _ in range(len(samples))]
        for name, images in samples.modalities.items():
            for explanation, picture, distances in zip(found, images, self._maps(name, images), strict=True):
                explanation.heat[name] = self.heat(picture, distances)
        return found

    def heat(self, picture: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """A patch is wider than a crack, so within the odd patches the map follows the picture's own local contrast."""
        smooth = enlarged(distances, picture)
        grey = np.asarray(Image.fromarray(picture).convert("F").resize(smooth.shape[::-1]))
        patch = np.sqrt(grey.size / distances.size)
        detail = np.abs(gaussian_filter(grey, DETAIL * patch) - gaussian_filter(grey, SURROUNDINGS * patch))
        contrast = gaussian_filter(detail, SPREAD * patch) + 1e-3
        return smooth * (contrast / contrast.mean()) ** GUIDANCE

    def _maps(self, name: str, images: Modality) -> Iterator[np.ndarray]:
        maps = self.memories_[name].distances(self._grids(images, np.arange(len(images))), self.device)
        return (self._joined(name, one) for one in maps)

    def _joined(self, name: str, distances: np.ndarray) -> np.ndarray:
        return (distances / self.usual_[name][:, None, None]).mean(axis=0)

    def _grids(self, images: Modality, rows: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(rows), PICTURES_AT_ONCE):
            some = images.take(rows[start : start + PICTURES_AT_ONCE])
            for packed in self.embed(some, patches.patch_features, depths=self.depths):
                yield self.described(patches.grids(packed))


def enlarged(distances: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The excess over their median, at the picture's size or, for a huge one, its shape."""
    height, width = (np.array(picture.shape[:2]) * min((LARGEST_HEAT / picture[..., 0].size) ** 0.5, 1)).astype(int)
    excess = Image.fromarray((distances - np.median(distances)).astype(np.float32))
    return np.asarray(excess.resize((max(width, 1), max(height, 1)), Image.Resampling.BICUBIC)).clip(min=0)
