"""Simpler condition indicators on LWVAF's features."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, suggest
from railfuse.methods.lwvaf.indicator import Indicator, role
from railfuse.methods.scaling import Scale
from railfuse.tags import tagged


@tagged("rms", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Rms(Indicator):
    """One signal's RMS over its channels.

    Parameters
    ----------
    signal : its name. By default it is the first that is no sound.

    The others are `Indicator`'s.
    """

    signal: str | None = None

    def select(self, samples: Samples) -> list[str]:
        names = super().select(samples)
        if not names:
            return []
        if self.signal and self.signal not in names:
            raise NotApplicable(f"finds no signal {self.signal!r}; {suggest(self.signal, names)}")
        return [self.signal or min(names, key=lambda name: role(name) == "sound")]

    def learn(self, features: np.ndarray) -> None:
        self.columns_ = np.flatnonzero([name.endswith("_rms") for name in self.names_])

    def combine(self, features: np.ndarray) -> np.ndarray:
        return np.linalg.norm(features[:, self.columns_], axis=1)


@tagged("pca_index", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class PcaIndex(Indicator):
    """The first principal component of the standardised features, measured from their true zero.

    Its parameters are `Indicator`'s.
    """

    def learn(self, features: np.ndarray) -> None:
        scale = Scale.of(features)
        component = np.linalg.svd(scale(features), full_matrices=False)[2][0]
        self.weights_ = component * np.copysign(1, component.sum()) / scale.spread[0]

    def combine(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights_
