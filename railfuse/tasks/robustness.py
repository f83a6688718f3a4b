"""The score of a fitted method when its sensors are noisy or dead."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from railfuse.data.samples import Modality, Samples
from railfuse.files import digest
from railfuse.methods.base import Method
from railfuse.tasks.base import Task, Tested

CLEAN = "clean"
NOISE = "noise {:g} dB"
DEAD = "{} dead"


def robustness(task: Task, method: Method, test: Samples, noise_db: Sequence[float]) -> dict[str, float]:
    """The task's first metric by condition: clean, with each level of noise on every sensor, and with each one dead."""
    names = list(method.inputs_.sensors)
    conditions = {CLEAN: test}
    conditions |= {NOISE.format(level): spoil(test, names, level) for level in noise_db}
    conditions |= {DEAD.format(name): spoil(test, [name], None) for name in names}
    metric = next(iter(task.metrics))
    return {
        name: task.scores(Tested(test.classes, test.codes, task.outputs(method, samples)))[metric]
        for name, samples in conditions.items()
    }


def spoil(samples: Samples, names: Sequence[str], snr_db: float | None) -> Samples:
    """With white noise at `snr_db` on these modalities, or with nothing but zeros where that is None."""
    spoiled = {name: _spoiled(samples.modalities[name], snr_db) for name in names}
    return replace(samples, modalities={**samples.modalities, **spoiled})


def _spoiled(modality: Modality, snr_db: float | None) -> Modality:
    # A table's noise follows each feature's spread; a signal's or a picture's follows the sample's own.
    spread = np.std(modality.source, axis=0) if modality.kind == "table" else None  # type: ignore[call-overload]
    change = np.zeros_like if snr_db is None else partial(_noisy, snr_db, modality.kind == "image", spread)
    return modality.changed(change, modality.source_shapes(), "spoiled", snr_db)


def _noisy(snr_db: float, is_picture: bool, spread: np.ndarray | None, clean: np.ndarray) -> np.ndarray:
    if spread is None:
        spread = clean.std(axis=None if is_picture else -1, keepdims=True)
    noise = np.random.default_rng(int(digest(clean), 16)).standard_normal(clean.shape)
    noisy = clean + spread * 10 ** (-snr_db / 20) * noise
    return (noisy.round().clip(0, 255) if is_picture else noisy).astype(clean.dtype)
