"""A memory of healthy patches, and each new patch's distance from the nearest of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from railfuse.features.precision import is_rough
from railfuse.tags import tagged

Pictures = Callable[[np.ndarray], Iterator[np.ndarray]]  # from rows to each one's (depths, rows, columns, channels)
MOST_PICTURES = 200  # that patches are drawn from, so that neither time nor memory grows beyond them
CANDIDATES = 8  # patches drawn for each that is kept
SKETCH = 32  # dimensions, in which the kept ones are chosen
CHOSEN_AT_ONCE = 64
SEARCHED = 128  # principal axes, along which the nearest patch is looked for
MATCHED_AT_ONCE = 128  # patches, whose products with the memory fit the processor's cache
RUN = 64  # patches, of which the best is found before its place is
GREED = 4  # the power of its squared distance with which a candidate is chosen


@tagged("patch_memory")
@dataclass
class Memory:
    """Patches that cover the healthy ones, rare textures included: a coreset, as in Roth et al. (2022).

    Parameters
    ----------
    patches : (depths, size, channels), in half precision.
    groups : (depths, size), the group that each came from.
    axes : (depths, channels, `SEARCHED`), the patches' principal ones; or None, to search along every channel.
    """

    patches: np.ndarray
    groups: np.ndarray
    axes: np.ndarray | None = None

    @classmethod
    def of(
        cls, pictures: Pictures, groups: np.ndarray, size: int, seed: int, covering: bool = True, quick: bool = False
    ) -> Memory:
        """Without `covering`, the patches are kept at random. A `quick` memory may give the second nearest."""
        rng = np.random.default_rng(seed)
        rows = np.sort(rng.permutation(len(groups))[:MOST_PICTURES])
        each = -(-size * (CANDIDATES if covering else 1) // len(rows))
        drawn = []
        for grid in pictures(rows):
            flat = grid.reshape(len(grid), -1, grid.shape[-1])
            drawn.append(flat[:, rng.permutation(flat.shape[1])[:each]])
        owners = np.repeat(groups[rows], [part.shape[1] for part in drawn])
        candidates = np.concatenate(drawn, axis=1)
        kept = [_covering(depth, size, rng) if covering else np.arange(len(depth)) for depth in candidates]
        patches = np.stack([depth[own] for depth, own in zip(candidates, kept, strict=True)])
        return cls(patches, owners[np.array(kept)], np.stack([*map(_principal_axes, patches)]) if quick else None)

    def distances(
        self, grids: Iterator[np.ndarray], device: str, own_groups: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """For each picture, (depths, rows, columns). Given its group, the patches of that are passed over."""
        import torch

        kind = torch.bfloat16 if is_rough(device) else torch.float32
        exact = torch.tensor(self.patches, device=device).float()
        centre = exact.mean(dim=1, keepdim=True)  # taken out, so that few digits suffice to find the nearest
        exact -= centre
        axes = None if self.axes is None else torch.tensor(self.axes, device=device).to(kind)

        def sketched(patches: torch.Tensor) -> torch.Tensor:
            return patches.to(kind) if axes is None else patches.to(kind) @ axes

        known = sketched(exact)
        halves = -exact.square().sum(dim=2)[:, None] / 2
        for place, grid in enumerate(grids):
            patches = torch.tensor(grid, device=device).flatten(1, 2).float() - centre
            offsets = halves
            if own_groups is not None and (self.groups != own_groups[place]).any(axis=1).all():
                offsets = halves.masked_fill(
                    torch.tensor(self.groups == own_groups[place], device=device)[:, None], -1e9
                )
            nearest = map(_best_matches, sketched(patches), known, offsets.to(kind), strict=True)
            matched = torch.stack([own.index_select(0, places) for own, places in zip(exact, nearest, strict=True)])
            yield (patches - matched).norm(dim=2).reshape(grid.shape[:3]).cpu().numpy()


def _best_matches(patches: Any, known: Any, offsets: Any) -> Any:
    """For each of (patches, axes), the place in (size, axes) where its product plus (1, size) `offsets` is greatest."""
    import torch

    return torch.cat([_argmax(torch.addmm(offsets, some, known.T)) for some in patches.split(MATCHED_AT_ONCE)])


def _principal_axes(patches: np.ndarray) -> np.ndarray:
    centred = patches.astype(np.float32) - patches.mean(axis=0, dtype=np.float32)
    return np.linalg.eigh(centred.T @ centred).eigenvectors[:, -SEARCHED:]


def _argmax(values: Any) -> Any:
    """Along the last axis. Torch finds a maximum several times as fast as its place."""
    if values.shape[-1] % RUN:
        return values.argmax(dim=-1)
    runs = values.unflatten(-1, (-1, RUN))
    best = runs.amax(dim=-1).argmax(dim=-1)
    return RUN * best + runs.take_along_dim(best[..., None, None], dim=-2)[..., 0, :].argmax(dim=-1)


def _covering(candidates: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The places of `size` of (candidates, channels), each far from those before it."""
    if len(candidates) <= size:
        return np.arange(len(candidates))
    points = candidates.astype(np.float32) @ rng.standard_normal((candidates.shape[1], SKETCH), np.float32)
    points -= points.mean(axis=0)
    squares = np.einsum("nd,nd->n", points, points)
    nearest = np.full(len(points), np.inf, np.float32)
    chosen = new = rng.integers(len(points), size=1)
    while len(chosen) < size:
        nearest = np.minimum(nearest, (squares[new, None] - 2 * points[new] @ points.T).min(axis=0) + squares)
        # Gumbel's trick draws without replacement.
        keys = GREED * np.log(nearest.clip(min=1e-12)) + rng.gumbel(size=len(points))
        keys[chosen] = -np.inf
        count = min(CHOSEN_AT_ONCE, size - len(chosen))
        new = np.argpartition(keys, -count)[-count:]
        chosen = np.concatenate([chosen, new])
    return chosen
