"""MiniRocket (Dempster, Schmidt and Webb, 2021) under a ridge classifier.

aeon fits the dilations and biases. Applying them takes nearly all the time, so that is done here, without
aeon's temporary arrays; a test holds the two to the same features.
"""

import importlib
import itertools
from dataclasses import dataclass
from typing import ClassVar

import numba
import numpy as np

from railfuse.data.pace import stretched
from railfuse.data.samples import Kind, Modality, Samples
from railfuse.methods.base import Method, positive
from railfuse.methods.estimators.ridge import Ridge
from railfuse.tags import tagged

TAPS = 9
TRIPLES = np.array(list(itertools.combinations(range(TAPS), 3)))  # the three taps that weigh 2; the rest, -1
EXAMPLES = 256  # training samples from which biases are drawn


@numba.njit(cache=True, fastmath=True)
def proportions(
    signal: np.ndarray,
    sizes: np.ndarray,
    channels: np.ndarray,
    dilations: np.ndarray,
    counts: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """The share of each convolution's values that exceed each of its biases, for one (channels, points) signal."""
    points = signal.shape[1]
    reach = 4 * dilations.max()
    padded = np.zeros((len(signal), points + 2 * reach), np.float32)
    padded[:, reach : reach + points] = signal
    features = np.zeros(len(biases), np.float32)
    output = np.empty(points, np.float32)
    feature = 0
    channel = 0
    for level, dilation in enumerate(dilations):
        starts = reach + (np.arange(TAPS) - 4) * dilation
        negated = np.zeros_like(signal)
        for start in starts:
            negated -= padded[:, start : start + points]
        for kernel in range(len(TRIPLES)):
            output[:] = 0
            for _ in range(sizes[level * len(TRIPLES) + kernel]):
                row = padded[channels[channel]]
                base = negated[channels[channel]]
                taps = starts[TRIPLES[kernel]]
                first = row[taps[0] :]
                second = row[taps[1] :]
                third = row[taps[2] :]
                for i in range(points):
                    output[i] += base[i] + np.float32(3) * (first[i] + second[i] + third[i])
                channel += 1
            # Every other kernel ignores the padded ends, unless the signal is too short to have a middle.
            margin = 4 * dilation if (level + kernel) % 2 and points > 8 * dilation else 0
            inside = output[margin : points - margin]
            for _ in range(counts[level]):
                bias = biases[feature]
                above = np.float32(0)
                for i in range(len(inside)):
                    above += np.float32(1) if inside[i] > bias else np.float32(0)
                features[feature] = above / len(inside)
                feature += 1
    return features


@tagged("minirocket", version=2)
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
        importlib.import_module("aeon.transformations.collection.convolution_based")

    def _fit(self, samples: Samples) -> None:
        from aeon.transformations.collection import convolution_based

        bundles: dict[tuple, list[str]] = {}
        for name, modality in samples.modalities.items():
            bundles.setdefault((modality.rate, modality.lengths().tobytes()), []).append(name)
        self.bundles_ = list(bundles.values())
        self.parameters_ = []
        examples = samples.take(np.random.default_rng(self.seed).permutation(len(samples))[:EXAMPLES])
        for names in self.bundles_:
            signals = [_joined(parts) for parts in zip(*self._bundle(examples, names), strict=True)]
            points = max(int(np.median([signal.shape[1] for signal in signals])), TAPS)
            even = np.stack(
                [np.pad(s, [(0, 0), (0, max(points - s.shape[1], 0))], "wrap")[:, :points] for s in signals]
            )
            rocket = convolution_based.MiniRocket(self.kernels, random_state=self.seed)
            self.parameters_.append(rocket._fit(even).parameters)  # `fit` would refuse a dead channel
        self.ridge_ = Ridge().fit(self._features(samples), samples.codes, samples.split_groups)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.ridge_.predict_proba(self._features(samples))

    def _bundle(self, samples: Samples, names: list[str]) -> list[Modality]:
        return [stretched(samples.modalities[name]) for name in names]

    def _features(self, samples: Samples) -> np.ndarray:
        return np.hstack(
            [
                [proportions(_joined(parts), *parameters) for parts in zip(*self._bundle(samples, names), strict=True)]
                for names, parameters in zip(self.bundles_, self.parameters_, strict=True)
            ]
        )


def _joined(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    points = min(part.shape[1] for part in parts)
    return np.ascontiguousarray(np.concatenate([part[:, :points] for part in parts]), np.float32)
