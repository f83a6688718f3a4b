"""The evidence at fault orders, and speed in every method, on simulated bearings."""

import numpy as np
import pytest
import scipy.signal

import railfuse
from railfuse.data.kinematics import Geometry
from railfuse.data.pace import Pace
from railfuse.data.samples import Samples
from railfuse.features.bearing.lines import FAINT_DB, evidence
from railfuse.features.bearing.order_spectra import STEPS, order_spectra
from railfuse.methods.bearing.classes import named_states
from railfuse.methods.bearing.rule import Reading
from railfuse.methods.model import Model
from railfuse.runs.prediction import Predictor
from railfuse.simulate.bearing import CLASSES, RIGS, Bearing

RATE = 12_000
GEOMETRY = RIGS["6205"][0]


def recorded(label, rpm=1800, geometry=GEOMETRY, seconds=1, seed=0):
    rng = np.random.default_rng(seed)
    bearing = Bearing.draw(rng, geometry, CLASSES[label])
    bearing.damage = dict.fromkeys(bearing.damage, 1.5)
    return bearing.run(rng, np.full(round(seconds * RATE), rpm), RATE)[0].astype(np.float32)


def read(signal, rpm=1800, geometry=GEOMETRY, rate=RATE):
    return Reading.of(evidence(signal[None, None], *np.array([rate, rpm, *geometry.orders().values()])[:, None])[0])


def struck(order, rpm=1800, seconds=2):
    """Exactly periodic bursts of noise."""
    turns = np.arange(seconds * RATE) / RATE * rpm / 60
    return (np.random.default_rng(0).normal(size=len(turns)) * (1 + 8 * (turns * order % 1 < 0.1))).astype(np.float32)


def test_the_geometry_gives_the_published_orders():
    """Of CWRU's drive-end bearing, whose diameters are published in inches."""
    expected = {"bpfo": 3.5848, "bpfi": 5.4152, "bsf": 4.7135 / 2, "ftf": 0.39828}
    assert Geometry(9, 0.3126, 1.537).orders() == pytest.approx(expected, rel=1e-4)


def test_the_whole_bands_envelope_spectrum_is_the_hilbert_transforms():
    signal = struck(3.3, seconds=1)
    found = order_spectra(signal, RATE, 30, 20).envelopes[0]
    hertz, power = scipy.signal.periodogram(np.abs(scipy.signal.hilbert(signal)) ** 2, RATE, "hann", 4 * RATE)
    expected = np.log(np.interp(np.arange(len(found)) / STEPS * 30, hertz, power / np.median(power[hertz < 600])))
    lines = np.round(3.3 * STEPS * np.arange(1, 5)).astype(int)
    np.testing.assert_allclose(found[lines], expected[lines], atol=0.6)


@pytest.mark.parametrize("seed", range(10))
def test_each_fault_is_named_on_any_rig_at_a_roughly_known_speed_and_never_as_another(seed):
    geometry, rpm = list(RIGS.values())[seed % len(RIGS)]
    nominal = rpm * np.random.default_rng(seed).uniform(0.97, 1.03)
    for label in ("healthy", "outer", "inner", "ball"):
        reading = read(recorded(label, rpm, geometry, 2, seed), nominal, geometry)
        may_coincide = label != "healthy" and seed % len(RIGS) == 0  # a 6203's lines lie beside shaft harmonics
        assert reading.verdict()[0] in ({label, "unclear"} if may_coincide else {label})
        assert reading.lines[0].shaft_hz == pytest.approx(rpm / 60, rel=0.005)


@pytest.mark.parametrize("seconds", [0.4, 1, 8])
def test_noise_and_beating_tones_are_healthy_at_any_length(seconds):
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=round(seconds * RATE))
        time = np.arange(len(noise)) / RATE
        tones = sum(0.5 * np.sin(2 * np.pi * (2000 + k * 107.5) * time + k**2) for k in range(4))
        assert np.nanmax(read(noise.astype(np.float32)).levels) < FAINT_DB
        assert read((noise + tones).astype(np.float32)).verdict()[0] == "healthy"


