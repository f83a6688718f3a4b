"""A small reconstruction of ECARRNet: an autoencoder, a residual block and a bidirectional LSTM per modality."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network, classifier, convolution, stem, summarise
from railfuse.tags import tagged


class Branch(nn.Module):
    """One modality's autoencoder. `forward` takes its code, and gives (samples, 128).

    Parameters
    ----------
    channels, height : of the plane.
    """

    def __init__(self, channels: int, height: int) -> None:
        super().__init__()
        self.encoder = stem(channels)
        self.decoder = nn.Conv2d(32, 64 * channels, 1)  # an 8 × 8 patch per place
        self.residual = nn.Sequential(convolution(32, 32), convolution(32, 32))
        self.lstm = nn.LSTM(32 * height // 8, 32, batch_first=True, bidirectional=True)

    def forward(self, code: Tensor) -> Tensor:
        return summarise(self.lstm((code + self.residual(code)).flatten(1, 2).mT)[0], 1)


class EcarrNetwork(Network):
    """A `Branch` per modality, under dense layers of 100 and 100.

    Parameters
    ----------
    shapes : each modality's (channels, height, width).
    classes : their number.
    """

    def __init__(self, shapes: list[list[int]], classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(Branch(channels, height) for channels, height, _ in shapes)
        self.decision = classifier(128 * len(shapes), classes, 100, 100)

    def _codes(self, batch: Batch) -> list[tuple[nn.Module, Tensor]]:
        return [(branch, branch.encoder(x)) for branch, x in zip(self.branches, batch.inputs, strict=True)]  # type: ignore[operator]

    def _decide(self, codes: list[tuple[nn.Module, Tensor]]) -> Tensor:
        return self.decision(torch.cat([branch(code) for branch, code in codes], dim=1))

    def forward(self, batch: Batch) -> Tensor:
        return self._decide(self._codes(batch))

    def losses(self, batch: Batch, labels: Tensor) -> dict[str, Tensor]:
        codes = self._codes(batch)
        errors = [
            F.mse_loss(branch.decoder(code), F.pixel_unshuffle(x, 8))  # type: ignore[operator]
            for (branch, code), x in zip(codes, batch.inputs, strict=True)
        ]
        return {"task": F.cross_entropy(self._decide(codes), labels), "reconstruction": torch.stack(errors).mean()}


@tagged("ecarrnet", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class EcarrNet(NeuralMethod):
    """ECARRNet, a baseline of the PJR-GAFN paper, from second-hand descriptions.

    Its parameters are `NeuralMethod`'s.
    """

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return EcarrNetwork(shapes, classes)
