"""Random changes that imitate another specimen, on standardised planes."""

import torch
from torch import Tensor

RIPPLES = 4  # cosines across the spectrum, the first of which is flat
# Spreads, in standard deviations of the input
RIPPLE_SIZE = 0.25
BRIGHTNESS = 0.2
LOG_CONTRAST = 0.15
IMPACT_LOG_GAIN = 0.4


def augment_signal(planes: Tensor) -> Tensor:
    """Another gain and other resonances: a smooth random curve added to the log spectrum."""
    count, channels, height, _ = planes.shape
    orders = torch.arange(RIPPLES, device=planes.device)[:, None]
    ripples = torch.cos(torch.pi * orders * torch.linspace(0, 1, height, device=planes.device))
    return planes + (RIPPLE_SIZE * torch.randn(count, channels, RIPPLES, device=planes.device) @ ripples)[..., None]


def augment_impacts(planes: Tensor) -> Tensor:
    """Fainter or stronger damage, which rings in other bands."""
    floor = planes.amin(dim=(2, 3), keepdim=True)
    gain = (IMPACT_LOG_GAIN * torch.randn(len(planes), planes.shape[1], 1, 1, device=planes.device)).exp()
    return (floor + gain * (planes - floor)).roll(int(torch.randint(planes.shape[3], ())), dims=3)


def augment_image(planes: Tensor) -> Tensor:
    """Another exposure, and the rail seen from its other side or its other end."""
    gain, level = torch.randn(2, len(planes), 1, 1, 1, device=planes.device)
    flips = [axis for axis in (2, 3) if torch.rand(()) < 0.5]
    return torch.addcmul(BRIGHTNESS * level, planes.flip(flips), (LOG_CONTRAST * gain).exp())
