"""A frozen image backbone under a linear classifier."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railfuse.data.samples import Kind, Samples
from railfuse.features.backbone import last_layer
from railfuse.methods.backboned import Backboned
from railfuse.methods.estimators.ridge import Ridge
from railfuse.tags import tagged


@tagged("pretrained", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class Pretrained(Backboned):
    """Ridge regression on a frozen backbone's summary of each picture, (samples, its width).

    Parameters
    ----------
    backbone : a name on huggingface.co, or a folder.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("image",)

    def _fit(self, samples: Samples) -> None:
        self.ridge_ = Ridge().fit(self._features(samples), samples.codes, samples.split_groups)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.ridge_.predict_proba(self._features(samples))

    def _features(self, samples: Samples) -> np.ndarray:
        return np.hstack([self.embed(images, last_layer) for images in samples.modalities.values()])
