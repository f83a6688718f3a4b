"""A reconstruction of MFDF-Net: shallow, middle and deep features, weighted by attention on each input."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network, classifier, convolution, summarise
from railfuse.tags import tagged

SIZE = 64


class Depths(nn.Module):
    """One modality's features at three depths: (samples, 3, SIZE).

    Parameters
    ----------
    channels, height : of the plane.
    """

    def __init__(self, channels: int, height: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList([convolution(channels, 16, 4, 4), convolution(16, 32, 3, 2), convolution(32, 32)])
        self.taps = nn.ModuleList(nn.Sequential(nn.Linear(8 * height, SIZE), nn.ReLU()) for _ in self.stages)

    def forward(self, maps: Tensor) -> Tensor:
        features = []
        for stage, tap in zip(self.stages, self.taps, strict=True):
            maps = stage(maps)
            features.append(tap(summarise(maps)))
        return torch.stack(features, dim=1)


class MfdfNetwork(Network):
    """Three depths of each modality, each weighted by attention over all of them.

    Parameters
    ----------
    shapes : each modality's (channels, height, width).
    classes : their number.
    """

    def __init__(self, shapes: list[list[int]], classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(Depths(channels, height) for channels, height, _ in shapes)
        count = 3 * len(shapes)
        self.attention = nn.Sequential(nn.Flatten(), nn.Linear(count * SIZE, count), nn.Softmax(dim=1))
        self.decision = classifier(count * SIZE, classes, SIZE)

    def forward(self, batch: Batch) -> Tensor:
        features = torch.cat([branch(x) for branch, x in zip(self.branches, batch.inputs, strict=True)], dim=1)
        return self.decision((features * self.attention(features)[..., None]).flatten(1))


@tagged("mfdf_net", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class MfdfNet(NeuralMethod):
    """MFDF-Net, a baseline of the PJR-GAFN paper, from second-hand descriptions.

    Its parameters are `NeuralMethod`'s.
    """

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return MfdfNetwork(shapes, classes)
