"""PJR-GAFN as a `Method`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, require, suggest
from railfuse.methods.base import one_of, positive
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Network
from railfuse.methods.neural.training import Chains
from railfuse.methods.pjr_gafn import track
from railfuse.methods.pjr_gafn.network import Design, PjrGafnNetwork
from railfuse.tags import tagged

TERMS = ("task", "reconstruction", "similarity", "difference", "source", "modality")
SIZES = range(2, 4097)


@tagged("pjr_gafn", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class PjrGafn(Design, NeuralMethod):
    """PJR-GAFN, from *Rail Surface Defect Diagnosis Based on Image–Vibration Multimodal Data Fusion*
    (doi:10.3390/bdcc9050127), for any two signals or pictures.

    Each becomes a (channels, height, width) plane, and then width / 4 steps of `size` features. The source modality
    is the picture, else the first.

    Parameters
    ----------
    loss_weights : a factor on each term of eq. 31, by its name in `TERMS`.
    patience : half that of the other networks. Its steps cost the most, so it keeps those that it waited.

    The others are `Design`'s and `NeuralMethod`'s.
    """

    loss_weights: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TERMS, 1.0))
    patience: int | None = 100

    rewinds: ClassVar[bool] = False
    ablations: ClassVar[Mapping[str, str]] = {
        part: f"no_{part}" for part in ("se", "progressive", "gat", "adv", "joint")
    }

    def validate(self) -> None:
        super().validate()
        one_of(self, "graph", "sample", "track")
        one_of(self, "feedback", "both", "own")
        one_of(self, "size", *SIZES)
        positive(self, "rounds")
        for term in self.loss_weights:
            require(term in TERMS, f"method.loss_weights names no term {term!r}; {suggest(term, TERMS)}")

    def select(self, samples: Samples) -> list[str]:
        """The source first."""
        return sorted(super().select(samples), key=lambda name: samples.modalities[name].kind != "image")

    def check(self, samples: Samples) -> None:
        count = len(samples.modalities)
        if count != 2:
            fix = "keep two with dataset.modalities=[a,b]" if count > 2 else "add one, or use method=cnn"
            raise NotApplicable(f"fuses two signals or images, but {samples.name} has {samples.contents()}; {fix}")
        if self.graph == "track" and not track.usual_step(samples.meta) > 0:
            raise NotApplicable("graph=track needs successive samples; add a position column, or use graph=sample")

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return PjrGafnNetwork(shapes, classes, self, self.loss_weights)

    def chains(self, samples: Samples) -> Chains:
        if self.graph == "track" and self.gat:
            return track.chains(samples.meta, self.step_)
        return super().chains(samples)

    def _fit(self, samples: Samples) -> None:
        self.step_ = track.usual_step(samples.meta) if self.graph == "track" else 0.0
        super()._fit(samples)
