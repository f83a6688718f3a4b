"""A memory of healthy patches, and each new patch's distance from the nearest of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from railfuse.features.backbone import is_rough
from railfuse.tags import tagged

Pictures = Callable[[np.ndarray], Iterator[np.ndarray]]  # from rows to each one's (depths, rows, columns, channels)
MOST_PICTURES = 200  # that patches are drawn from, so that neither time nor memory grows beyond them
CANDIDATES = 8  # patches drawn for each that is kept
SKETCH = 32  # dimensions, in which the kept ones are chosen
CHOSEN_AT_ONCE = 64
GREED = 4  # the power of its squared distance with which a candidate is chosen


@tagged("patch_memory")
@dataclass
class Memory:
    """Patches that cover the healthy ones, rare textures included: a coreset, as in Roth et al. (2022).

    Parameters
    ----------
    patches : (depths, size, channels), in half precision.
    groups : (depths, size), the group that each came from.
    """

    patches: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, pictures: Pictures, groups: np.ndarray, size: int, seed: int, covering: bool = True) -> "Memory":
        """Without `covering`, the patches are kept at random."""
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
        return cls(np.stack([depth[own] for depth, own in zip(candidates, kept, strict=True)]), owners[np.array(kept)])

    def distances(
        self, grids: Iterator[np.ndarray], device: str, own_groups: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """For each picture, (depths, rows, columns). Given its group, the patches of that are passed over."""
        import torch

        kind = torch.bfloat16 if is_rough(device) else torch.float32
        exact = torch.tensor(self.patches, device=device).float()
        centre = exact.mean(dim=1, keepdim=True)  # taken out, so that few digits suffice to find the nearest
        exact -= centre
        rough = exact.to(kind)
        halves = -exact.square().sum(dim=2)[:, None] / 2
        for place, grid in enumerate(grids):
            patches = torch.tensor(grid, device=device).flatten(1, 2).float() - centre
            offsets = halves
            if own_groups is not None and (self.groups != own_groups[place]).any(axis=1).all():
                offsets = halves.masked_fill(
                    torch.tensor(self.groups == own_groups[place], device=device)[:, None], -1e9
                )
            nearest = torch.baddbmm(offsets.to(kind), patches.to(kind), rough.mT).max(dim=2).indices
            gaps = patches - exact.take_along_dim(nearest[..., None], dim=1)
            yield gaps.norm(dim=2).reshape(grid.shape[:3]).cpu().numpy()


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
