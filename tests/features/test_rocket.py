import numpy as np
import pytest
from aeon.transformations.collection.convolution_based import MiniRocket

from railfuse.features import rocket


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("channels", [1, 3])
def test_the_features_equal_aeons_with_its_parameters(channels, uncompiled_aeon):
    signals = noise(6, channels, 300)
    theirs = MiniRocket(1000, random_state=0).fit(signals[:3])
    ours = [rocket.proportions(signal, *theirs.parameters) for signal in signals[3:]]
    gaps = np.abs(ours - theirs.transform(signals[3:]))
    assert gaps.mean() < 1e-6 and gaps.max() < 0.01  # a value within rounding of its bias may fall either way


@pytest.mark.parametrize("points", [9, 100, 1000])
def test_the_parameters_are_spread_as_aeons_are(points, uncompiled_aeon):
    signals = noise(2, 12, points)
    sizes, channels, dilations, counts, biases = rocket.fit_parameters(signals, 10_000, np.random.default_rng(0))
    their_sizes, _, their_dilations, their_counts, their_biases = MiniRocket(random_state=0).fit(signals).parameters
    assert dilations.tolist() == their_dilations.tolist() and len(biases) == len(their_biases)
    np.testing.assert_allclose(counts, their_counts, atol=3)
    assert sizes.mean() == pytest.approx(their_sizes.mean(), rel=0.15) and set(sizes) == set(range(1, 10))
    assert all(len(set(own)) == len(own) for own in np.split(channels, sizes.cumsum()[:-1]))


@pytest.mark.parametrize(("dilation", "kernel"), [(1, 0), (5, 40), (30, 83)])
def test_a_convolution_equals_numpys(dilation, kernel):
    signal = noise(2, 100)
    weights = np.zeros(8 * dilation + 1)
    weights[::dilation] = -1
    weights[dilation * rocket.TRIPLES[kernel]] = 2
    expected = np.correlate(np.pad(signal.sum(axis=0), 4 * dilation), weights)
    np.testing.assert_allclose(
        rocket.convolution(signal, np.int32(dilation), rocket.TRIPLES[kernel]), expected, atol=1e-4
    )


def test_the_biases_cut_their_example_at_the_golden_sequence():
    [signal] = noise(1, 2, 4000)
    parameters = rocket.fit_parameters([signal], 336, np.random.default_rng(0))
    below = 1 - rocket.proportions(signal, *parameters).reshape(4, 84)
    wanted = (np.arange(1, 337) * (1 + 5**0.5) / 2 % 1).reshape(4, 84)
    is_padded = np.add.outer(range(4), range(84)) % 2 == 0
    np.testing.assert_allclose(below[is_padded], wanted[is_padded], atol=0.001)


@pytest.mark.parametrize("points", [1, 5])
def test_a_signal_shorter_than_a_kernel_has_features(points):
    signals = noise(3, 1, points)
    features = rocket.proportions(signals[0], *rocket.fit_parameters(signals, 1, np.random.default_rng(0)))
    assert features.shape == (84,) and 0 < features.mean() < 1
