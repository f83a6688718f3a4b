"""What methods on a frozen image backbone share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Modality, Samples
from railfuse.errors import require
from railfuse.features import backbone
from railfuse.methods.base import Method


@dataclass(kw_only=True, eq=False, repr=False)
class Backboned(Method):
    """A saved model names its backbone and holds a hash of its weights, but not the weights."""

    backbone: str = "facebook/dinov2-small"

    def check(self, samples: Samples) -> list[str]:
        names = super().check(samples)
        if any(samples.modalities[name].kind == "image" for name in names):
            backbone.identity(self.backbone)  # any download happens now, before training
            import torch  # noqa: F401  (so that a GPU is looked for)
        return names

    def embed(self, images: Modality, function: Callable[..., np.ndarray]) -> np.ndarray:
        weights = backbone.identity(self.backbone)
        self.backbone_weights_: str = getattr(self, "backbone_weights_", weights)
        same = self.backbone_weights_ == weights
        require(
            same,
            f"{self.backbone} has other weights than the model was trained on; give the original with backbone=FOLDER",
        )
        return images.derive(function, name=self.backbone, weights=weights, device=self.device)
