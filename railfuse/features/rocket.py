"""MiniRocket's transform (Dempster, Schmidt and Webb, 2021). Signals are (channels, points), in float32."""

import itertools
from collections.abc import Sequence

import numba
import numpy as np
from scipy.constants import golden

TAPS = 9
REACH = TAPS // 2  # taps on each side of the middle one
TRIPLES = np.array(list(itertools.combinations(range(TAPS), 3)))  # a kernel's three taps that weigh 2; the rest, -1
MOST_DILATIONS = 32
MOST_CHANNELS = 9  # that one convolution sums


def fit_parameters(examples: Sequence[np.ndarray], features: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The arguments of `proportions` after the signal. A convolution's biases are quantiles of it on one example."""
    points = int(np.median([example.shape[1] for example in examples]))
    dilations, counts = spread_dilations(points, max(features // len(TRIPLES), 1))
    available = len(examples[0])
    sizes = ((1 + min(available, MOST_CHANNELS)) ** rng.random(len(dilations) * len(TRIPLES))).astype(np.int32)
    channels = [rng.permutation(available)[:size].astype(np.int32) for size in sizes]
    shares = golden * np.arange(1, 1 + counts.sum() * len(TRIPLES)) % 1  # which fill 0 to 1 evenly, in any run of them
    shares_of_each = np.split(shares, counts.repeat(len(TRIPLES)).cumsum()[:-1])
    convolutions = itertools.product(dilations, TRIPLES)
    biases = []
    for (dilation, triple), summed, own_shares in zip(convolutions, channels, shares_of_each, strict=True):
        example = examples[int(rng.integers(len(examples)))]
        ranked = np.sort(convolution(example[summed], dilation, triple))  # several times as quick as np.quantile
        biases.append(ranked[(own_shares * len(ranked)).astype(int)])
    return sizes, np.concatenate(channels), dilations, counts, np.concatenate(biases)


def spread_dilations(points: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """In even ratios up to the signal's length, and how many of a kernel's `features` each one gets."""
    widest = max((points - 1) / (TAPS - 1), 1)
    spaced = np.geomspace(1, widest, min(features, MOST_DILATIONS)).astype(np.int32)
    dilations, counts = np.unique(np.resize(spaced, features), return_counts=True)
    return dilations, counts.astype(np.int32)


@numba.njit(cache=True)
def convolution(signal: np.ndarray, dilation: int, triple: np.ndarray) -> np.ndarray:
    """One kernel's (points,), summed over the channels."""
    padded, negated = _dilated(signal, dilation)
    output = np.empty(signal.shape[1], np.float32)
    _convolve(output, padded, negated, np.arange(len(signal), dtype=np.int32), dilation, triple)
    return output


@numba.njit(cache=True)
def proportions(
    signal: np.ndarray,
    sizes: np.ndarray,
    channels: np.ndarray,
    dilations: np.ndarray,
    counts: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """The share of each convolution's values that exceed each of its biases.

    There is a convolution for each of the `dilations` and each kernel. It takes the next `sizes` of the `channels`, and
    the next `counts` of the `biases`.
    """
    points = signal.shape[1]
    features = np.empty(len(biases), np.float32)
    output = np.empty(points, np.float32)
    feature = 0
    channel = 0
    for level, dilation in enumerate(dilations):
        padded, negated = _dilated(signal, dilation)
        for kernel in range(len(TRIPLES)):
            size = sizes[level * len(TRIPLES) + kernel]
            _convolve(output, padded, negated, channels[channel : channel + size], dilation, TRIPLES[kernel])
            channel += size
            # Every other kernel ignores the padded ends, unless the signal is too short to have a middle.
            margin = REACH * dilation if (level + kernel) % 2 and points > 2 * REACH * dilation else 0
            inside = output[margin : points - margin]
            for _ in range(counts[level]):
                features[feature] = _count_above(inside, biases[feature]) / len(inside)
                feature += 1
    return features


@numba.njit(cache=True)
def _dilated(signal: np.ndarray, dilation: int) -> tuple[np.ndarray, np.ndarray]:
    """What all kernels share: the signal between zeros, and its convolution with nine taps of -1."""
    count, points = signal.shape
    padded = np.zeros((count, points + 2 * REACH * dilation), np.float32)
    negated = np.zeros((count, points), np.float32)
    for channel in range(count):
        middle = padded[channel, REACH * dilation :]
        for i in range(points):
            middle[i] = signal[channel, i]
        total = negated[channel]
        for tap in range(TAPS):
            shifted = padded[channel, tap * dilation :]
            for i in range(points):
                total[i] -= shifted[i]
    return padded, negated


@numba.njit(cache=True, fastmath=True)
def _convolve(
    output: np.ndarray, padded: np.ndarray, negated: np.ndarray, channels: np.ndarray, dilation: int, triple: np.ndarray
) -> None:
    """Fills `output`. Adding a tap three times over turns its -1 into 2."""
    for place, channel in enumerate(channels):
        base = negated[channel]
        first = padded[channel, triple[0] * dilation :]
        second = padded[channel, triple[1] * dilation :]
        third = padded[channel, triple[2] * dilation :]
        for i in range(len(output)):
            value = base[i] + np.float32(3) * (first[i] + second[i] + third[i])
            output[i] = output[i] + value if place else value


@numba.njit(cache=True)
def _count_above(values: np.ndarray, bias: float) -> np.int32:
    """In 32 bits, so that as many counts as values fit in a vector register."""
    above = np.int32(0)
    for i in range(len(values)):
        above = np.int32(above + np.int32(values[i] > bias))
    return above
