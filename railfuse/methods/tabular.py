"""One table of plain features from any modalities, for classifiers that take (samples, features)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railfuse.data.pace import paced, stretched
from railfuse.data.samples import Modality, Samples
from railfuse.features import backbone, envelopes, pictures, planes, pulses, spectra
from railfuse.methods.backboned import Backboned

USUAL_FEATURES = ("statistics", "spectrum", "envelope")
FEATURES = {"signal": (*USUAL_FEATURES, "waveform"), "image": ("statistics", "backbone")}
SPECTRUM_BANDS = 32


@dataclass(kw_only=True, eq=False, repr=False)
class Tabular(Backboned):
    """A method on the `FEATURES` of each kind of input. A table always gives its columns.

    Its parameters are `Backboned`'s.
    """

    takes_speed_out: ClassVar[bool] = True

    def table(self, samples: Samples, features: Sequence[str]) -> tuple[list[str], np.ndarray]:
        """The columns' names, and (samples, columns)."""
        names: list[str] = []
        blocks = []
        for name, modality in samples.modalities.items():
            if modality.kind == "table":
                names += modality.channels
                blocks.append(modality.values())
            for feature in features:
                if feature in FEATURES.get(modality.kind, ()):
                    blocks.append(self.feature(name, modality, feature).reshape(len(samples), -1))
                    names += [f"{name}_{feature}_{place}" for place in range(blocks[-1].shape[1])]
        return names, np.hstack(blocks).astype(float)

    def feature(self, name: str, modality: Modality, feature: str) -> np.ndarray:
        match modality.kind, feature:
            case "image", "backbone":
                return self.embed(modality, backbone.last_layer)
            case "image", _:
                return modality.derive(pictures.picture_statistics)
            case _, "statistics":
                return modality.derive(pulses.pulse_features, rate=modality.rate, clean=False)
            case _, "spectrum":
                return modality.derive(spectra.band_spectrum, count=SPECTRUM_BANDS)
            case _, "envelope":
                return modality.derive(envelopes.log_envelope_spectrum, paced(modality), rate=modality.rate)
        return stretched(modality).uncached().derive(planes.waveform, points=self.inputs_.sensors[name].longest)
