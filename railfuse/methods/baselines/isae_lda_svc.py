"""A reconstruction of ISAE-LDA-SVC: sparse autoencoder features, then LDA and a support vector classifier.

The autoencoders read short strips of each plane, and are fine-tuned through a softmax layer as they learn.
"""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from torch import Tensor, nn
from torch.nn import functional as F

from railfuse.data.samples import Samples
from railfuse.methods.estimators.svm import SupportVectors
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network, by_step, classifier, summarise
from railfuse.methods.neural.training import infer
from railfuse.methods.scaling import Scale
from railfuse.protocols.folds import inner_splits
from railfuse.tags import tagged

STRIP = 8  # columns of the plane
CODE = 64  # values per strip
SPARSITY = 0.1  # the mean activation that is asked of each
SHRINKAGE = 0.1  # of LDA's covariance
INNER_FOLDS = 3


class SparseNetwork(Network):
    """A sparse autoencoder on the strips of each plane, under a softmax layer.

    Parameters
    ----------
    shapes : each modality's (channels, height, width).
    classes : their number.
    """

    def __init__(self, shapes: list[list[int]], classes: int) -> None:
        super().__init__()
        sizes = [channels * height * STRIP for channels, height, _ in shapes]
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, CODE), nn.Sigmoid()) for size in sizes
        )
        self.decoders = nn.ModuleList(
            nn.Sequential(nn.Linear(CODE, 128), nn.ReLU(), nn.Linear(128, size)) for size in sizes
        )
        self.softmax = classifier(2 * CODE * len(shapes), classes)

    def codes(self, batch: Batch) -> Tensor:
        """(samples, strips, every modality's code)."""
        return torch.cat([encode(by_step(x, STRIP)) for encode, x in zip(self.encoders, batch.inputs, strict=True)], 2)

    def forward(self, batch: Batch) -> Tensor:
        return self.softmax(summarise(self.codes(batch), 1))

    def losses(self, batch: Batch, labels: Tensor) -> dict[str, Tensor]:
        codes = self.codes(batch)
        errors = [
            F.mse_loss(decode(code), by_step(x, STRIP))
            for decode, code, x in zip(self.decoders, codes.split(CODE, 2), batch.inputs, strict=True)
        ]
        active = codes.float().mean((0, 1)).clamp(1e-4, 1 - 1e-4)
        divergence = SPARSITY * (SPARSITY / active).log() + (1 - SPARSITY) * ((1 - SPARSITY) / (1 - active)).log()
        return {
            "task": F.cross_entropy(self.softmax(summarise(codes, 1)), labels),
            "reconstruction": torch.stack(errors).mean(),
            "sparsity": divergence.mean(),
        }


@tagged("isae_lda_svc", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class IsaeLdaSvc(NeuralMethod):
    """ISAE-LDA-SVC, a baseline of the PJR-GAFN paper, from second-hand descriptions.

    Its parameters are `NeuralMethod`'s.
    """

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return SparseNetwork(shapes, classes)

    def _fit(self, samples: Samples) -> None:
        super()._fit(samples)
        features = self._features(samples)
        lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE).fit(features, samples.codes)
        self.projection_ = lda.scalings_[:, : len(self.classes_) - 1]
        projected = features @ self.projection_
        self.scale_ = Scale.of(projected)
        self.svc_ = SupportVectors().fit(
            self.scale_(projected), samples.codes, inner_splits(samples, INNER_FOLDS, self.seed)
        )

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.svc_.predict_proba(self.scale_(self._features(samples) @ self.projection_))

    def _features(self, samples: Samples) -> np.ndarray:
        def read(batch: Batch) -> Tensor:
            return summarise(self.network.codes(batch), 1)  # type: ignore[operator]

        return infer(self.network, read, self.loader(samples), self.chains(samples)).double().cpu().numpy()
