"""The terms of eq. 31 that torch lacks. Each is a mean, so that none swamps the others."""

import torch
from torch import Tensor
from torch.nn import functional as F


def central_moment_discrepancy(first: Tensor, second: Tensor, order: int = 5) -> Tensor:
    """Eq. 26: squared gaps between the means and the central moments 2 to `order` of (samples, features)."""
    both = torch.stack([first, second]).float()
    moments = [both.mean(1, keepdim=True)]
    raised = centred = both - moments[0]
    for _ in range(2, order + 1):
        raised = raised * centred
        moments.append(raised.mean(1, keepdim=True))
    one, other = torch.cat(moments, dim=1)
    return (one - other).square().mean(1).sum()


def orthogonality(shared: Tensor, private: Tensor) -> Tensor:
    """A term of eq. 24, ‖SᵀP‖² / samples², for rows of unit length.

    It equals the inner product of the two Gram matrices, which are samples × samples where SᵀP is
    features × features.
    """
    cosines = []
    for rows in (shared, private):
        gram = (rows @ rows.T).float()
        lengths = gram.diagonal().clamp(min=1e-12).sqrt()
        cosines.append(gram / lengths / lengths[:, None])
    return (cosines[0] * cosines[1]).mean()


def modality_loss(logits: Tensor) -> Tensor:
    """Eq. 28, for the source's samples followed by as many of the other modality's."""
    modality = torch.arange(2, device=logits.device).repeat_interleave(len(logits) // 2)
    return F.cross_entropy(logits, modality)
