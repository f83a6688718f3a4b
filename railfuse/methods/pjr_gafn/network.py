"""The whole network. Each pair of tensors is the source modality's, then the other's."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from railfuse.methods.neural.network import Batch, Network, ReverseGradient, by_step, classifier, summarise
from railfuse.methods.pjr_gafn import losses
from railfuse.methods.pjr_gafn.blocks import PATCH, Autoencoder, PathAttention, SqueezeExcite


@dataclass(kw_only=True, eq=False, repr=False)
class Design:
    """The network's size and parts.

    Parameters
    ----------
    size : features per step.
    rounds : of progressive fusion.
    feedback : `both` modalities' features are fed back to each encoder, or only its `own`.
    graph : the nodes are the steps of one `sample`, or successive samples along the `track`.
    se, progressive, gat, adv, joint : squeeze-and-excitation, progressive fusion, graph attention, the adversarial
        losses, and the similarity and difference losses. A part that is off is absent.
    """

    size: int = 32
    rounds: int = 2
    feedback: str = "both"
    graph: str = "sample"
    se: bool = True
    progressive: bool = True
    gat: bool = True
    adv: bool = True
    joint: bool = True


@dataclass
class Encoded:
    """Both modalities after a round of encoding.

    Parameters
    ----------
    planes : as the shared encoder took them.
    shared, private : (samples, steps, size).
    shared_weighted, private_weighted : the same, after squeeze-and-excitation.
    """

    planes: list[Tensor]
    shared: list[Tensor]
    private: list[Tensor]
    shared_weighted: list[Tensor]
    private_weighted: list[Tensor]

    def joint(self) -> Tensor:
        """Eq. 7, 8 and 18."""
        return torch.cat([s + p for s, p in zip(self.shared_weighted, self.private_weighted, strict=True)], dim=2)


class PjrGafnNetwork(Network):
    """Eq. 1 to 31.

    Parameters
    ----------
    shapes : the two modalities' (channels, height, width), the source's first.
    classes : their number.
    design : the size and the parts.
    weights : a factor on each loss term.
    """

    def __init__(self, shapes: list[list[int]], classes: int, design: Design, weights: Mapping[str, float]) -> None:
        super().__init__()
        size = design.size
        height = shapes[0][1]
        self.design = design
        self.weights = weights
        self.rounds = design.rounds if design.progressive else 1
        self.channels = max(shape[0] for shape in shapes)
        fed_modalities = 2 if design.feedback == "both" else 1
        fed_back = 2 * size * fed_modalities if self.rounds > 1 else 0  # the shared and the private features of each
        self.shared = Autoencoder(self.channels, height, size, fed_back)
        self.private = nn.ModuleList(Autoencoder(shape[0], height, size, fed_back) for shape in shapes)
        self.se = nn.ModuleList(SqueezeExcite(size) for _ in shapes) if design.se else None
        self.source_classifier = classifier(2 * size, classes, size) if design.adv else None
        self.discriminator = classifier(2 * size, 2, size) if design.adv else None
        node = 2 * size if design.graph == "sample" else 4 * size
        self.gat = PathAttention(node, node // 2) if design.gat else None
        self.decision = classifier(2 * size if design.gat else 4 * size, classes, 2 * size)

    def encode(self, inputs: list[Tensor]) -> Encoded:
        """Rounds of progressive fusion: the first is fed zeros, each later one the last's features."""
        # The shared encoder needs one shape, so a modality with fewer channels repeats them.
        planes = [x if x.shape[1] == self.channels else x[:, torch.arange(self.channels) % x.shape[1]] for x in inputs]
        shared_stem = self.shared.stem(torch.cat(planes))
        stems = [private.stem(x) for private, x in zip(self.private, inputs, strict=True)]  # type: ignore[operator]
        found = None
        for _ in range(self.rounds):
            fed = self._fed_back(found) if found else None
            shared = list(self.shared.encode(shared_stem, torch.cat(fed) if fed else None).chunk(2))
            private = [self.private[m].encode(stems[m], fed[m] if fed else None) for m in range(2)]  # type: ignore[operator]
            found = Encoded(planes, shared, private, self._excite(shared), self._excite(private))
        assert found
        return found

    def _fed_back(self, last: Encoded) -> list[Tensor]:
        own = [torch.cat(pair, dim=2) for pair in zip(last.shared_weighted, last.private_weighted, strict=True)]
        return [torch.cat(own, dim=2)] * 2 if self.design.feedback == "both" else own

    def _excite(self, pair: list[Tensor]) -> list[Tensor]:
        return [se(features) for se, features in zip(self.se, pair, strict=True)] if self.se else pair

    def fuse(self, joint: Tensor, linked: Tensor) -> Tensor:
        """Eq. 19, over the steps of each sample or over successive samples."""
        if not self.gat:
            return summarise(joint, 1)
        if self.design.graph == "track":
            return self.gat(summarise(joint, 1), linked)
        count, steps, _ = joint.shape
        within = torch.arange(1, count * steps + 1, device=joint.device) % steps != 0
        return summarise(self.gat(joint.flatten(0, 1), within).unflatten(0, (count, steps)), 1)

    def forward(self, batch: Batch) -> Tensor:
        return self.decision(self.fuse(self.encode(batch.inputs).joint(), batch.linked))

    def losses(self, batch: Batch, labels: Tensor) -> dict[str, Tensor]:
        """Eq. 31, term by term."""
        found = self.encode(batch.inputs)
        terms = {
            "task": F.cross_entropy(self.decision(self.fuse(found.joint(), batch.linked)), labels),
            "reconstruction": self._reconstruction(found, batch.inputs),
        }
        if self.design.joint:
            shared, private = ([x.flatten(1) for x in pair] for pair in (found.shared, found.private))
            terms["similarity"] = losses.central_moment_discrepancy(shared[0], shared[1])
            terms["difference"] = torch.stack(list(map(losses.orthogonality, shared, private, strict=True))).sum()
        if self.source_classifier and self.discriminator:
            summaries = [summarise(features, 1) for features in found.shared_weighted]
            terms["source"] = F.cross_entropy(self.source_classifier(summaries[0]), labels)
            reversed_ = ReverseGradient.apply(torch.cat(summaries), 1.0)  # eq. 10
            terms["modality"] = losses.modality_loss(self.discriminator(reversed_))
        return {name: self.weights.get(name, 1.0) * term for name, term in terms.items()}

    def _reconstruction(self, found: Encoded, inputs: list[Tensor]) -> Tensor:
        """Eq. 21 and 22, for the shared and the private reconstruction of each modality."""
        errors = []
        for m, private in enumerate(self.private):
            own = by_step(inputs[m], PATCH)
            repeated = own if found.planes[m] is inputs[m] else by_step(found.planes[m], PATCH)
            errors += [
                F.mse_loss(self.shared.decoder(found.shared[m]), repeated),
                F.mse_loss(private.decoder(found.private[m]), own),  # type: ignore[operator]
            ]
        return torch.stack(errors).mean()

    def layers(self, batch: Batch) -> dict[str, Tensor]:
        found = self.encode(batch.inputs)
        fused = self.fuse(found.joint(), batch.linked)
        unweighted = torch.cat([s + p for s, p in zip(found.shared, found.private, strict=True)], dim=2)
        layers = {"joint": summarise(unweighted, 1)}
        layers |= {"SE": summarise(found.joint(), 1)} if self.se else {}
        layers |= {"GAT": fused} if self.gat else {}
        return layers | {"decision": self.decision(fused)}
