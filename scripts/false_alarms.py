"""How often two equally good methods are told apart: `python -m scripts.false_alarms`.

Each method is a nearest-mean classifier on its own sensor, and the two sensors are equally informative.
"""

import numpy as np
import scipy.stats

from railfuse.data.samples import Samples
from railfuse.protocols import Grouped
from railfuse.protocols.statistics import corrected_t


def rejection_rates(worlds: int, groups: int = 24, seeds: int = 10) -> tuple[float, float]:
    """The share of simulated datasets with p < 0.05, by the corrected resampled t and by a plain paired t."""
    rng, group = np.random.default_rng(0), np.repeat(np.arange(groups), 8)
    codes = group % 2
    layout = Samples.from_arrays({"none": np.zeros((len(group), 1))}, codes, group)
    splits = [Grouped().sides(layout, seed) for seed in range(seeds)]
    rejected = []
    for _ in range(worlds):
        sensors = (
            0.6 * codes[:, None] + rng.normal(0, 0.5, (2, groups, 4))[:, group] + rng.normal(size=(2, len(group), 4))
        )
        differences = np.array([_accuracy(sensors[0], codes, *s) - _accuracy(sensors[1], codes, *s) for s in splits])
        rejected.append(
            [corrected_t(differences, 1 / 3).p < 0.05, scipy.stats.ttest_1samp(differences, 0).pvalue < 0.05]
        )
    corrected, plain = np.mean(rejected, axis=0)
    return corrected, plain


def _accuracy(features: np.ndarray, codes: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    means = np.array([features[train][codes[train] == code].mean(axis=0) for code in (0, 1)])
    return np.mean(np.square(features[test, None] - means).sum(axis=2).argmin(axis=1) == codes[test])


if __name__ == "__main__":
    for seeds in (10, 30):
        corrected, plain = rejection_rates(2000, seeds=seeds)
        print(f"{seeds} seeds: corrected resampled t {corrected:.1%}, plain t {plain:.1%}")