@pytest.mark.parametrize(
    ("signal", "rpm", "words"),
    [
        (struck(100 / 27.9, 1674), 1674, "electrical hum"),
        (struck(2.6), 1800, "2.60 orders"),
        (struck(3.58)[: RATE // 10], 1800, "turns of the shaft"),
        (np.zeros(RATE, np.float32), 1800, "live sensor"),
    ],
    ids=["hum", "another rate", "short", "dead"],
)
def test_what_cannot_be_told_is_unclear_and_says_why(signal, rpm, words):
    verdict, reason = read(signal, rpm).verdict()
    assert verdict == "unclear" and words in reason


def test_a_knock_on_every_turn_is_no_fault_though_its_harmonics_lie_on_one():
    assert read(struck(1), geometry=RIGS["6203"][0]).verdict()[0] in ("healthy", "unclear")


def test_classes_are_known_by_the_fields_words():
    names = {"Normal": ["healthy"], "IR007": ["inner"], "outer race": ["outer"], "both": ["outer", "inner"]}
    names |= {"lack of grease": [], "B014": ["ball"], "unbalance": [], "no inner ring": ["inner"], "not ok": []}
    assert {name: named_states(name) for name in names} == names


def machines(rpm, seeds, geometry=GEOMETRY, given=("rpm",), names=("healthy", "outer", "inner")):
    labels = np.repeat(["healthy", "outer", "inner"], len(seeds))
    signals = [[recorded(label, rpm, geometry, seed=seed)] for label, seed in zip(labels, [*seeds] * 3, strict=True)]
    known = {"rpm": rpm} | geometry.orders()
    columns = {name: known[name] for name in given}
    return Samples.from_arrays({"v": np.array(signals)}, np.repeat(names, len(seeds)), None, {"v": RATE}, **columns)


def accuracy(method, test):
    return (method.predict(test) == test.labels).mean()


@pytest.mark.parametrize("name", ["envelope_forest", "cnn"])
def test_with_rpm_a_method_works_in_orders(name):
    settings = {"trees": 50} if name == "envelope_forest" else {"width": 40, "budget": 60}
    for given, is_right in ((("rpm",), True), ((), False)):
        method = railfuse.as_method(name, settings).fit(machines(1800, range(4), given=given))
        assert (accuracy(method, machines(1200, range(4, 7), given=given)) > 0.8) == is_right


def test_without_rpm_a_few_per_cent_change_nothing_and_more_is_flagged():
    train = machines(1800, range(4), given=())
    predictor = Predictor([Model.of(railfuse.Auto().fit(train), train)])
    for rpm in (1700, 1800, 1900):
        assert accuracy(predictor.models[0].method, machines(rpm, range(4, 6), given=())) == 1
    slow = machines(1500, range(4, 6), given=())
    assert predictor.predict(slow).verdicts["unfamiliar"][2:].all()
    assert predictor.models[0].apparent_speeds(slow)[2:] == pytest.approx(1500 / 1800, abs=0.03)


@pytest.mark.parametrize("name", ["auto", "fault_lines", "kurtogram"])
def test_fault_orders_carry_over_to_another_machine_whatever_the_classes_are_called(name):
    given, names = ("rpm", "bpfo", "bpfi", "bsf", "ftf"), ("state 0", "state 1", "state 2")
    method = railfuse.as_method(name).fit(machines(1800, range(2), given=given, names=names))
    assert accuracy(method, machines(1100, range(3, 6), RIGS["nu204"][0], given, names)) == 1


@pytest.mark.parametrize("speed", [30, 60, 90])
def test_along_a_track_a_wavelength_keeps_its_place_at_any_speed(speed):
    time = np.arange(2000) / 2000
    signal = np.sin(2 * np.pi * speed / 3.6 / 0.1 * time) + np.random.default_rng(0).normal(0, 0.1, 2000)
    samples = Samples.from_arrays({"v": signal[None, None]}, rates={"v": 2000}, speed_kmh=speed)
    [stretched] = Pace("speed_kmh", 60).applied(samples).modalities["v"]
    hertz, power = scipy.signal.welch(stretched[0], 2000, nperseg=500)
    assert hertz[power.argmax()] == pytest.approx(60 / 3.6 / 0.1, abs=3)
    assert np.median(power[-30:]) == pytest.approx(np.median(power[80:110]), rel=0.5)  # no empty band tells the speed
