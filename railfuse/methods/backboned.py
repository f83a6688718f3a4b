"""What methods on a frozen image backbone share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from railfuse.data.samples import Modality, Samples
from railfuse.errors import UserError
from railfuse.features import backbone as backbones
from railfuse.methods.base import Method


@dataclass(kw_only=True, eq=False, repr=False)
class Backboned(Method):
    """A method that may pass pictures through a pretrained network. Its model holds only a hash of those weights.

    Parameters
    ----------
    backbone : a name on huggingface.co, or a folder with safetensors weights.
    """

    backbone: str = backbones.USUAL

    def uses_gpu(self, samples: Samples) -> bool:
        return self.uses_backbone(samples)

    def uses_backbone(self, samples: Samples) -> bool:
        return any(modality.kind == "image" for modality in samples.modalities.values())

    @property
    def has_used_backbone(self) -> bool:
        return hasattr(self, "backbone_weights_")

    def prepare(self, samples: Samples) -> None:
        if self.uses_backbone(samples):
            backbones.require_usable(self.backbone)

    def summary(self, images: Modality) -> np.ndarray:
        """(samples, features): the pictures, as this method sees them."""
        return self.embed(images, backbones.last_layer)

    def embed(self, images: Modality, function: Callable[..., np.ndarray], **settings: Any) -> np.ndarray:
        """(samples, features), by one of the functions in `features.backbone`."""
        weights = backbones.identity(self.backbone)
        self.backbone_weights_: str = getattr(self, "backbone_weights_", weights)
        if self.backbone_weights_ != weights:
            raise UserError(
                f"{self.backbone} has other weights than the model was trained on; "
                "give the original with backbone=FOLDER"
            )
        return images.derive(function, name=self.backbone, weights=weights, device=self.device, **settings)
