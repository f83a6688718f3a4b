"""Whether a sample is like anything that a model was trained on."""

from dataclasses import dataclass

import numpy as np
import scipy

from railfuse.data.samples import Modality
from railfuse.features.pictures import picture_statistics
from railfuse.features.spectra import band_spectrum
from railfuse.methods.scaling import Scale
from railfuse.tags import tagged

REFERENCES = 400
BANDS = 16
LEAST_REACH = 1e-6
ROWS_AT_ONCE = 10_000


@tagged("familiarity")
@dataclass
class Familiarity:
    """One modality's training samples in outline: their spectrum, picture statistics or features.

    Parameters
    ----------
    scale : standardises an outline.
    references : (samples, features), the standardised outlines of some training samples.
    reach : the distance from the nearest of them, beyond which a sample is unfamiliar.
    """

    scale: Scale
    references: np.ndarray
    reach: float

    @classmethod
    def of(cls, modality: Modality, groups: np.ndarray, quantile: float) -> Familiarity:
        """The reach is that quantile of the samples' distances from other groups."""
        kept = np.linspace(0, len(groups) - 1, min(len(groups), REFERENCES)).astype(int)
        outlines = _outline(modality.take(kept))
        scale = Scale.of(outlines)
        references = scale(outlines)
        same_group = groups[kept, None] == groups[kept]
        if same_group.all():  # then only the sample itself is left out
            same_group = np.eye(len(kept), dtype=bool)
        distances = scipy.spatial.distance.cdist(references, references)
        distances[same_group] = np.inf
        farthest = float(np.quantile(distances.min(axis=1), quantile))
        return cls(scale, references, farthest + LEAST_REACH)

    def strangeness(self, modality: Modality) -> np.ndarray:
        """(samples,). Above 1, one lies beyond the reach of the training data."""
        parts = np.array_split(self.scale(_outline(modality)), 1 + len(modality) // ROWS_AT_ONCE)
        return (
            np.concatenate([scipy.spatial.distance.cdist(part, self.references).min(axis=1) for part in parts])
            / self.reach
        )


def _outline(modality: Modality) -> np.ndarray:
    if modality.kind == "signal":
        return modality.derive(band_spectrum, count=BANDS).reshape(len(modality), -1)
    return modality.derive(picture_statistics) if modality.kind == "image" else modality.values()
