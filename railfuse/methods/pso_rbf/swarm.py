"""Particle swarm optimisation with the paper's schedules (eq. 4 to 8)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railfuse.tags import tagged

INERTIA_MAX = 0.9
INERTIA_MIN = 0.4
INERTIA_DECAY = 0.95
FACTOR_MAX = 1.8
FACTOR_MIN = 0.5
NEAREST_START = 0.03  # of the farthest particle's distance
FIXED = (0.729, 1.494, 1.494)  # Clerc and Kennedy's constants, the usual swarm without schedules


@tagged("swarm")
@dataclass(kw_only=True, eq=False, repr=False)
class Swarm:
    """Kennedy and Eberhart's swarm, with the MI-PSO-RBF paper's schedules.

    Parameters
    ----------
    particles, iterations : the size of the search.
    inertia : `piecewise` as in eq. 6, or `decay` by 0.95 an iteration as in section 5.3.
    schedules : with False, the coefficients are Clerc and Kennedy's constants.
    max_speed : the velocity clamp, in each parameter's own scale.
    patience, tolerance : it stops after `patience` iterations in a row that each gain less than `tolerance`.
    """

    particles: int = 20
    iterations: int = 200
    inertia: str = "piecewise"
    schedules: bool = True
    max_speed: float = 0.03
    patience: int = 20
    tolerance: float = 1e-4

    def coefficients(self, step: int, total: float | None = None) -> tuple[float, float, float]:
        """The inertia, and the pulls towards a particle's own best and the swarm's, in a run of `total` steps."""
        if not self.schedules:
            return FIXED
        span = INERTIA_MAX - INERTIA_MIN
        total = total or self.iterations
        if self.inertia == "decay":
            inertia = max(INERTIA_MAX * INERTIA_DECAY**step, INERTIA_MIN)
        elif step < total / 2:
            inertia = INERTIA_MAX
        else:
            a = INERTIA_MAX * INERTIA_MIN * total / (2 * span**2)  # eq. 7
            b = total / 2 * (1 - INERTIA_MIN / span)
            inertia = a / (step - b) * span
        shift = step / total * (FACTOR_MAX - FACTOR_MIN)
        return inertia, FACTOR_MAX - shift, FACTOR_MIN + shift

    def scatter(self, start: np.ndarray, scales: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The first particle is `start` itself, so the swarm can only improve on it.

        The rest lie from near to far. Were all far, none would beat the first before the stopping rule applied.
        """
        radii = self.max_speed * np.geomspace(NEAREST_START, 1, self.particles)[:, None]
        offsets = rng.normal(size=(self.particles, len(start))) * radii * scales
        offsets[0] = 0
        return (start + offsets).astype(np.float32)

    def minimise(
        self,
        objective: Callable[[np.ndarray], np.ndarray],
        start: np.ndarray,
        scales: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, list[float]]:
        """The best position and the best loss at each iteration. `objective` takes all particles at once.

        The run's length is not known ahead, so the schedules span the length that it would have if no later
        iteration gained. They never go back, and so reach their end wherever it stops.
        """
        positions = self.scatter(start, scales, rng)
        limit = np.tile(self.max_speed * scales, (self.particles, 1)).astype(np.float32)
        velocities = np.zeros_like(positions)
        bests = positions.copy()
        best_losses = objective(positions)
        history = [float(best_losses.min())]
        quiet = 0  # iterations in a row without a gain
        progress = 0.0
        for step in range(self.iterations):
            foreseen = min(step + self.patience - quiet, self.iterations)
            progress = max(progress, step / foreseen)
            inertia, own, social = self.coefficients(step, step / progress if progress else foreseen)
            chances = rng.random((2, *positions.shape), dtype=np.float32)
            velocities *= inertia
            velocities += own * chances[0] * (bests - positions)
            velocities += social * chances[1] * (bests[best_losses.argmin()] - positions)
            positions += np.maximum(np.minimum(velocities, limit, out=velocities), -limit, out=velocities)
            losses = objective(positions)
            np.copyto(bests, positions, where=(losses < best_losses)[:, None])
            best_losses = np.fmin(best_losses, losses)
            history.append(float(best_losses.min()))
            quiet = quiet + 1 if history[-2] - history[-1] < self.tolerance else 0
            if quiet == self.patience:
                break
        return bests[best_losses.argmin()], history
