"""A classifier of bags of patches, which learns which patches to look at (Ilse, Tomczak and Welling 2018)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from railfuse.methods.estimators.whitening import Whitening
from railfuse.tags import tagged

AXES = 128
EVENNESS = 0.4  # of the axes' sizes: in part, since the leading ones tell most
WHITENED = 6000  # patches
HIDDEN = 64
STEPS = (250, 1500)  # the least and the most
EPOCHS = 20
BATCH = 32  # bags
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
SMOOTHING = 0.1
DROPOUT = 0.2
SHOWN = 0.75  # of a bag's patches, in each step
BAGS_AT_ONCE = 256


@tagged("attention")
@dataclass(eq=False)
class Attention:
    """A small network gives each patch a score for every class and one for itself, which weighs the former.

    Parameters
    ----------
    networks : their number. Their probabilities are averaged.

    Attributes
    ----------
    whitening_ : of the patches.
    layers_ : for each network, its two layers' weights and biases.
    """

    networks: int = 1

    def fit(self, bags: np.ndarray, codes: np.ndarray, seed: int) -> Self:
        """From (samples, patches, features)."""
        import torch

        rng = np.random.default_rng(seed)
        patches = bags.reshape(-1, bags.shape[-1])
        self.whitening_ = Whitening.of(patches[rng.permutation(len(patches))[:WHITENED]], AXES, EVENNESS)
        inputs = torch.from_numpy(self._whitened(bags)).float()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.layers_ = [_trained(inputs, torch.tensor(codes)) for _ in range(self.networks)]
        return self

    def predict_proba(self, bags: np.ndarray) -> np.ndarray:
        import torch

        inputs = torch.from_numpy(self._whitened(bags)).double()
        logits = [_logits(inputs, *(torch.tensor(part).double() for part in layers)) for layers in self.layers_]
        return torch.stack(logits).softmax(dim=2).mean(dim=0).numpy()

    def _whitened(self, bags: np.ndarray) -> np.ndarray:
        return np.concatenate([*map(self.whitening_, np.array_split(bags, 1 + len(bags) // BAGS_AT_ONCE))])


def _logits(bags: Any, first: Any, first_bias: Any, second: Any, second_bias: Any) -> Any:
    from torch.nn import functional as F

    scores = F.linear(F.gelu(F.linear(bags, first, first_bias)), second, second_bias)
    return (scores[..., 1:] * scores[..., :1].softmax(dim=1)).sum(dim=1)


def _trained(bags: Any, labels: Any) -> list[np.ndarray]:
    import torch
    from torch.nn import functional as F

    count, patches, features = bags.shape
    layers = torch.nn.Linear(features, HIDDEN), torch.nn.Linear(HIDDEN, int(labels.max()) + 2)
    weights = [part for layer in layers for part in layer.parameters()]
    steps = int(np.clip(EPOCHS * count / BATCH, *STEPS))
    optimiser = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps)
    for _ in range(steps):
        rows = torch.randint(count, (BATCH,))
        shown = torch.randperm(patches)[: max(round(SHOWN * patches), 1)]
        batch = bags[rows[:, None], shown] * F.dropout(torch.ones(BATCH, 1, features), DROPOUT)
        optimiser.zero_grad()
        F.cross_entropy(_logits(batch, *weights), labels[rows], label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    return [part.detach().numpy() for part in weights]
