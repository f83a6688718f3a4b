"""Section 5.5: folding new windows into the weights, with outlier screening and resets on drift."""

from dataclasses import dataclass

import numpy as np

from railfuse.methods.lwvaf.graph import Graph
from railfuse.methods.lwvaf.method import MEMORY, Lwvaf, scale_of

BATCHES = {"incremental": 1, "minibatch": 60}
RECENT = 60  # windows whose median is watched for drift
SETTLED = 300  # windows after which the fences stop following the graph
OUTLIER = 3.0  # Tukey's outer and inner fences, on the logarithms of the features
DRIFT = 1.5
LEAST_RANGE = 0.02  # between the quartiles


@dataclass
class Update:
    """What an update did.

    Parameters
    ----------
    added, outliers : windows joined to the graph and kept out of it, since the last reset.
    resets : how often drift started the graph again.
    """

    added: int = 0
    outliers: int = 0
    resets: int = 0


class GrowingGraph:
    """A graph that grows, on the scale that it had at its last reset.

    Parameters
    ----------
    features : (windows, features), to start from.
    k : neighbours.
    """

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
        return (np.maximum(self.low - logs, logs - self.high) / np.maximum(self.high - self.low, LEAST_RANGE)).max(
            axis=-1
        )

    def _logs(self, features: np.ndarray) -> np.ndarray:
        return np.log(features / self.scale + 1e-9)


def update(model: Lwvaf, features: np.ndarray, mode: str) -> Update:
    """Change the model's scale and weights for these windows, which come in order of time."""
    growing = GrowingGraph(model.reference_, model.k)
    done = Update()
    size = BATCHES[mode]
    last_reset = 0
    for start in range(0, len(features), size):
        stop = min(start + size, len(features))
        batch = features[start:stop]
        recent = features[max(stop - RECENT, last_reset) : stop]
        if len(recent) >= RECENT // 2 and growing.beyond(np.median(recent, axis=0)) > DRIFT:
            drifted = recent[growing.beyond(recent) > DRIFT]
            growing = GrowingGraph(drifted, model.k)
            last_reset = stop
            done = Update(added=len(drifted), outliers=0, resets=done.resets + 1)
            continue
        usual = batch[growing.beyond(batch) <= OUTLIER]
        done.added += len(usual)
        done.outliers += len(batch) - len(usual)
        if len(usual):
            growing.graph.add(usual / growing.scale)
        if len(growing.graph.points) > 2 * MEMORY or growing.graph.neighbours.shape[1] < model.k:
            growing = GrowingGraph(growing.features[-MEMORY:], model.k)
        elif len(growing.graph.points) < SETTLED and done.resets:
            growing.set_fences()
    model.reference_ = growing.features[-MEMORY:]
    model.adopt(scale_of(growing.features), growing.graph.scores(model.t))
    return done
