"""The small network that `auto` learns from marked stretches, on frozen features."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from railfuse.features.precision import has_bfloat16

HIDDEN = 64
DILATIONS = (1, 2, 4)
INPUT_DROPOUT = 0.2
DROPOUT = 0.1
SENSOR_DROPOUT = 0.1  # the share of tiles in which a sensor is hidden, so that each learns to find what it can
BATCH = 16  # tiles
EPOCHS = 10
STEPS = (300, 1200)  # the least and the most
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
SMOOTHING = 0.05
PRIOR_LOGIT = -2.0
QUIET_LOGIT = -4.0  # a chance below that of any candidate
# The outputs of a step: whether an event covers it, the logarithms of the steps back to its start and on to its end,
# and then the classes.
COVERED = 0
REACHES = slice(1, 3)
CLASSES = slice(3, None)


class Targets(NamedTuple):
    """What is marked on each step. Each is (tiles, steps), and `reaches` (tiles, steps, 2).

    `covered` is the share of the step that an event covers. `weights` sum to 1 over each short event's steps.
    """

    covered: np.ndarray
    reaches: np.ndarray
    codes: np.ndarray
    weights: np.ndarray


class Head(nn.Module):
    """Each sensor's lanes are pooled across the track, the sensors are joined, and convolutions run along it.

    From a (tiles, steps, lanes, features) tensor per sensor to (tiles, steps, 3 + classes).

    Parameters
    ----------
    features : their number, for each sensor.
    classes : their number.
    """

    def __init__(self, features: list[int], classes: int) -> None:
        super().__init__()
        self.sensors = nn.ModuleList(nn.Linear(count, HIDDEN) for count in features)
        self.joint = nn.Conv1d(2 * HIDDEN * len(features), HIDDEN, 3, padding=1)
        self.along = nn.ModuleList(nn.Conv1d(HIDDEN, HIDDEN, 3, padding=step, dilation=step) for step in DILATIONS)
        self.outputs = nn.Conv1d(HIDDEN, CLASSES.start + classes, 1)
        assert self.outputs.bias is not None
        nn.init.constant_(self.outputs.bias[COVERED], PRIOR_LOGIT)

    def forward(self, inputs: list[Tensor]) -> Tensor:
        pooled = []
        for layer, values in zip(self.sensors, inputs, strict=True):
            kept = F.dropout(values.new_ones(len(values), 1, 1, values.shape[3]), INPUT_DROPOUT, self.training)
            lanes = F.linear(values * kept, layer.weight.to(values.dtype)).float() + layer.bias  # type: ignore[arg-type, operator]
            heard = F.dropout(lanes.new_ones(len(values), 1, 1), SENSOR_DROPOUT, self.training and len(inputs) > 1)
            pooled += [heard * lanes.max(dim=2).values, heard * lanes.relu().mean(dim=2)]
        hidden = F.gelu(self.joint(F.dropout(torch.cat(pooled, dim=2).mT, DROPOUT, self.training)))
        for layer in self.along:
            hidden = hidden + F.gelu(layer(hidden))
        return self.outputs(F.dropout(hidden, DROPOUT, self.training)).mT


def trained(inputs: list[np.ndarray], targets: Targets, classes: int, seed: int, device: str, may_flip: bool) -> Head:
    """`may_flip` says whether the track looks the same from its other end, as in a picture."""
    rng = np.random.default_rng(seed)
    tiles = len(targets.covered)
    steps = int(np.clip(EPOCHS * tiles / BATCH, *STEPS))
    kind = torch.bfloat16 if has_bfloat16(device) else torch.float32
    tensors = [torch.from_numpy(values).to(device) for values in inputs]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        head = Head([values.shape[3] for values in inputs], classes).to(device)
        optimiser = torch.optim.AdamW(head.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.15)
        for step in range(steps):
            rows = rng.integers(tiles, size=BATCH)
            batch = [values.index_select(0, torch.from_numpy(rows).to(device)).to(kind) for values in tensors]
            outputs = _backwards(head, batch) if may_flip and step % 2 else head(batch)
            optimiser.zero_grad()
            _loss(outputs, *(torch.from_numpy(part[rows]).to(device) for part in targets)).backward()
            optimiser.step()
            schedule.step()
    return head.eval()


def mean_outputs(heads: list[Head], inputs: list[np.ndarray], device: str, may_flip: bool) -> np.ndarray:
    """Most track is sound, so a tile in which the first head sees nothing at all is not shown to the others."""
    batch = [torch.tensor(values, device=device).float() for values in inputs]
    with torch.inference_mode():
        outputs = heads[0](batch)
        is_doubtful = outputs[..., COVERED].amax(dim=1) > QUIET_LOGIT
        if is_doubtful.any():
            batch = [values[is_doubtful] for values in batch]
            others = [head(batch) for head in heads[1:]] + [_backwards(head, batch) for head in heads if may_flip]
            outputs[is_doubtful] = torch.stack([outputs[is_doubtful], *others]).mean(dim=0)
    return outputs.cpu().numpy()


def _backwards(head: Head, batch: list[Tensor]) -> Tensor:
    """The outputs for the tiles seen from their other end, turned back."""
    outputs = head([values.flip(1) for values in batch]).flip(1)
    return torch.cat([outputs[..., : REACHES.start], outputs[..., REACHES].flip(2), outputs[..., CLASSES]], dim=2)


def _loss(outputs: Tensor, covered: Tensor, reaches: Tensor, codes: Tensor, weights: Tensor) -> Tensor:
    finding = (1 + 2 * weights) * F.binary_cross_entropy_with_logits(outputs[..., COVERED], covered, reduction="none")
    guessed = outputs[..., REACHES].exp()
    overlap = torch.minimum(guessed, reaches).sum(dim=2) / torch.maximum(guessed, reaches).sum(dim=2)
    naming = F.cross_entropy(outputs[..., CLASSES].mT, codes, reduction="none", label_smoothing=SMOOTHING)
    return 3 * finding.mean() + (weights * (naming / 2 - overlap.log())).sum() / BATCH
