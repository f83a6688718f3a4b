"""A small made-up input that a stored model carries with its answers, to show whether the code has changed since."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from railfuse.data.derived import watching
from railfuse.data.samples import CONDITIONS, Modality, Samples
from railfuse.data.spec import InputSpec
from railfuse.tags import tagged

SAMPLES = 2
MEASURED = 32  # training samples whose level the probe takes
# Impacts and a tone give the features lines to find. Their spacings are in points.
IMPACT_SPACING = 113
IMPACT_SIZE = 5
TONE_PERIOD = 17.3
PROJECTIONS = 16
# Processors round differently, and a tree may then take another branch. A changed formula moves far more.
FEATURE_TOLERANCE = 5e-4  # of a feature's spread
OUTPUT_TOLERANCE = 0.02


@tagged("probe_input")
@dataclass
class ProbeInput:
    """Noise like one modality's training samples. It is drawn afresh each time, and holds none of the user's values.

    Parameters
    ----------
    shape : of one sample.
    centre, spread : of each channel, feature or colour, shaped to broadcast over a sample.
    """

    shape: list[int]
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def like(cls, modality: Modality) -> ProbeInput:
        some = list(modality.take(np.linspace(0, len(modality) - 1, min(len(modality), MEASURED)).astype(int)))
        shape = list(min(some, key=np.size).shape)
        if modality.kind == "table":
            return cls(shape, np.mean(some, axis=0), np.std(some, axis=0))
        axes = (0, 1) if modality.kind == "image" else 1
        centre = np.median([sample.mean(axes, keepdims=True) for sample in some], axis=0)
        return cls(shape, centre, np.median([sample.std(axes, keepdims=True) for sample in some], axis=0))

    def values(self, kind: str) -> np.ndarray:
        noise = np.random.RandomState(0).standard_normal((SAMPLES, *self.shape))  # whose stream numpy keeps fixed
        if kind == "signal":
            noise[..., ::IMPACT_SPACING] *= IMPACT_SIZE
            noise += np.sin(np.arange(self.shape[-1]) * 2 * np.pi / TONE_PERIOD)
        values = self.centre + self.spread * noise
        return values.clip(0, 255).astype(np.uint8) if kind == "image" else values.astype(np.float32)


@tagged("probe")
@dataclass
class Probe:
    """The input, and what a model made of it when it was stored.

    Parameters
    ----------
    inputs : by modality.
    conditions : the speeds to give it.
    features : each feature that the model derived, as its name and a sketch of its values.
    output : the model's own.
    """

    inputs: dict[str, ProbeInput]
    conditions: dict[str, float]
    features: list[tuple[str, np.ndarray]] = field(default_factory=list)
    output: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def like(cls, samples: Samples, spec: InputSpec) -> Probe:
        inputs = {name: ProbeInput.like(samples.modalities[name]) for name in spec.sensors}
        return cls(inputs, {name: float(samples.meta[name].median()) for name in CONDITIONS if name in samples.meta})

    def answered(self, spec: InputSpec, answer: Callable[[Samples], np.ndarray]) -> Probe:
        with watching() as derived:
            output = answer(self._samples(spec))
        return replace(self, features=[(name, _sketch(values)) for name, values in derived], output=output)

    def changes(self, now: Probe) -> list[str]:
        """What differs between the recorded answers and those of today's code."""
        changed = [
            f"the feature {name}"
            for name, sketch in self.features
            if not any(name == other and _agree(sketch, again) for other, again in now.features)
        ]
        if changed:
            return list(dict.fromkeys(changed))
        same_shape = self.output.shape == now.output.shape
        same = same_shape and np.allclose(self.output, now.output, OUTPUT_TOLERANCE, OUTPUT_TOLERANCE, equal_nan=True)
        return [] if same else ["the method"]

    def _samples(self, spec: InputSpec) -> Samples:
        rows = np.arange(SAMPLES)
        modalities = {}
        for name, sensor in spec.sensors.items():
            values = self.inputs[name].values(sensor.kind)
            modality = Modality(sensor.kind, values, rows, tuple(sensor.channels), sensor.rate)
            modalities[name] = replace(modality, passband_hz=sensor.passband_hz)
        names = rows.astype(str)
        meta = pd.DataFrame(dict.fromkeys(["sample", "recording", "group", "split_group"], names))
        return Samples(modalities, meta.assign(start_s=0.0, position=0.0, **self.conditions)).with_conditions()


def _sketch(values: np.ndarray) -> np.ndarray:
    """The number of values, their spread, and random projections, which keep the distance between two sets of them."""
    flat = np.nan_to_num(np.arcsinh(values.astype(float).ravel()))  # so that no large value hides the rest
    random = np.random.RandomState(0)
    projections = [flat @ (2.0 * random.randint(0, 2, len(flat)) - 1) for _ in range(PROJECTIONS)]
    return np.array([len(flat), flat.std(), *(np.array(projections) / np.sqrt(len(flat)))])


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    count, spread, *_ = one
    distance = np.sqrt(np.mean(np.square(one[2:] - other[2:])))  # about the RMS difference of the values
    return bool(count == other[0] and distance <= FEATURE_TOLERANCE * spread + 1e-6)
