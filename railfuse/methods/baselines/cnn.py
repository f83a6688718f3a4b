"""A plain convolutional branch per modality, joined by concatenation."""

from dataclasses import dataclass
from typing import ClassVar

from torch import nn

from railfuse.data.samples import Kind
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Joined, Network, convolution, stem
from railfuse.tags import tagged


@tagged("cnn", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Cnn(NeuralMethod):
    """Three convolutions on each plane, or one dense layer on a table, under one classifier.

    Its parameters are `NeuralMethod`'s.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image", "table")

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return self.joined(shapes, classes)

    def joined(self, shapes: list[list[int]], classes: int) -> Joined:
        branches = []
        features = 0
        for channels, *plane in shapes:
            if plane:
                branches.append(nn.Sequential(stem(channels), convolution(32, 32)))
                features += 32 * plane[0] // 8
            else:
                branches.append(nn.Sequential(nn.Linear(channels, 64), nn.ReLU(), nn.Unflatten(1, (64, 1))))
                features += 64
        return Joined(branches, features, classes)
