"""What LWVAF and its baselines share: the features, and a classifier on one number made from them."""

import re
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from railfuse.data.samples import Kind, Samples
from railfuse.errors import NotApplicable, require
from railfuse.features import levels
from railfuse.methods.base import Method
from railfuse.methods.lwvaf.band import find_bands
from railfuse.methods.scaling import Scale

SOUND = re.compile(r"sound|acoustic|audio|noise|pressure|microphone|(?<![a-z])(mic|spl)(?![a-z])", re.IGNORECASE)


def role(name: str) -> str:
    return "sound" if SOUND.search(name) else "vibration"


@dataclass(kw_only=True, eq=False, repr=False)
class Indicator(Method):
    """A subclass supplies `learn` and `combine`. Neither sees a label."""

    band_hz: list[float] | None = None
    wavelength_mm: list[float] | None = None
    sound_passband: list[float] = field(default_factory=lambda: [20.0, 20_000.0])
    vibration_passband: list[float] = field(default_factory=lambda: [1.0, 5000.0])

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)

    def learn(self, features: np.ndarray) -> None:
        raise NotImplementedError

    def combine(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def check(self, samples: Samples) -> list[str]:
        for setting in ("band_hz", "wavelength_mm", "sound_passband", "vibration_passband"):
            pair = getattr(self, setting)
            require(
                pair is None or (len(pair) == 2 and 0 < pair[0] < pair[1]),
                f"method.{setting} must be [low,high], got {pair}",
            )
        require(not (self.band_hz and self.wavelength_mm), "give method.band_hz or method.wavelength_mm, not both")
        names = super().check(samples)
        lowest = self._speeds(samples).min() / self.wavelength_mm[1] if self.wavelength_mm else (self.band_hz or [0])[0]
        for name in names:
            passband = self.passband(name)
            top = min(samples.modalities[name].rate / 2, passband[1])
            if max(lowest, passband[0]) >= top:
                raise NotApplicable(
                    f"needs {name} above {max(lowest, passband[0]):g} Hz, but it reaches only {top:g} Hz; "
                    "lower the band, or leave it out with dataset.modalities="
                )
        return names

    def passband(self, name: str) -> levels.Band:
        low, high = self.sound_passband if role(name) == "sound" else self.vibration_passband
        return low, high

    def calibrate(self, samples: Samples) -> Self:
        """Find the bands, the scale and the weights. `fit` adds the classifier, which alone needs labels."""
        samples = self.accept(samples)
        self.bands_ = {
            name: np.tile(self.band_hz or [0.0, 0.0], (len(modality.channels), 1))
            if self.band_hz or self.wavelength_mm
            else find_bands(modality, self.passband(name))
            for name, modality in samples.modalities.items()
        }
        self.channels_ = [channel for name, m in samples.modalities.items() for channel in m.channel_names(name)]
        self.names_ = [f"{channel}_{feature}" for channel in self.channels_ for feature in levels.NAMES]
        self.learn(self.features(samples))
        return self

    def features(self, samples: Samples) -> np.ndarray:
        """A row per window, and a column for each of `names_`."""
        samples = self.conform(samples)
        speeds = self._speeds(samples) if self.wavelength_mm else np.zeros(len(samples))
        table = np.empty((len(samples), len(self.channels_), len(levels.NAMES)))
        for speed in np.unique(speeds):
            rows, parts = np.flatnonzero(speeds == speed), []
            for name, modality in samples.modalities.items():
                bands = self.bands_[name] + (speed / np.array(self.wavelength_mm[::-1]) if self.wavelength_mm else 0)
                uncached = replace(modality.take(rows), digest="")  # the bands are learned, so nothing is shared
                parts.append(
                    uncached.derive(levels.levels, rate=modality.rate, passband=self.passband(name), bands=bands)
                )
            table[rows] = np.concatenate(parts, axis=1)
        return table.reshape(len(samples), -1)

    def _speeds(self, samples: Samples) -> np.ndarray:
        """In mm/s."""
        if "speed_kmh" not in samples.meta or not (samples.meta["speed_kmh"] > 0).all():
            raise NotApplicable(
                "needs a speed_kmh above 0 in every row to use wavelengths; add it, or use method.band_hz"
            )
        return samples.meta["speed_kmh"].to_numpy() / 3.6 * 1000

    def _axis(self, values: np.ndarray) -> np.ndarray:
        """The indicator on a scale that is logarithmic wherever it is large."""
        return np.arcsinh(values / self.unit_)[:, None]

    def _fit(self, samples: Samples) -> None:
        from sklearn.linear_model import LogisticRegression

        values = self.calibrate(samples).combine(self.features(samples))
        self.unit_ = float(np.quantile(np.abs(values), 0.25)) or 1.0
        axis = self._axis(values)
        self.axis_scale_ = Scale.of(axis)
        logistic = LogisticRegression(C=10).fit(self.axis_scale_(axis), samples.codes)
        lines = np.column_stack([logistic.coef_, logistic.intercept_])
        self.lines_ = np.vstack([0 * lines, lines]) if len(lines) == 1 else lines

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        axis = self._axis(self.combine(self.features(samples)))
        return softmax(self.axis_scale_(axis) * self.lines_[:, 0] + self.lines_[:, 1], axis=1)
