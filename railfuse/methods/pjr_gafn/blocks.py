"""The network's parts. Features are (samples, steps, channels), with a step per graph node."""

import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional as F

with warnings.catch_warnings():  # of a part of torch-geometric that we do not use
    warnings.filterwarnings("ignore", "`torch.jit.script`")
    from torch_geometric.nn import GATConv

PATCH = 4  # the first layer sees 4 × 4 patches, so a step is four columns of the plane


class Autoencoder(nn.Module):
    """Eq. 1 to 4, 12 and 13: a convolutional autoencoder, whose encoder also takes fed-back features.

    The feedback joins the second layer. That layer is linear in the plane's part, so `stem` computes the
    part once for all rounds.

    Parameters
    ----------
    channels, height : of the plane.
    size : features per step; `encode` gives (samples, steps, size).
    feedback : fed-back features per step, or 0.
    filters : of the first layer.
    """

    def __init__(self, channels: int, height: int, size: int, feedback: int, filters: int = 12) -> None:
        super().__init__()
        self.patches = nn.Conv2d(channels, filters, PATCH, PATCH)
        self.columns = nn.Sequential(nn.Conv2d(filters, size, (height // PATCH, 1), bias=False), nn.BatchNorm2d(size))
        self.feedback = nn.Linear(feedback, size, bias=False) if feedback else None
        self.steps = nn.Conv2d(size, size, (1, 5), padding=(0, 2))
        # Two transposed convolutions that do not overlap, written as the matrix products that they are.
        self.decoder = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, channels * height * PATCH))

    def stem(self, planes: Tensor) -> Tensor:
        return self.columns(F.relu(self.patches(planes)))

    def encode(self, stem: Tensor, fed_back: Tensor | None) -> Tensor:
        if self.feedback and fed_back is not None:
            stem = stem + self.feedback(fed_back).mT.unsqueeze(2)
        return torch.tanh(self.steps(F.relu(stem))).squeeze(2).mT


class SqueezeExcite(nn.Module):
    """Eq. 5 and 6: each channel of (samples, steps, size) is weighted by a gate on the channels' means.

    Parameters
    ----------
    size : the number of channels.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.Linear(size, size // 2), nn.SiLU(), nn.Linear(size // 2, size), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features.mean(1, keepdim=True))


class PathAttention(nn.Module):
    """Eq. 14 to 19: two graph attention layers (Veličković et al. 2018) over paths of nodes.

    Parameters
    ----------
    inputs, size : features per node; (nodes, inputs) becomes (nodes, size).
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.first = GATConv(inputs, size, add_self_loops=False)
        self.second = GATConv(size, size, add_self_loops=False)

    def forward(self, nodes: Tensor, linked: Tensor) -> Tensor:
        edges = path_edges(linked)
        return F.elu(self.second(F.elu(self.first(nodes, edges)), edges))


def path_edges(linked: Tensor) -> Tensor:
    """Each node with itself and, where `linked[i]`, nodes i and i + 1 with each other."""
    nodes = torch.arange(len(linked), device=linked.device)
    starts = nodes[linked]
    return torch.stack([torch.cat([nodes, starts, starts + 1]), torch.cat([nodes, starts + 1, starts])])
