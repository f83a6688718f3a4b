"""The one training loop.

A network learns at a steady rate until its validation score levels off, then anneals on the whole training set, from
its best weights or its last. With no validation set it gets a fixed budget.
"""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from railfuse.features.precision import has_bfloat16
from railfuse.methods.neural.network import Batch, Network

Chains = Sequence[np.ndarray]  # rows that must share a batch, in order; most chains are one row
CHECK_STEPS = 10  # small sets are validated after this many steps, not after every epoch
MIN_GAIN = 0.002  # in Brier score
LEAST_EPOCHS = 10  # with no validation set
LEAST_PATIENCE = 3  # epochs


@dataclass(kw_only=True, eq=False, repr=False)
class Recipe:
    """How a network is trained, with AdamW.

    Parameters
    ----------
    learning_rate, weight_decay, batch_size : as usual.
    epochs : at most.
    patience : steps without a gain on validation. None trains for every epoch at a steady rate.
    budget : steps, where groups are too few to spare any for validation.
    mixed_precision : whether to train in bfloat16, on processors that have it.
    """

    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    batch_size: int = 50
    epochs: int = 200
    patience: int | None = 200
    budget: int = 300
    mixed_precision: bool = True

    rewinds: ClassVar[bool] = True  # whether it anneals from its best weights, and not from its last


@dataclass
class Loader:
    """Batches of samples that are already on the device.

    Parameters
    ----------
    inputs : a tensor per modality, with a row per sample.
    labels : (samples,) class codes, for training.
    """

    inputs: list[Tensor]
    labels: Tensor | None = None

    def batches(self, chains: Chains, size: int) -> Iterator[tuple[np.ndarray, Batch]]:
        """Whole chains, in batches of about `size` samples and all about equal."""
        ends = np.cumsum([len(chain) for chain in chains])
        rows = np.concatenate(chains)
        linked = np.ones(ends[-1], bool)
        linked[ends - 1] = False
        count = math.ceil(ends[-1] / size)
        cuts = np.unique(ends[np.searchsorted(ends, np.arange(1, count + 1) * ends[-1] / count)])
        device = self.inputs[0].device
        for start, stop in zip([0, *cuts[:-1]], cuts, strict=True):
            index = torch.as_tensor(rows[start:stop], device=device)
            inputs = [values.index_select(0, index).float() for values in self.inputs]
            yield rows[start:stop], Batch(inputs, torch.as_tensor(linked[start:stop], device=device))


def infer(network: Network, read: Callable[[Batch], Tensor], loader: Loader, chains: Chains, size: int = 128) -> Tensor:
    """`read` for every row of the chains, in row order and in full precision."""
    network.eval()
    with torch.inference_mode():
        rows, outputs = zip(*((rows, read(batch)) for rows, batch in loader.batches(chains, size)), strict=True)
    return torch.cat(outputs)[np.argsort(np.concatenate(rows))]


class Trainer:
    """Trains one network, and notes its learning curves in `curves`.

    Parameters
    ----------
    network, loader, recipe : what learns, from what, and how.
    seed : of the order of the samples.
    augment : changes each training batch.
    """

    def __init__(
        self, network: Network, loader: Loader, recipe: Recipe, seed: int, augment: Callable[[Batch], Batch]
    ) -> None:
        assert loader.labels is not None
        self.network = network
        self.loader = loader
        self.labels = loader.labels
        self.recipe = recipe
        self.augment = augment
        self.optimiser = torch.optim.AdamW(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        self.rng = np.random.default_rng(seed)
        self.steps = 0
        self.curves: dict[str, list[tuple[int, float]]] = defaultdict(list)

    def run(self, train: Chains, validation: Chains) -> None:
        recipe = self.recipe
        everything = [*train, *validation]
        epoch_steps = math.ceil(sum(map(len, train)) / recipe.batch_size)
        between_checks = math.ceil(CHECK_STEPS / epoch_steps)  # epochs
        if recipe.patience is None:
            for done in range(0, recipe.epochs, between_checks):
                self._learn(everything, min(between_checks, recipe.epochs - done))
            return
        if validation:
            annealing = max(self._until_level(train, validation, between_checks, epoch_steps) // 2, recipe.patience)
        else:
            annealing = max(recipe.budget, LEAST_EPOCHS * epoch_steps)
        epoch_steps = math.ceil(sum(map(len, everything)) / recipe.batch_size)
        left = min(math.ceil(annealing / epoch_steps), recipe.epochs)
        start = self.steps
        total = left * epoch_steps

        def pace() -> float:
            """The full rate for the first half, then down to 0."""
            return min(2 - 2 * (self.steps - start) / total, 1)

        for done in range(0, left, between_checks):
            self._learn(everything, min(between_checks, left - done), pace)

    def _until_level(self, train: Chains, validation: Chains, between_checks: int, epoch_steps: int) -> int:
        """Train until validation stops gaining, rewind if the recipe does, and return the best step."""
        patience = max(self.recipe.patience or 0, LEAST_PATIENCE * epoch_steps)
        labels = self.labels[np.sort(np.concatenate(validation))]
        best = math.inf
        best_step = 0
        weights = self.network.state_dict()
        for done in range(0, self.recipe.epochs, between_checks):
            self._learn(train, min(between_checks, self.recipe.epochs - done))
            logits = infer(self.network, self.network, self.loader, validation)
            brier = (logits.softmax(1) - F.one_hot(labels, logits.shape[1])).square().sum(1).mean().item()
            self.curves["validation_brier"].append((self.steps, brier))
            self.curves["validation_accuracy"].append((self.steps, (logits.argmax(1) == labels).float().mean().item()))
            if brier < best - MIN_GAIN:
                best = brier
                best_step = self.steps
                weights = copy.deepcopy(self.network.state_dict())
            elif self.steps - best_step >= patience:
                break
        if self.recipe.rewinds:
            self.network.load_state_dict(weights)
        return best_step

    def _learn(self, chains: Chains, epochs: int, pace: Callable[[], float] = lambda: 1.0) -> None:
        self.network.train()
        device = self.labels.device.type
        reduced = self.recipe.mixed_precision and has_bfloat16(device)
        history = []
        for _ in range(epochs):
            shuffled = [chains[place] for place in self.rng.permutation(len(chains))]
            for rows, batch in self.loader.batches(shuffled, self.recipe.batch_size):
                self.optimiser.param_groups[0]["lr"] = self.recipe.learning_rate * max(pace(), 0)
                batch = self.augment(batch)
                with torch.autocast(device, torch.bfloat16, enabled=reduced):
                    losses = self.network.losses(batch, self.labels[rows])
                terms = torch.stack(list(losses.values()))
                self.optimiser.zero_grad()
                terms.sum().backward()
                self.optimiser.step()
                history.append(terms.detach())
                self.steps += 1
        for name, value in zip(losses, torch.stack(history).mean(0).tolist(), strict=True):
            if not math.isfinite(value):
                raise FloatingPointError(
                    f"the {name} loss became {value} by step {self.steps}; lower method.learning_rate"
                )
            self.curves[f"loss_{name}"].append((self.steps, value))
