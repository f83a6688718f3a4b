"""What LWVAF and its baselines share: the features, and a classifier on one number made from them."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from railfuse.data.derived import at_versions
from railfuse.data.samples import Kind, Modality, Samples
from railfuse.errors import NotApplicable, require
from railfuse.features import levels
from railfuse.methods.base import Method
from railfuse.methods.lwvaf.band import find_bands
from railfuse.methods.scaling import Scale

SOUND = re.compile(r"sound|acoustic|audio|noise|pressure|microphone|(?<![a-z])(mic|spl)(?![a-z])", re.IGNORECASE)
KNEE_QUANTILE = 0.25
INVERSE_PENALTY = 10


def role(name: str) -> str:
    return "sound" if SOUND.search(name) else "vibration"


@dataclass(kw_only=True, eq=False, repr=False)
class Indicator(Method):
    """One number from each window's RMS, standard deviation and band energy, under a logistic regression.

    A subclass supplies `learn` and `combine`, for (windows, 3 × channels) features. Neither sees a label.

    Parameters
    ----------
    band_hz : the corrugation band, such as [400, 600]. By default each channel's is found from the data.
    wavelength_mm : or the band as wavelengths, such as [30, 60], where every row has a speed.
    sound_passband, vibration_passband : in Hz, clipped to the Nyquist frequency.
    """

    band_hz: list[float] | None = None
    wavelength_mm: list[float] | None = None
    sound_passband: list[float] = field(default_factory=lambda: [20.0, 20_000.0])
    vibration_passband: list[float] = field(default_factory=lambda: [1.0, 5000.0])

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)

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
            lowest = _speeds(samples).min() * levels.MM_PER_S / self.wavelength_mm[1]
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

    def features(self, samples: Samples) -> np.ndarray:
        """A row per window, and a column for each of `names_`."""
        samples = self.conform(samples)
        per_sample = []
        if self.wavelength_mm:
            _speeds(samples)
            per_sample = ["speed_kmh"]
        parts = []
        for name, signal in samples.modalities.items():
            bands = np.tile(self.wavelength_mm, (len(signal.channels), 1)) if self.wavelength_mm else self.bands_[name]
            settings = {"rate": signal.rate, "passband": self.passband(name), "bands": bands}
            with at_versions(self.feature_versions_):
                parts.append(signal.uncached().derive(levels.levels, per_sample, **settings))
        return np.concatenate(parts, axis=1).reshape(len(samples), -1)

    def probed(self, samples: Samples) -> np.ndarray:
        """The indicator, since the monitor's model has no classifier."""
        return self.combine(self.features(samples))

    def _calibrate(self, samples: Samples) -> np.ndarray:
        """Returns the features that it learned from."""
        self.bands_ = {name: self._bands(name, signal) for name, signal in samples.modalities.items()}
        self.channels_ = [channel for name, m in samples.modalities.items() for channel in m.channel_names(name)]
        self.names_ = [f"{channel}_{feature}" for channel in self.channels_ for feature in levels.NAMES]
        features = self.features(samples)
        self.learn(features)
        return features

    def _bands(self, name: str, signal: Modality) -> np.ndarray:
        """(channels, 2), in Hz. Zeros where the band follows each window's speed."""
        if self.band_hz or self.wavelength_mm:
            return np.tile(self.band_hz or [0.0, 0.0], (len(signal.channels), 1))
        return find_bands(signal, self.passband(name))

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
    if "speed_kmh" not in samples.meta or not (samples.meta["speed_kmh"] > 0).all():
        raise NotApplicable("needs a speed_kmh above 0 in every row to use wavelengths; add it, or use method.band_hz")
    return samples.meta["speed_kmh"].to_numpy()
