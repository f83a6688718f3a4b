"""LWVAF's two costly parts."""

import numpy as np
import scipy.signal
from sklearn.neighbors import kneighbors_graph

from railfuse.data.samples import Samples
from railfuse.features.levels import ORDER
from railfuse.methods.lwvaf import Lwvaf, laplacian_scores
from scripts.benchmarks.case import Case

RATE = 51_200


def laplacian() -> Case:
    rng = np.random.default_rng(0)
    rms = rng.lognormal(0, 0.4, (10_000, 2))
    features = np.column_stack([rms, rms, rms**2 * rng.lognormal(0, 0.5, rms.shape)])

    def peer() -> np.ndarray:
        graph = kneighbors_graph(features, 8, mode="distance", n_jobs=-1)
        graph = graph.maximum(graph.T)
        graph.data = np.exp(-(graph.data**2) / (0.5 * np.mean(graph.data**2)))
        degrees = np.asarray(graph.sum(axis=1))
        return 2 * (features * (degrees * features - graph @ features)).sum(axis=0) / features.var(axis=0)

    return Case(lambda: laplacian_scores(features), peer, 2, 15, gap)


def gap(ours: list, other: list) -> str:
    return f"They differ by at most {np.abs(ours[0] / other[0] - 1).max():.2%}."


def lwvaf_features() -> Case:
    signals = np.random.default_rng(0).standard_normal((2, 200, 1, RATE), dtype=np.float32)
    names = "sound", "vibration"
    samples = Samples.from_arrays(dict(zip(names, signals, strict=True)), rates=dict.fromkeys(names, RATE))
    model = Lwvaf(band_hz=[400, 600]).calibrate(samples)

    def peer() -> np.ndarray:
        rows = []
        for name, windows in zip(names, signals[:, :, 0], strict=True):
            sos = scipy.signal.butter(ORDER, model.passband(name), "bandpass", fs=RATE, output="sos")
            for window in windows:
                # Starting at rest: sosfiltfilt's own start would ring through a 1 Hz edge for the whole second.
                passed = scipy.signal.sosfilt(sos, scipy.signal.sosfilt(sos, window)[::-1])
                energy = 2 * np.sum(np.abs(np.fft.rfft(passed)[400:601]) ** 2) / RATE**2
                rows.append([np.sqrt(np.mean(passed**2)), passed.std(), energy])
        return np.hstack(np.split(np.array(rows), 2))

    return Case(lambda: model.features(samples), peer, 5, compare=gap)


CASES = {"laplacian": laplacian, "lwvaf_features": lwvaf_features}
