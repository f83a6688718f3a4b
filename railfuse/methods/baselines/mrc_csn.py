"""A guess at the paper's MRC-CSN baseline: multi-scale residual blocks with channel and spatial attention."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from railfuse.data.samples import Kind
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Joined, Network, convolution, stem
from railfuse.tags import tagged


class AttentiveBlock(nn.Module):
    """A residual block of three kernel sizes. It keeps the shape (samples, size, height, width).

    Parameters
    ----------
    size : the number of maps.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(convolution(size, size // 2, kernel) for kernel in (1, 3, 5))
        self.merge = convolution(3 * size // 2, size, 1)
        self.channel = nn.Sequential(nn.Linear(size, size // 2), nn.SiLU(), nn.Linear(size // 2, size), nn.Sigmoid())
        self.spatial = nn.Sequential(nn.Conv2d(2, 1, 3, padding=1), nn.Sigmoid())

    def forward(self, maps: Tensor) -> Tensor:
        found = self.merge(torch.cat([scale(maps) for scale in self.scales], dim=1))
        found = found * self.channel(found.mean((2, 3)))[..., None, None]
        return maps + found * self.spatial(torch.stack([found.mean(1), found.amax(1)], dim=1))


@tagged("mrc_csn")
@dataclass(kw_only=True, eq=False, repr=False)
class MrcCsn(NeuralMethod):
    """MRC-CSN, a baseline of the PJR-GAFN paper for pictures, guessed from its name.

    Its parameters are `NeuralMethod`'s.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("image",)

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        branches = [nn.Sequential(stem(shape[0]), AttentiveBlock(32), AttentiveBlock(32)) for shape in shapes]
        return Joined(branches, sum(32 * shape[1] // 8 for shape in shapes), classes)
