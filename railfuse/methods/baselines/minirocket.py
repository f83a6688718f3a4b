"""MiniRocket under a ridge classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railfuse.data.pace import stretched
from railfuse.data.samples import Kind, Samples
from railfuse.features import rocket
from railfuse.methods.base import Method, positive
from railfuse.methods.estimators.ridge import Ridge
from railfuse.tags import tagged

EXAMPLES = 256  # training samples from which biases are drawn


@tagged("minirocket", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class MiniRocket(Method):
    """Dempster, Schmidt and Webb (2021), *MiniRocket*: fixed convolutions, under ridge regression.

    Signals with one rate and length are the channels of one transform; any others get their own.

    Parameters
    ----------
    kernels : the number of features of each transform, rounded down to a multiple of 84.
    """

    kernels: int = 10_000

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)
    takes_speed_out: ClassVar[bool] = True

    def validate(self) -> None:
        positive(self, "kernels")

    def prepare(self, samples: Samples) -> None:
        """Compiled once for all workers."""
        signal = np.zeros((1, rocket.TAPS), np.float32)
        rocket.proportions(signal, *rocket.fit_parameters([signal], 1, np.random.default_rng(0)))

    def _fit(self, samples: Samples) -> None:
        bundles: dict[tuple, list[str]] = {}
        for name, modality in samples.modalities.items():
            bundles.setdefault((modality.rate, modality.lengths().tobytes()), []).append(name)
        self.bundles_ = list(bundles.values())
        rng = np.random.default_rng(self.seed)
        examples = samples.take(rng.permutation(len(samples))[:EXAMPLES])
        self.parameters_ = [
            rocket.fit_parameters(list(_signals(examples, names)), self.kernels, rng) for names in self.bundles_
        ]
        self.ridge_ = Ridge().fit(self._features(samples), samples.codes, samples.split_groups)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.ridge_.predict_proba(self._features(samples))

    def _features(self, samples: Samples) -> np.ndarray:
        return np.hstack(
            [
                [rocket.proportions(signal, *parameters) for signal in _signals(samples, names)]
                for names, parameters in zip(self.bundles_, self.parameters_, strict=True)
            ]
        )


def _signals(samples: Samples, names: list[str]) -> Iterator[np.ndarray]:
    """Each sample's (channels, points), of those modalities together."""
    for parts in zip(*(stretched(samples.modalities[name]) for name in names), strict=True):
        points = min(part.shape[1] for part in parts)
        yield np.ascontiguousarray(np.concatenate([part[:, :points] for part in parts]), np.float32)
