"""What a trial saves: the fitted method, how its recordings were cut, and what they looked like."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from railfuse.data.samples import Modality, Samples
from railfuse.features.pictures import picture_statistics
from railfuse.features.spectra import band_spectrum
from railfuse.methods.base import Method
from railfuse.methods.scaling import Scale

REFERENCES = 400


@dataclass
class Familiarity:
    """One modality's training samples in outline, and how far apart their groups lie."""

    scale: Scale
    references: np.ndarray
    reach: float

    @classmethod
    def of(cls, modality: Modality, units: np.ndarray) -> "Familiarity":
        kept = np.linspace(0, len(units) - 1, min(len(units), REFERENCES)).astype(int)
        outlines, units = _outline(modality.take(kept)), units[kept]
        scale = Scale.of(outlines)
        distances = cdist(scale(outlines), scale(outlines))
        distances[units[:, None] == units if len(set(units)) > 1 else np.eye(len(units), dtype=bool)] = np.inf
        return cls(scale, scale(outlines), 1.5 * float(np.quantile(distances.min(axis=1), 0.99)) + 1e-6)

    def strangeness(self, modality: Modality) -> np.ndarray:
        """Above 1, a sample lies half as far again from the training data as its own groups do from each other."""
        parts = np.array_split(self.scale(_outline(modality)), 1 + len(modality) // 10_000)
        return np.concatenate([cdist(part, self.references).min(axis=1) for part in parts]) / self.reach


def _outline(modality: Modality) -> np.ndarray:
    if modality.kind == "signal":
        return modality.derive(band_spectrum, count=16).reshape(len(modality), -1)
    return modality.derive(picture_statistics) if modality.kind == "image" else modality.values()


@dataclass
class Model:
    method: Method
    window_s: float | None
    familiar: dict[str, Familiarity]

    @classmethod
    def of(cls, method: Method, train: Samples, window_s: float | None) -> "Model":
        units = train.column("unit")
        if any(modality.kind == "image" for modality in train.modalities.values()):
            window_s = None  # such rows were not cut, even for a method that ignores the image
        return cls(method, window_s, {name: Familiarity.of(train.modalities[name], units) for name in method.inputs_})

    def strangeness(self, samples: Samples) -> np.ndarray:
        return np.max([known.strangeness(samples.modalities[name]) for name, known in self.familiar.items()], axis=0)
