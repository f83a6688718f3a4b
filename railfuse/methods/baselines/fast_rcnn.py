"""A reconstruction of the paper's Fast R-CNN baseline. With no boxes to learn from, its regions are fixed."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from railfuse.data.samples import Kind
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network, classifier, convolution, max_pooled, stem
from railfuse.tags import tagged

GRID = (2, 3)  # each region is pooled to this
STRIPS = (1, 3, 6)  # the picture is cut along its length into this many regions, at each scale


class FastRcnnNetwork(Network):
    """Ten fixed regions at three scales, each pooled and scored, and their scores merged.

    Parameters
    ----------
    shapes : each modality's (channels, height, width).
    classes : their number.
    """

    def __init__(self, shapes: list[list[int]], classes: int) -> None:
        super().__init__()
        self.backbones = nn.ModuleList(nn.Sequential(stem(shape[0]), convolution(32, 32)) for shape in shapes)
        self.head = classifier(32 * GRID[0] * GRID[1] * len(shapes), classes, 128, 64)

    def forward(self, batch: Batch) -> Tensor:
        maps = torch.cat([backbone(x) for backbone, x in zip(self.backbones, batch.inputs, strict=True)], dim=1)
        pooled = torch.cat([max_pooled(maps, (GRID[0], GRID[1] * count)) for count in STRIPS], dim=3)
        regions = pooled.unflatten(3, (-1, GRID[1])).movedim(3, 1).flatten(2)
        return self.head(regions).logsumexp(dim=1)


@tagged("fast_rcnn")
@dataclass(kw_only=True, eq=False, repr=False)
class FastRcnn(NeuralMethod):
    """Fast R-CNN (Girshick 2015) as a classifier of pictures, a baseline of the PJR-GAFN paper.

    Its parameters are `NeuralMethod`'s.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("image",)

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return FastRcnnNetwork(shapes, classes)
