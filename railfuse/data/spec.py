"""What a model takes, and aligning new data to that by name, rate and length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from railfuse.data import cache, resampling, windows
from railfuse.data.channels import channel_order
from railfuse.data.readers.images import WHITE_16_BIT
from railfuse.data.samples import Kind, Modality, Samples
from railfuse.data.sizes import at_size
from railfuse.errors import UserError, require
from railfuse.files import digest
from railfuse.tags import tagged

CLOCK_TOLERANCE = 0.01  # recorders of one nominal rate differ by less
LENGTH_MARGIN = 1.25  # factors by which a sample may lie outside the training samples' range
PICTURE_MARGIN = 1.5


@tagged("sensor")
@dataclass
class Sensor:
    """One modality, as a model was trained on it.

    Parameters
    ----------
    kind, channels, rate, passband_hz, common_size : as in `Modality`.
    lengths : the least and the most points of a signal, or pixels along a picture's shorter side; None if unknown.
    aspects : the least and the most of a picture's width over its height; None if unknown.
    white_level : as in `Modality`. A model that does not say took it for that of 16 bits.
    """

    kind: Kind
    channels: list[str]
    rate: float
    passband_hz: float | None = None
    common_size: list[int] | None = None
    lengths: list[int] | None = None
    aspects: list[float] | None = None
    white_level: int | None = WHITE_16_BIT

    @classmethod
    def of(cls, modality: Modality) -> Sensor:
        sensor = cls(modality.kind, list(modality.channels), modality.rate, modality.passband_hz)
        sensor.common_size = list(modality.common_size) if modality.common_size else None
        sensor.white_level = modality.white_level
        sizes = modality.sizes(as_recorded=True)
        sensor.lengths = _range(sizes.min(axis=1))
        if modality.kind == "image":
            sensor.aspects = _range(sizes[:, 1] / sizes[:, 0])
        return sensor

    @property
    def longest(self) -> int:
        """The most points that a training sample had when the method saw it."""
        return min([*(self.lengths or [0, 0])[1:], *(self.common_size or [])])

    def require_kind(self, name: str, kind: str) -> None:
        require(kind == self.kind, f"the model takes {name} as {self.kind} data, but it is {kind} data here")

    def require_rate(self, where: str, rate: float) -> None:
        """Upsampling would leave empty a band that the model may rely on."""
        if rate < (1 - CLOCK_TOLERANCE) * self.rate:
            raise UserError(
                f"{where} was recorded at {rate:g} Hz, and lacks the upper band that the model learned from at "
                f"{self.rate:g} Hz; record at that rate or more, or train again with dataset.max_rate={rate:g}"
            )

    def require_sizes(self, name: str, modality: Modality, recordings: np.ndarray, window_s: float | None) -> None:
        """Features change with a sample's length or shape, so the model can judge only sizes like those it saw."""
        if self.kind == "table" or self.lengths is None:
            return
        sizes = modality.sizes(as_recorded=bool(self.common_size))
        if self.kind == "signal":
            misfits = _outside(sizes[:, 0], self.lengths, LENGTH_MARGIN)
            found = f"{sizes[misfits.argmax(), 0]:,} points"
            learned = " to ".join(f"{length:,}" for length in dict.fromkeys(self.lengths)) + " points"
            seconds = sizes[misfits.argmax(), 0] / self.rate
            is_short = sizes[misfits.argmax(), 0] < self.lengths[0]
            retrain = f"train again with dataset.window_s={seconds:.4g}" if is_short else "train on such recordings"
            fix = "record for longer" if is_short and window_s else "cut it as the training recordings were cut"
        else:
            too_small = sizes.min(axis=1) * PICTURE_MARGIN < self.lengths[0]
            misfits = too_small | _outside(sizes[:, 1] / sizes[:, 0], self.aspects or [0, np.inf], PICTURE_MARGIN)
            height, width = sizes[misfits.argmax()]
            found = f"{width} x {height} pixels"
            learned = self.describe_pictures()
            retrain = "train on such pictures"
            fix = "frame it as the training pictures were"
        if misfits.any():
            others = len(set(recordings[misfits])) - 1
            where = recordings[misfits.argmax()] + (f" (and {others} more)" if others else "")
            raise UserError(f"{where} has {found} of {name}, but the model learned from {learned}; {fix}, or {retrain}")

    def describe_pictures(self) -> str:
        shapes = " to ".join(dict.fromkeys(f"{aspect:.2g}" for aspect in self.aspects or ()))
        return f"pictures {shapes} times as wide as high, and at least {(self.lengths or [1])[0]} pixels a side"

    def matches_sampling(self, modality: Modality) -> bool:
        return modality.rate == self.rate and self.passband_hz in (None, modality.passband_hz)

    def in_order(self, name: str, modality: Modality) -> Modality:
        """With the model's channels, under its names and in its order."""
        self.require_kind(name, modality.kind)
        if modality.passband_hz and modality.passband_hz < (self.passband_hz or self.rate / 2):
            raise UserError(
                f"{name} was limited to {modality.passband_hz:g} Hz when it was loaded, and lacks the upper band that "
                "the model learned from; give predict the manifest's path instead"
            )
        if list(modality.channels) == self.channels:
            return modality
        order = channel_order(modality.channels, self.channels, name, "the model")
        shapes = modality.source_shapes().copy()
        shapes[:, 0] = len(order)
        return replace(modality.changed(itemgetter(order), shapes, "order", order), channels=tuple(self.channels))


