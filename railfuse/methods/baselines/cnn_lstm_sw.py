"""A reconstruction of CNN-LSTM-SW: 1-D convolutions and an LSTM, with a vote over sliding windows."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network, classifier, max_pooled
from railfuse.tags import tagged

WINDOWS = 5  # each is a third of the sample, and overlaps the next by half


class CnnLstmNetwork(Network):
    """Convolutions of 64 and 128 along time, then an LSTM on each of five windows.

    Parameters
    ----------
    shapes : each modality's (channels, height, width).
    classes : their number.
    """

    def __init__(self, shapes: list[list[int]], classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Flatten(1, 2),
                nn.Conv1d(channels * height, 64, 4, 4, bias=False),
                nn.BatchNorm1d(64),
                nn.ReLU(),
                nn.Conv1d(64, 128, 3, padding=1, bias=False),
                nn.BatchNorm1d(128),
                nn.ReLU(),
            )
            for channels, height, _ in shapes
        )
        self.lstm = nn.LSTM(128 * len(shapes), 128, batch_first=True)
        self.decision = classifier(128, classes, 64)

    def forward(self, batch: Batch) -> Tensor:
        steps = torch.cat([branch(x) for branch, x in zip(self.branches, batch.inputs, strict=True)], dim=1)
        steps = max_pooled(steps[:, :, None], (1, 2 * (WINDOWS + 1)))[:, :, 0]
        windows = steps.unfold(2, 4, 2).permute(0, 2, 3, 1).flatten(0, 1)
        votes = self.decision(self.lstm(windows)[0][:, -1])
        # A soft vote, so that a defect seen by one window is not outvoted by the sound rail around it.
        return votes.unflatten(0, (-1, WINDOWS)).mean(dim=1)


@tagged("cnn_lstm_sw", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class CnnLstmSw(NeuralMethod):
    """CNN-LSTM-SW, a baseline of the PJR-GAFN paper, from second-hand descriptions.

    Its parameters are `NeuralMethod`'s.
    """

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return CnnLstmNetwork(shapes, classes)
