"""Accuracy of a fitted method when its sensors are noisy or dead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from railfuse.data.samples import Modality, Samples
from railfuse.files import digest
from railfuse.methods.base import Method


@dataclass
class Spoiled:
    """A modality's source with white noise at `snr_db`, or with nothing but zeros where that is None."""

    modality: Modality
    snr_db: float | None

    def __post_init__(self) -> None:
        # A table's noise follows each feature's spread; a signal's or an image's follows the sample's own.
        self.spread = np.std(self.modality.source, axis=0) if self.modality.kind == "table" else None  # type: ignore[call-overload]

    def __len__(self) -> int:
        return len(self.modality.source)

    def __getitem__(self, row: int) -> np.ndarray:
        clean = self.modality.source[row]
        if self.snr_db is None:
            return np.zeros_like(clean)
        is_image = self.modality.kind == "image"
        spread = clean.std(axis=None if is_image else -1, keepdims=True) if self.spread is None else self.spread
        noise = np.random.default_rng(int(digest(clean), 16)).standard_normal(clean.shape)
        noisy = clean + spread * 10 ** (-self.snr_db / 20) * noise
        return (noisy.round().clip(0, 255) if is_image else noisy).astype(clean.dtype)


def spoil(samples: Samples, names: Sequence[str], snr_db: float | None) -> Samples:
    spoiled = {
        name: replace(m, source=Spoiled(m, snr_db), digest=m.digest and digest(m.digest, "spoiled", snr_db))
        for name, m in samples.modalities.items()
        if name in names
    }
    return replace(samples, modalities={**samples.modalities, **spoiled})


def robustness(method: Method, test: Samples, noise_db: Sequence[float]) -> dict[str, float]:
    """Accuracy by condition: clean, with each level of noise on every sensor, and with each sensor dead."""
    names = list(method.inputs_)
    conditions = {"clean": test} | {f"noise {level:g} dB": spoil(test, names, level) for level in noise_db}
    conditions |= {f"{name} dead": spoil(test, [name], None) for name in names}
    return {name: float((method.predict(samples) == test.labels).mean()) for name, samples in conditions.items()}
