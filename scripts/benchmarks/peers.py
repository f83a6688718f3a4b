"""What a user would get elsewhere, on railfuse's own ten splits.

`python -m scripts.benchmarks.peers MANIFEST [GROUP_COLUMN]` prints each peer's mean accuracy.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.signal
import scipy.stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.features import backbone
from railfuse.protocols import Grouped

Peer = Callable[[np.ndarray, int], tuple[np.ndarray, Any]]  # a training mask and a seed give features and a classifier


def held_out(samples: Samples) -> np.ndarray:
    return np.array([np.isin(np.arange(len(samples)), Grouped().sides(samples, seed)[1]) for seed in range(10)])


def save_splits(samples: Samples, path: str) -> None:
    np.save(path, held_out(samples))


def signal_peers(samples: Samples) -> Iterator[tuple[str, Peer]]:
    from aeon.transformations.collection.convolution_based import MiniRocket

    by_rate: dict[float, list[np.ndarray]] = {}
    for modality in samples.modalities.values():
        by_rate.setdefault(modality.rate, []).append(modality.values())
    signals = [np.concatenate(parts, axis=1) for parts in by_rate.values()]

    def rocket(train: np.ndarray, seed: int) -> tuple[np.ndarray, Any]:
        features = np.hstack([MiniRocket(n_jobs=-1, random_state=seed).fit(x[train]).transform(x) for x in signals])
        return features, make_pipeline(StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10)))

    columns = []
    for x in signals:
        columns += [f(x, axis=2) for f in (np.mean, np.std, np.ptp, scipy.stats.skew, scipy.stats.kurtosis)]
        columns += [np.log(band.sum(axis=2)) for band in np.array_split(scipy.signal.periodogram(x)[1], 16, axis=2)]
    yield (
        "random forest on statistics and band powers",
        lambda _, seed: (np.hstack(columns), RandomForestClassifier(300, random_state=seed)),
    )
    yield "aeon MiniRocket", rocket


def image_peers(samples: Samples) -> Iterator[tuple[str, Peer]]:
    name = "facebook/dinov2-small"
    features = samples.modalities["image"].derive(
        backbone.last_layer, name=name, weights=backbone.identity(name), device="cpu"
    )
    yield (
        f"{name}, logistic regression",
        lambda *_: (features, make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))),
    )


def main(path: str, group: str | None = None) -> None:
    samples = Manifest(path=path, group=group).load()
    for name, peer in (image_peers if "image" in samples.modalities else signal_peers)(samples):
        scores = []
        for seed, test in enumerate(held_out(samples)):
            features, classifier = peer(~test, seed)
            scores.append(
                classifier.fit(features[~test], samples.codes[~test]).score(features[test], samples.codes[test])
            )
        print(f"{samples.name}, {name}: {np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
