"""The plain network, apart from its training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HIDDEN = 64  # units, in the classifier of `Joined`


@dataclass
class Batch:
    """What a network is given.

    Parameters
    ----------
    inputs : a tensor per modality, (samples, channels, height, width) or (samples, features).
    linked : (samples,), true where the next sample follows this one along the track.
    """

    inputs: list[Tensor]
    linked: Tensor


class Network(nn.Module):
    """`forward` takes a `Batch` and gives (samples, classes) logits. One with more to minimise overrides `losses`."""

    def losses(self, batch: Batch, labels: Tensor) -> dict[str, Tensor]:
        return {"task": F.cross_entropy(self(batch), labels)}

    def layers(self, batch: Batch) -> dict[str, Tensor]:
        return {}


class ReverseGradient(torch.autograd.Function):
    """The identity, with its gradient negated and multiplied by a factor."""

    @staticmethod
    def forward(context: Any, values: Tensor, factor: float) -> Tensor:
        context.factor = factor
        return values.view_as(values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return -context.factor * gradient, None


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU. It divides each side by its stride."""
    padding = (kernel - stride + 1) // 2
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def stem(channels: int) -> nn.Sequential:
    """The first two layers of most baselines: 32 maps, an eighth of the plane's height and width."""
    return nn.Sequential(convolution(channels, 16, 4, 4), convolution(16, 32, 3, 2))


def classifier(inputs: int, classes: int, *hidden: int, dropout: float = 0.2) -> nn.Sequential:
    layers: list[nn.Module] = []
    for size in hidden:
        layers += [nn.Linear(inputs, size), nn.ReLU(inplace=True)]
        inputs = size
    return nn.Sequential(*layers, nn.Dropout(dropout), nn.Linear(inputs, classes))


def summarise(steps: Tensor, axis: int = -1) -> Tensor:
    """The mean and the maximum along time, side by side: a fault may be steady or brief."""
    return torch.cat([steps.mean(axis).flatten(1), steps.amax(axis).flatten(1)], dim=1)


def max_pooled(maps: Tensor, size: tuple[int, int]) -> Tensor:
    """Adaptive max pooling, by looking the maxima up: on a GPU, torch's own has no repeatable gradient."""
    _, places = F.adaptive_max_pool2d(maps.detach(), size, return_indices=True)
    return maps.flatten(2).gather(2, places.flatten(2)).view_as(places)


class Joined(Network):
    """A branch per modality, under one classifier.

    Parameters
    ----------
    branches : each from its modality's input to (samples, ..., steps).
    features : the values that they give per step, all together.
    classes : their number.
    """

    def __init__(self, branches: Sequence[nn.Module], features: int, classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        self.decision = classifier(2 * features, classes, HIDDEN)

    def hidden(self, batch: Batch) -> Tensor:
        """(samples, `HIDDEN`): the last layer before the classes."""
        features = [summarise(branch(x)) for branch, x in zip(self.branches, batch.inputs, strict=True)]
        return self.decision[:2](torch.cat(features, dim=1))

    def logits(self, hidden: Tensor) -> Tensor:
        return self.decision[2:](hidden)

    def forward(self, batch: Batch) -> Tensor:
        return self.logits(self.hidden(batch))


def by_step(planes: Tensor, columns: int) -> Tensor:
    """Planes as (samples, steps, values), with `columns` of the plane in each step."""
    return planes.unflatten(3, (-1, columns)).permute(0, 3, 1, 2, 4).flatten(2)
