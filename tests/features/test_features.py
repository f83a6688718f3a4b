import numpy as np
import pytest
import scipy.signal
import scipy.stats

from railfuse.errors import UserError
from railfuse.features import backbone, envelopes, levels, planes, pulses, spectra, views


def test_pulse_features_equal_a_hand_calculation():
    pulse = np.array([0, 0, 1, 4, 1, 0, -2, 0, 0, 0.0])  # at 10 Hz
    found = dict(zip(pulses.NAMES, pulses.pulse_features(pulse[None, None], 10, clean=False)[0, 0], strict=True))
    by_hand = {"peak_to_peak": 6, "spacing": 0.3, "area": 0.8, "slope": 20, "mean": 0.4, "rms": 2.2**0.5}
    by_hand |= {"crest_factor": 4 / 2.2**0.5, "skewness": 3.288 / 2.04**1.5, "kurtosis": 20.1552 / 2.04**2}
    assert found == pytest.approx(by_hand)
    assert (found["skewness"], found["kurtosis"]) == pytest.approx(
        (scipy.stats.skew(pulse), scipy.stats.kurtosis(pulse) + 3)
    )


def test_cleaning_recovers_a_pulse_from_drift_and_noise():
    x = np.linspace(-10, 10, 512)
    pulse = x * np.exp(-(x**2))
    dirty = pulse + 3 + 0.2 * x + np.random.default_rng(0).normal(0, 0.06, (50, 1, 512))
    found, true = pulses.pulse_features(dirty, 1000), pulses.pulse_features(pulse[None, None], 1000, clean=False)
    np.testing.assert_allclose(np.median(found, axis=0)[0, :2], true[0, 0, :2], rtol=0.1)


@pytest.mark.parametrize(("passband", "points"), [((20, 3000), 10_000), ((20, 20_000), 10_001)])
def test_levels_equal_a_zero_phase_butterworth_filter(passband, points):
    signal = np.random.default_rng(0).normal(2, 1, points).astype(np.float32)
    edges, kind = (passband, "bandpass") if passband[1] < 5000 else (passband[0], "highpass")
    sos = scipy.signal.butter(levels.ORDER, edges, kind, fs=10_000, output="sos")
    passed = scipy.signal.sosfiltfilt(sos, np.tile(signal, 3))[points:-points]
    hertz, power = scipy.signal.periodogram(passed, 10_000, scaling="spectrum")
    expected = [np.sqrt(np.mean(passed**2)), passed.std(), power[(hertz >= 400) & (hertz <= 600)].sum()]
    np.testing.assert_allclose(
        levels.levels(signal[None, None], 10_000, passband, np.array([[400, 600]]))[0, 0], expected, rtol=1e-4
    )


def test_band_powers_add_up_to_the_variance():
    signal = np.random.default_rng(0).normal(size=(1, 1, 1001))
    assert levels.band_powers(signal, 1001, np.array([0, 100.3, 501])).sum() == pytest.approx(signal.var(), rel=1e-5)


def test_power_equals_scipys_periodogram():
    signal, window = np.random.default_rng(0).normal(size=256), np.hanning(258)[1:-1]
    expected = scipy.signal.periodogram(signal, window=window, detrend=False)[1] / 2
    np.testing.assert_allclose(spectra.power(signal)[1:-1], expected[1:-1], rtol=1e-4)


@pytest.mark.parametrize("view", views.ENVELOPE_VIEWS)
@pytest.mark.parametrize("carrier", [1500, 4000])
def test_envelope_views_find_the_impact_rate_whatever_rings(view, carrier):
    time, rng = np.arange(12_000) / 12_000, np.random.default_rng(0)
    ringing = scipy.signal.lfilter(*scipy.signal.iirpeak(carrier, 3, 12_000), rng.normal(size=12_000))
    signal = (ringing * (1 + 0.9 * np.sin(2 * np.pi * 107 * time))).astype(np.float32)
    found = envelopes.geometric_edges(600, 0.01)[view(signal[None, None], 12_000, 12_000).argmax()]
    assert abs(found - 107) <= 2


@pytest.mark.parametrize("view", views.ENVELOPE_VIEWS + views.OTHER_VIEWS)
@pytest.mark.parametrize("points", [8, 100, 1000])
def test_views_have_one_size_for_any_length_and_survive_silence(view, points):
    rng = np.random.default_rng(0)
    found = [
        view(gain * rng.normal(size=(2, 2, n)).astype(np.float32), 500, points)
        for n in (8, 101, 3000)
        for gain in (0, 1e-6, 1e5)
    ]
    assert len({values.shape for values in found}) == 1 and np.isfinite(found).all()


def test_the_log_envelope_spectrum_equals_scipys_hilbert_envelope():
    signal = np.random.default_rng(0).normal(size=4000)
    envelope = np.abs(scipy.signal.hilbert(signal - signal.mean()))
    highest = np.abs(np.fft.rfft(envelope - envelope.mean()))[:1000].reshape(100, 10).max(axis=1)  # 0.5 Hz a bin
    found = envelopes.log_envelope_spectrum(signal[None, None], 2000)[0, 0]
    np.testing.assert_allclose(found, np.log(highest / np.median(highest)), atol=0.02)


def test_planes_keep_time_across_and_frequency_down():
    time = np.arange(8000) / 8000
    rising = scipy.signal.chirp(time, 100, 1, 3500).astype(np.float32)[None, None]
    rows = planes.spectrogram(rising, 8000, 32, 48)[0, 0].argmax(axis=0)
    assert (np.diff(rows) >= 0).all() and rows[-1] - rows[0] > 15
    np.testing.assert_allclose(
        planes.fold(np.arange(6.0)[None, None], 1, 2, 3)[0, 0], [[0, 2, 4], [1, 3, 5]], atol=1e-9
    )


def test_a_convolutional_backbone_works_and_a_missing_one_names_the_fix(caplog):
    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1], layer_type="basic")).save_pretrained(
        "net"
    )
    images = np.random.default_rng(0).integers(0, 255, (3, 20, 90, 3), np.uint8)
    assert backbone.last_layer(images, "net", "", "cpu").shape == (3, 8)
    assert backbone.many_layers(images, "net", "", "cpu").shape == (3, 7 * 12)
    with pytest.raises(UserError, match="backbone=FOLDER"):  # the tests run offline
        backbone.locate("nobody/nothing")
    assert "Downloading" in caplog.text
