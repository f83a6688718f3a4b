"""Random changes that imitate another specimen, on standardised planes."""

import torch
from torch import Tensor


def augment_signal(planes: Tensor) -> Tensor:
    """Another gain and other resonances: a smooth random curve added to the log spectrum."""
    count, channels, height, _ = planes.shape
    orders = torch.arange(4, device=planes.device)[:, None]
    ripples = torch.cos(torch.pi * orders * torch.linspace(0, 1, height, device=planes.device))
    return planes + (0.25 * torch.randn(count, channels, 4, device=planes.device) @ ripples)[..., None]


def augment_image(planes: Tensor) -> Tensor:
    """Another exposure, and the rail seen from its other side or its other end."""
    gain, level = torch.randn(2, len(planes), 1, 1, 1, device=planes.device)
    flips = [axis for axis in (2, 3) if torch.rand(()) < 0.5]
    return torch.addcmul(0.2 * level, planes.flip(flips), (0.15 * gain).exp())
