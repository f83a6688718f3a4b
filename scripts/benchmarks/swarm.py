"""The swarm against pyswarms with a vectorised objective: the same constants, start, clamp and 4,000 evaluations."""

import itertools
from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale

from railfuse.methods.pso_rbf import RbfClassifier, Swarm
from railfuse.methods.pso_rbf.network import SwarmLoss
from scripts.benchmarks.case import Case


def swarm(count: int) -> Case:
    from pyswarms.single import GlobalBestPSO

    features, codes = make_classification(count, 6, n_informative=5, n_redundant=1, n_classes=4, random_state=0)
    features, targets = scale(features), np.eye(4)[codes]
    start, scales = RbfClassifier().fit(features, codes).particle()
    settings, ours_seeds, peer_seeds = (
        Swarm(iterations=199, patience=200, schedules=False),
        itertools.count(),
        itertools.count(),
    )

    squares = (features**2).sum(axis=1)

    def all_particles(particles: np.ndarray) -> np.ndarray:
        centres, widths = particles[:, :90].reshape(-1, 15, 6), np.exp(particles[:, 90:105, None])
        distances = (centres**2).sum(axis=2, keepdims=True) - 2 * centres @ features.T + squares
        logits = particles[:, 105:].reshape(-1, 4, 15) @ np.exp(distances / (-2 * widths**2))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.mean((odds / odds.sum(axis=1, keepdims=True) - targets.T) ** 2, axis=(1, 2))

    def ours() -> float:
        loss = SwarmLoss(features, codes, np.ones(count), 15)
        return settings.minimise(loss, start, scales, np.random.default_rng(next(ours_seeds)))[1][-1]

    def peer() -> float:
        np.random.seed(seed := next(peer_seeds))  # noqa: NPY002  (the only generator that pyswarms uses)
        first, limit = settings.scatter(start, scales, np.random.default_rng(seed)), settings.max_speed * scales
        options = {"c1": 1.494, "c2": 1.494, "w": 0.729}  # Clerc and Kennedy's, which do better than its own
        optimiser = GlobalBestPSO(20, len(start), options, velocity_clamp=(-limit, limit), init_pos=first.astype(float))
        return optimiser.optimize(all_particles, 200, verbose=False)[0]

    def losses(one: list, other: list) -> str:
        return f"Mean loss {np.mean(one):.5f} against {np.mean(other):.5f}."

    return Case(ours, peer, 3, 15, losses) if count <= 400 else Case(ours, peer, None, 1, losses)


CASES = {"swarm": partial(swarm, 400), "swarm_40000": partial(swarm, 40_000)}
