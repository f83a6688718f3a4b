"""Domain-adversarial training: the standard deep baseline for another operating condition."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from railfuse.data.samples import Samples
from railfuse.methods.base import positive
from railfuse.methods.baselines.cnn import Cnn
from railfuse.methods.neural.network import HIDDEN, Batch, Joined, Network, ReverseGradient, classifier
from railfuse.tags import tagged

RAMP_STEEPNESS = 10  # the paper's gamma


class Adversarial(Network):
    """A network whose last hidden layer also feeds a discriminator of the domain, through a reversed gradient.

    A training batch holds the labelled samples, followed by any of the target's.

    Parameters
    ----------
    network : gives the features and the classes.
    strength : the factor on the reversed gradient, once it has ramped up.
    ramp : the number of steps that takes.
    """

    def __init__(self, network: Joined, strength: float, ramp: int) -> None:
        super().__init__()
        self.network = network
        self.discriminator = classifier(HIDDEN, 2, HIDDEN, dropout=0)
        self.strength = strength
        self.ramp = ramp
        self.steps = 0

    def forward(self, batch: Batch) -> Tensor:
        return self.network(batch)

    def losses(self, batch: Batch, labels: Tensor) -> dict[str, Tensor]:
        features = self.network.hidden(batch)
        terms = {"task": F.cross_entropy(self.network.logits(features[: len(labels)]), labels)}
        if len(features) > len(labels):
            self.steps += 1
            factor = self.strength * math.tanh(RAMP_STEEPNESS / 2 * self.steps / self.ramp)  # 2 / (1 + exp(-γp)) - 1
            is_target = torch.arange(len(features), device=labels.device) >= len(labels)
            logits = self.discriminator(ReverseGradient.apply(features, factor))
            terms["domain"] = F.cross_entropy(logits, is_target.long())
        return terms


@tagged("dann")
@dataclass(kw_only=True, eq=False, repr=False)
class Dann(Cnn):
    """Ganin et al. (2016), *Domain-adversarial training of neural networks*, on `Cnn` and its training loop.

    Parameters
    ----------
    strength : the paper's λ at the end of its ramp, which takes `budget` steps.
    adaptation : with False the target is ignored, which gives the control.

    The others are `NeuralMethod`'s.
    """

    strength: float = 1.0
    adaptation: bool = True

    ablations: ClassVar[Mapping[str, str]] = {"adaptation": "no_adaptation"}
    adapts: ClassVar[bool] = True

    def validate(self) -> None:
        super().validate()
        positive(self, "strength")

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return Adversarial(self.joined(shapes, classes), self.strength, self.budget)

    def _fit_adapted(self, samples: Samples, target: Samples) -> None:
        if not self.adaptation:
            return self._fit(samples)
        inputs = self._learn_inputs(samples)
        unlabelled = self.loader(target).inputs

        def with_target(batch: Batch) -> Batch:
            """As many of the target's samples, augmented alike, so that neither count nor noise tells the domain."""
            rows = torch.randint(len(target), (len(batch.linked),), device=self.device)
            both = [torch.cat([own, other[rows].float()]) for own, other in zip(batch.inputs, unlabelled, strict=True)]
            return self._augmented(Batch(both, batch.linked.repeat(2)))

        self._train(samples, inputs, with_target)
