"""Section 5.5: folding new windows into the weights, with outlier screening and resets on drift."""

from dataclasses import dataclass

import numpy as np

from railfuse.methods.lwvaf.graph import Graph
from railfuse.methods.lwvaf.method import MEMORY, Lwvaf, scale_of

BATCHES = {"incremental": 1, "minibatch": 60}
RECENT = 60  # windows whose median is watched for drift
SETTLED = 300  # windows after which the fences stop following the graph
OUTLIER, DRIFT = 3.0, 1.5  # Tukey's outer and inner fences, on the logarithms of the features


@dataclass
class Update:
    added: int = 0
    outliers: int = 0
    resets: int = 0


class Stream:
    """A graph that grows, on the scale that it had at its last reset."""

    def __init__(self, features: np.ndarray, k: int) -> None:
        self.scale = scale_of(features)
        self.graph = Graph.of(features / self.scale, k)
        self.set_fences()

    @property
    def features(self) -> np.ndarray:
        return self.graph.points * self.scale

    def set_fences(self) -> None:
        self.low, self.high = np.quantile(self._logs(self.features), [0.25, 0.75], axis=0)

    def beyond(self, features: np.ndarray) -> np.ndarray:
        """How many interquartile ranges each window lies outside the quartiles, by its farthest feature."""
        logs = self._logs(features)
        return (np.maximum(self.low - logs, logs - self.high) / np.maximum(self.high - self.low, 0.02)).max(axis=-1)

    def _logs(self, features: np.ndarray) -> np.ndarray:
        return np.log(features / self.scale + 1e-9)


def update(model: Lwvaf, features: np.ndarray, mode: str) -> Update:
    """Change the model's scale and weights for these windows, which come in order of time."""
    stream, done, size, since = Stream(model.reference_, model.k), Update(), BATCHES[mode], 0
    for start in range(0, len(features), size):
        batch, stop = features[start : start + size], min(start + size, len(features))
        recent = features[max(stop - RECENT, since) : stop]
        if len(recent) >= RECENT // 2 and stream.beyond(np.median(recent, axis=0)) > DRIFT:
            drifted = recent[stream.beyond(recent) > DRIFT]
            stream, since, done = Stream(drifted, model.k), stop, Update(len(drifted), 0, done.resets + 1)
            continue
        usual = batch[stream.beyond(batch) <= OUTLIER]
        done.added, done.outliers = done.added + len(usual), done.outliers + len(batch) - len(usual)
        if len(usual):
            stream.graph.add(usual / stream.scale)
        if len(stream.graph.points) > 2 * MEMORY or stream.graph.neighbours.shape[1] < model.k:
            stream = Stream(stream.features[-MEMORY:], model.k)
        elif len(stream.graph.points) < SETTLED and done.resets:
            stream.set_fences()
    model.reference_ = stream.features[-MEMORY:]
    model.adopt(scale_of(stream.features), stream.graph.scores(model.t))
    return done
