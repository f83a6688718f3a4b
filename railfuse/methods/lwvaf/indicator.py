"""What LWVAF and its baselines share: the features, and a classifier on one number made from them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self, cast

import numpy as np
from scipy.special import softmax

from railfuse.data.derived import at_versions
from railfuse.data.samples import Kind, Samples
from railfuse.errors import NotApplicable, require
from railfuse.features import levels
from railfuse.features.wavelengths import SLOWEST_KMH
from railfuse.methods.base import Method
from railfuse.methods.lwvaf.background import Background
from railfuse.methods.lwvaf.band import bands_in_hz, bands_in_mm, wavelength_spectra
from railfuse.methods.lwvaf.speeds import SpeedLaw, usual_speed
from railfuse.methods.scaling import Scale

SOUND = re.compile(r"sound|acoustic|audio|noise|pressure|microphone|(?<![a-z])(mic|spl)(?![a-z])", re.IGNORECASE)
KNEE_QUANTILE = 0.25
INVERSE_PENALTY = 10
STEADY = 1.1  # the highest speed over the lowest, up to which a recording without one is taken to share it
LOGARITHMIC = 100  # an indicator counts by its logarithm down to about one part in so many of its usual size
MOST_JUDGED = 2000  # windows from which the bands are found
JUDGED_TOGETHER = 8  # successive ones


def role(name: str) -> str:
    return "sound" if SOUND.search(name) else "vibration"


@dataclass(kw_only=True, eq=False, repr=False)
class Indicator(Method):
    """One number from each window's RMS, standard deviation and band energy, under a logistic regression.

    A subclass supplies `learn` and `combine`, for (windows, 3 × channels) features. Neither sees a label.

    Parameters
    ----------
    band_hz : the corrugation band, such as [400, 600]. By default each channel's is found from the data: as
        wavelengths where every window has a speed, and otherwise in Hz.
    wavelength_mm : or the band as wavelengths, such as [30, 60].
    sound_passband, vibration_passband : in Hz, clipped to the Nyquist frequency.

    Attributes
    ----------
    bands_ : by modality, (channels, 2).
    speed_kmh_ : the usual speed, to which features are brought; 0 if they are not.
    speed_laws_ : each channel's, which says how.
    sums_energy_ : whether energy is eq. 10's sum over the Fourier transform, and not the band's mean square.
    """

    band_hz: list[float] | None = None
    wavelength_mm: list[float] | None = None
    sound_passband: list[float] = field(default_factory=lambda: [20.0, 20_000.0])
    vibration_passband: list[float] = field(default_factory=lambda: [1.0, 5000.0])

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)
    tasks: ClassVar[tuple[str, ...]] = ("classify", "detect")
    # As they are in a model of version 1
    speed_kmh_ = 0.0
    speed_laws_ = cast("Sequence[SpeedLaw]", ())
    sums_energy_ = False

    def learn(self, features: np.ndarray) -> None:
        raise NotImplementedError

    def combine(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def validate(self) -> None:
        for setting in ("band_hz", "wavelength_mm", "sound_passband", "vibration_passband"):
            pair = getattr(self, setting)
            is_band = pair is None or (len(pair) == 2 and 0 < pair[0] < pair[1])
            require(is_band, f"method.{setting} must be [low,high], got {pair}")
        require(not (self.band_hz and self.wavelength_mm), "give method.band_hz or method.wavelength_mm, not both")

    def check(self, samples: Samples) -> None:
        lowest = self.band_hz[0] if self.band_hz else 0.0
        if self.wavelength_mm:
            lowest = np.median(_speeds(samples)) * levels.MM_PER_S / self.wavelength_mm[1]
        for name, signal in samples.modalities.items():
            passband = self.passband(name)
            bottom = max(lowest, passband[0])
            top = min(signal.passband_hz or signal.rate / 2, passband[1])
            if bottom >= top:
                raise NotApplicable(
                    f"needs {name} above {bottom:g} Hz, but it reaches only {top:g} Hz; "
                    "lower the band, or leave it out with dataset.modalities="
                )

    def passband(self, name: str) -> levels.Band:
        low, high = self.sound_passband if role(name) == "sound" else self.vibration_passband
        return low, high

    def calibrate(self, samples: Samples) -> Self:
        """Find the bands, the scale and the weights. `fit` adds the classifier, which alone needs labels."""
        self._calibrate(self.accept(samples))
        return self

    def choose_bands(self, samples: Samples) -> None:
        """The first step of calibrating."""
        self._choose_bands(self.accept(samples))

    def measure(self, samples: Samples) -> np.ndarray:
        """A row per window, and a column for each of `names_`, at the window's own speed."""
        samples = self.conform(samples)
        per_sample = ["speed_kmh"] if self.follows_speed else []
        if per_sample:
            _speeds(samples)
        parts = []
        for name, signal in samples.modalities.items():
            bands = np.tile(self.wavelength_mm, (len(signal.channels), 1)) if self.wavelength_mm else self.bands_[name]
            settings = {"rate": signal.rate, "passband": self.passband(name), "bands": bands}
            with at_versions(self.feature_versions_):
                found = signal.uncached().derive(levels.levels, per_sample, **settings)
            if self.sums_energy_:
                found[..., levels.NAMES.index("energy")] *= signal.lengths()[:, None] ** 2 / 2
            parts.append(found)
        return np.concatenate(parts, axis=1).reshape(len(samples), -1)

    def features(self, samples: Samples) -> np.ndarray:
        """As `measure`, and at the usual speed where that was learned."""
        if self.speed_kmh_ and "speed_kmh" not in samples.meta and self.is_steady_:
            samples = _at_speed(samples, self.speed_kmh_)
        found = self.measure(samples).reshape(len(samples), -1, len(levels.NAMES))
        if self.speed_laws_ and (_speeds(samples) != self.speed_kmh_).any():
            spectra = self._spectra(self.conform(samples))
            for channel, (law, (_, band)) in enumerate(zip(self.speed_laws_, self.channel_bands(), strict=True)):
                found[:, channel] = law.adjust(found[:, channel], spectra[:, channel], _speeds(samples), band).levels
        return found.reshape(len(samples), -1)

    @property
    def follows_speed(self) -> bool:
        """Whether the bands are wavelengths in millimetres. Otherwise they are in Hz."""
        return bool(self.speed_kmh_ or self.wavelength_mm)

    def channel_bands(self) -> list[tuple[str, np.ndarray]]:
        """Each channel's modality and band."""
        return [(name, np.array(self.wavelength_mm or band)) for name, bands in self.bands_.items() for band in bands]

    def probed(self, samples: Samples) -> np.ndarray:
        """The indicator, since the monitor's model has no classifier."""
        return self.combine(self.features(samples))

    def _fit_healthy(self, samples: Samples) -> None:
        self.usual_ = float(np.median(np.abs(self.combine(self._calibrate(samples))))) or 1.0

    def _anomaly(self, samples: Samples) -> np.ndarray:
        """Like the indicator's logarithm, in which speed acts on a straight line; but also defined below zero."""
        return np.arcsinh(LOGARITHMIC * self.combine(self.features(samples)) / self.usual_)

    def _calibrate(self, samples: Samples) -> np.ndarray:
        """Returns the features that it learned from."""
        self._choose_bands(samples)
        if self.speed_kmh_:
            self.speed_laws_ = self._speed_laws(samples)
        features = self.features(samples)
        self.learn(features)
        return features

    def _speed_laws(self, samples: Samples) -> list[SpeedLaw]:
        speeds = _speeds(samples)
        spectra = self._spectra(samples)
        found = self.measure(samples).reshape(len(samples), -1, len(levels.NAMES))
        laws = []
        for channel, (name, _) in enumerate(self.channel_bands()):
            law = SpeedLaw(Background.of(spectra[:, channel], speeds, self.speed_kmh_), role(name) == "vibration")
            laws.append(law.fit_exponent(found[:, channel], spectra[:, channel], speeds))
        return laws

    def _choose_bands(self, samples: Samples) -> None:
        speeds = samples.meta["speed_kmh"].to_numpy() if "speed_kmh" in samples.meta else np.zeros(1)
        has_speeds = not np.isnan(speeds).any() and (speeds >= SLOWEST_KMH).any()
        self.speed_kmh_ = usual_speed(speeds) if has_speeds and not self.band_hz else 0.0
        self.is_steady_ = bool(speeds.max() <= STEADY * speeds.min())
        self.speed_laws_ = []
        feeling = [name for name in samples.modalities if role(name) == "vibration"]
        # Wavelengths are the rail's, and a microphone also hears the train, so it takes the vibration's band.
        searched = feeling if self.speed_kmh_ and feeling else list(samples.modalities)
        found = {name: self._bands(samples, name) for name in searched}
        self.bands_ = {
            name: found[name] if name in found else np.tile(found[feeling[0]][0], (len(signal.channels), 1))
            for name, signal in samples.modalities.items()
        }
        self.channels_ = [channel for name, m in samples.modalities.items() for channel in m.channel_names(name)]
        self.names_ = [f"{channel}_{feature}" for channel in self.channels_ for feature in levels.NAMES]

    def _bands(self, samples: Samples, name: str) -> np.ndarray:
        """(channels, 2)."""
        if given := self.band_hz or self.wavelength_mm:
            return np.tile(given, (len(samples.modalities[name].channels), 1))
        stretches = np.array_split(np.arange(len(samples)), -(-len(samples) // JUDGED_TOGETHER))
        some = samples.take(np.concatenate(stretches[:: -(-len(samples) // MOST_JUDGED)]))
        signal = some.modalities[name]
        sections = some.column("section") if "section" in some.meta else np.zeros(len(some))
        if not self.speed_kmh_:
            return bands_in_hz(signal, self.passband(name), sections)
        seconds = np.median(signal.lengths()) / signal.rate
        return bands_in_mm(wavelength_spectra(signal.uncached()), _speeds(some), self.speed_kmh_, seconds, sections)

    def _spectra(self, samples: Samples) -> np.ndarray:
        with at_versions(self.feature_versions_):
            return np.concatenate([wavelength_spectra(signal) for signal in samples.modalities.values()], axis=1)

    def _axis(self, values: np.ndarray) -> np.ndarray:
        """The indicator on a scale that is logarithmic above its `knee_`."""
        return np.arcsinh(values / self.knee_)[:, None]

    def _fit(self, samples: Samples) -> None:
        from sklearn.linear_model import LogisticRegression

        values = self.combine(self._calibrate(samples))
        self.knee_ = float(np.quantile(np.abs(values), KNEE_QUANTILE)) or 1.0
        axis = self._axis(values)
        self.axis_scale_ = Scale.of(axis)
        logistic = LogisticRegression(C=INVERSE_PENALTY).fit(self.axis_scale_(axis), samples.codes)
        lines = np.column_stack([logistic.coef_, logistic.intercept_])  # a slope and an intercept per class
        self.lines_ = np.vstack([np.zeros_like(lines), lines]) if len(lines) == 1 else lines

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        axis = self._axis(self.combine(self.features(samples)))
        slopes, intercepts = self.lines_.T
        return softmax(self.axis_scale_(axis) * slopes + intercepts, axis=1)


def _speeds(samples: Samples) -> np.ndarray:
    """In km/h. Raises unless every window has one."""
    if "speed_kmh" not in samples.meta or not (samples.meta["speed_kmh"] >= 0).all():
        raise NotApplicable("needs a speed_kmh in every row to use wavelengths; add it, or train with method.band_hz")
    return samples.meta["speed_kmh"].to_numpy()


def _at_speed(samples: Samples, speed_kmh: float) -> Samples:
    modalities = {
        name: replace(signal, conditions={"speed_kmh": np.full(len(signal.source), speed_kmh)})
        for name, signal in samples.modalities.items()
    }
    return replace(samples, modalities=modalities, meta=samples.meta.assign(speed_kmh=speed_kmh))
