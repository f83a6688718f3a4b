"""A classifier of bags of patches, which learns which patches to look at (Ilse, Tomczak and Welling 2018)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from railfuse.methods.scaling import Scale
from railfuse.tags import tagged

STEPS = 80
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 1.0
SMOOTHING = 0.1
BATCH = 128  # bags
JUDGED = 256  # bags, from which the scale is taken


@tagged("attention")
@dataclass(eq=False)
class Attention:
    """Each patch gives a score for every class and one for itself, by whose softmax the former are averaged.

    Attributes
    ----------
    weights_ : (features, 1 + classes), on standardised features.
    """

    def fit(self, bags: np.ndarray, codes: np.ndarray, seed: int) -> Self:
        """From (samples, patches, features)."""
        import torch

        rng = np.random.default_rng(seed)
        self.scale_ = Scale.of(bags[rng.permutation(len(bags))[:JUDGED]].astype(np.float32), (0, 1))
        standard = torch.from_numpy(self.scale_(bags))
        labels = torch.tensor(codes)
        weights = torch.zeros(bags.shape[-1], codes.max() + 2, requires_grad=True)
        optimiser = torch.optim.AdamW([weights], LEARNING_RATE, weight_decay=WEIGHT_DECAY)
        batches = np.array_split(rng.permutation(len(bags)), -(-len(bags) // BATCH))
        parts = [(standard[rows], labels[rows]) for rows in batches]
        for step in range(max(STEPS, 3 * len(parts))):
            patches, truth = parts[step % len(parts)]
            scores = patches @ weights
            logits = (scores[..., 1:] * scores[..., :1].softmax(dim=1)).sum(dim=1)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, truth, label_smoothing=SMOOTHING).backward()
            optimiser.step()
        self.weights_ = weights.detach().numpy()
        return self

    def predict_proba(self, bags: np.ndarray) -> np.ndarray:
        scores = np.array([self.scale_(bag[None])[0] @ self.weights_ for bag in bags], float)
        return softmax((scores[..., 1:] * softmax(scores[..., :1], axis=1)).sum(axis=1), axis=1)
