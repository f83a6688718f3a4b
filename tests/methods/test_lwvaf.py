from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, UserError
from railfuse.methods.lwvaf import Graph, Lwvaf, laplacian_scores
from railfuse.methods.lwvaf.graph import weights_from
from railfuse.methods.lwvaf.updating import update
from railfuse.methods.model import Model


def literal(features, k, t):
    squared = cdist(features, features, "sqeuclidean")
    joined = np.zeros(squared.shape, bool)
    for row, distances in enumerate(squared + np.diag(np.full(len(features), np.inf))):
        joined[row, np.argsort(distances)[: min(k, len(features) - 1)]] = True
    joined |= joined.T
    weights = joined * np.exp(-squared / (t * squared[joined].mean()))
    return [((f[:, None] - f) ** 2 * weights).sum() / f.var() for f in features.T]


@pytest.mark.parametrize(("count", "k", "t"), [(200, 8, 0.5), (50, 20, 2.0), (5, 8, 0.5), (2, 8, 0.2)])
def test_scores_equal_a_dense_evaluation_of_eq_5(count, k, t):
    features = np.random.default_rng(count).lognormal(size=(count, 6))
    np.testing.assert_allclose(laplacian_scores(features, k, t), literal(features, k, t), rtol=1e-10)


def test_adding_points_gives_the_graph_of_all_points():
    points = np.random.default_rng(0).normal(size=(120, 4))
    graph = Graph.of(points[:40], 8)
    for part in np.split(points[40:], [1, 2, 30]):
        graph.add(part)
    np.testing.assert_allclose(graph.scores(0.5), literal(points, 8, 0.5), rtol=1e-10)


def test_degenerate_features():
    features = np.random.default_rng(0).lognormal(size=(30, 2))
    assert weights_from(laplacian_scores(np.column_stack([features, np.ones(30)])))[2] == 0
    assert weights_from(laplacian_scores(np.repeat(features[:3], 5000, axis=0))).tolist() == [0.5, 0.5]
    with pytest.raises(UserError, match="same features"):
        weights_from(laplacian_scores(np.ones((30, 2))))
    with pytest.raises(UserError, match="two windows"):
        laplacian_scores(features[:1])


def line(gain=1.0, hertz=300.0, speeds=None):
    """A tone that comes and goes, under a louder one that is always there."""
    rng, time = np.random.default_rng(0), np.arange(2000) / 2000
    depth = rng.lognormal(-0.5, 1, (80, 1, 1))
    waves = depth * np.sin(2 * np.pi * np.reshape(hertz, (-1, 1, 1)) * time) + 3 * np.sin(2 * np.pi * 700 * time)
    sound, vibration = waves + rng.normal(0, 0.5, (2, 80, 1, 2000))
    rates = {"sound": 2000, "vibration": 2000}
    return Samples.from_arrays(
        {"sound": gain * sound, "vibration": vibration}, rates=rates, speed_kmh=speeds
    ), depth.ravel()


def test_the_band_is_found_without_labels_and_units_do_not_matter():
    model, scaled = (Lwvaf().calibrate(line(gain)[0]) for gain in (1, 1e-4))
    assert all(low < 300 < high < 500 for [(low, high)] in model.bands_.values())
    np.testing.assert_allclose(scaled.weights_, model.weights_, rtol=1e-4)
    assert model.weights_.sum() == pytest.approx(1)


def test_wavelengths_follow_each_windows_speed():
    speeds = np.tile([36.0, 72.0], 40)
    samples, depth = line(hertz=speeds / 3.6 / 0.05, speeds=speeds)
    energies = Lwvaf(wavelength_mm=[48, 52]).calibrate(samples).measure(samples)[:, 2]
    np.testing.assert_allclose(np.sqrt(2 * energies), depth, atol=0.12)