@tagged("input_spec")
@dataclass
class InputSpec:
    """What a model takes. Files and arrays are both aligned to it.

    Parameters
    ----------
    sensors : by the modality's name, in the order in which the model takes them.
    window_s : the length that recordings were cut into, or None if each was one sample.
    """

    sensors: dict[str, Sensor]
    window_s: float | None = None

    @classmethod
    def of(cls, samples: Samples) -> InputSpec:
        return cls({name: Sensor.of(modality) for name, modality in samples.modalities.items()}, samples.window_s)

    def of_any_length(self) -> InputSpec:
        """For a model whose features do not depend on a sample's length."""
        return replace(self, sensors={name: replace(sensor, lengths=None) for name, sensor in self.sensors.items()})

    def conform(self, samples: Samples) -> Samples:
        """The same samples, with the model's modalities, channels, rates, passbands and common sizes."""
        samples = self._in_order(samples)
        modalities = dict(samples.modalities)
        if not all(self.sensors[name].matches_sampling(modality) for name, modality in modalities.items()):
            modalities |= self._cut_again(samples, None).modalities
        for name, sensor in self.sensors.items():
            modalities[name] = replace(modalities[name], conditions=self._conditions(samples, name, modalities[name]))
            if sensor.common_size:
                modalities[name] = at_size(modalities[name], tuple(sensor.common_size))
        return replace(samples, modalities=modalities)

    def align(self, samples: Samples) -> Samples:
        """As `conform`, with longer samples cut into the model's windows. Any that it cannot judge are refused."""
        samples = self._in_order(samples)
        if self._needs_cutting(samples):
            cut = self._cut_again(samples, self.window_s)
            meta = cut.meta(samples.meta.drop(columns="sample"))
            meta["sample"] = samples.column("sample")[cut.owners] + ":" + cut.numbers.astype(str)
            samples = replace(samples, modalities=cut.modalities, meta=meta, metadata=None).with_conditions()
        samples = self.conform(samples)
        for name, sensor in self.sensors.items():
            sensor.require_sizes(name, samples.modalities[name], samples.column("recording"), self.window_s)
        return samples

    def _in_order(self, samples: Samples) -> Samples:
        for name in self.sensors:
            require(
                name in samples.modalities, f"the model needs {name!r}, but the input has only {samples.contents()}"
            )
        modalities = {name: sensor.in_order(name, samples.modalities[name]) for name, sensor in self.sensors.items()}
        return replace(samples, modalities=modalities)

    def _needs_cutting(self, samples: Samples) -> bool:
        if not self.window_s or any(sensor.kind != "signal" for sensor in self.sensors.values()):
            return False
        signals = samples.modalities.values()
        return any(signal.lengths().max() > self.window_s * signal.rate + 1 for signal in signals)

    def _cut_again(self, samples: Samples, window_s: float | None) -> windows.Cut:
        """The signals, with each sample taken for a recording, so that arrays go the way that files do."""
        streams = {}
        for name, sensor in self.sensors.items():
            signal = samples.modalities[name]
            if sensor.kind == "signal":
                sensor.require_rate(name, signal.rate)
                passband_hz = None if sensor.matches_sampling(signal) else sensor.passband_hz
                entries = [resampling.converted(_cached(one), signal.rate, sensor.rate, passband_hz) for one in signal]
                orders = [list(range(len(sensor.channels)))] * len(entries)
                streams[name] = windows.Stream(entries, sensor.rate, signal.channels, orders, sensor.passband_hz)
        return windows.cut(streams, window_s, list(samples.column("recording")))

    def _conditions(self, samples: Samples, name: str, conformed: Modality) -> dict[str, np.ndarray]:
        """A modality that was cut again has a source of only these samples."""
        given = samples.modalities[name]
        rows = slice(None) if conformed is given else given.rows
        return {condition: values[rows] for condition, values in given.conditions.items()}


def _cached(signal: np.ndarray) -> cache.Entry:
    return cache.Entry(digest(signal, signal.shape), lambda: ([signal.T], {})).ensure()


def _range(values: np.ndarray) -> list:
    return [values.min().item(), values.max().item()]


def _outside(values: np.ndarray, bounds: Sequence[float], margin: float) -> np.ndarray:
    return (values * margin < bounds[0]) | (values > bounds[1] * margin)