def test_ablations_presets_and_a_silent_channel():
    samples = line()[0]
    assert Lwvaf(vibration=False).calibrate(samples).names_ == ["sound_rms", "sound_std", "sound_energy"]
    np.testing.assert_allclose(Lwvaf(laplacian=False).calibrate(samples).weights_, 1 / 6)
    published = 1 / np.array([0.86, 4.2, 2.1, 0.84, 2.8, 0.13])
    np.testing.assert_allclose(Lwvaf(published_weights=True).calibrate(samples).weights_, published / published.sum())
    assert Lwvaf().calibrate(line(gain=0)[0]).weights_[:3].tolist() == [0, 0, 0]
    with pytest.raises(NotApplicable, match="1000 Hz"):
        Lwvaf(band_hz=[1200, 1500]).calibrate(samples)


def steady(count, seed):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(0, 0.25, (count, 1)) * [1, 1, 2, 1, 1, 2] + rng.normal(0, 0.1, (count, 6)))


@pytest.mark.parametrize("mode", ["incremental", "minibatch"])
def test_updates_match_a_refit_screen_outliers_and_reset_on_a_step(mode):
    model, refit, new = Lwvaf(), Lwvaf(), steady(600, 1)
    model.learn(steady(600, 0))
    refit.learn(np.concatenate([steady(600, 0), new]))
    done = update(model, np.insert(new, 100, 1e4, axis=0), mode)
    assert (done.added, done.outliers, done.resets) == (600, 1, 0)
    np.testing.assert_allclose(model.weights_, refit.weights_, rtol=0.05)

    assert update(model, 4 * steady(600, 2), mode).resets == 1
    np.testing.assert_allclose(model.scale_, 4 * refit.scale_, rtol=0.1)


def test_no_point_is_its_own_neighbour_among_copies():
    graph = Graph.of(np.repeat(np.random.default_rng(0).normal(size=(20, 3)), [1, 2, 5, 30] * 5, axis=0), 8)
    assert all(len({row, *chosen}) == 9 for row, chosen in enumerate(graph.neighbours.tolist()))
    squared = np.sort(cdist(graph.points, graph.points, "sqeuclidean"), axis=1)[:, 1:9]
    np.testing.assert_allclose(np.sort(graph.distances, axis=1), squared, atol=1e-12)


def test_the_papers_preset_is_eq_11_on_eq_10s_sum():
    samples = line()[0]
    model = Lwvaf(published_weights=True, band_hz=[250, 350]).calibrate(samples)
    sound, vibration = (samples.modalities[name].values()[:, 0].astype(float) for name in ("sound", "vibration"))
    sums = [np.square(np.abs(np.fft.fft(signal)[:, 250:351])).sum(axis=1) for signal in (sound, vibration)]
    eq_11 = sound.std(axis=1) * (1 / 0.86 + 1 / 4.2) + vibration.std(axis=1) * (1 / 0.84 + 1 / 2.8)
    eq_11 += sums[0] / 2.1 + sums[1] / 0.13
    np.testing.assert_allclose(model.probed(samples) * (1 / model.scores_).sum(), eq_11, rtol=1e-3)


def test_faint_corrugation_is_found_beside_a_resonance_and_grinding_reads_as_a_fall(railfuse):
    railfuse("monitor", "dataset=metro", "dataset.scale=0.25", "dataset.physics.depth_um=[3,9]", "output_dir=out")
    [(_, (shortest, longest))] = Model.load(Path("out/model.safetensors")).method.channel_bands()[1:]
    changes = pd.read_csv("out/change_rates.csv").query("feature == 'lwvaf'")
    assert shortest < 40 < 46 < longest and changes["change_rate"].mean() < -0.25


def test_a_model_that_learned_at_one_speed_takes_it_for_a_recording_without_one():
    steady_line, changing = (line(speeds=speeds)[0] for speeds in (60.0, np.tile([36.0, 72.0], 40)))
    model = Lwvaf().calibrate(steady_line)
    np.testing.assert_array_equal(model.features(line()[0]), model.features(steady_line))
    with pytest.raises(NotApplicable, match="speed_kmh"):
        Lwvaf().calibrate(changing).features(line()[0])
